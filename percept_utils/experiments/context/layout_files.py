"""A reader's own layouts for the shape task, and people's accuracy with each."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from percept_utils.sheets import Sheet, read_sheet, spelling
from percept_utils.stimuli.layouts import LAYOUTS, Line

_ENDS = ["x1", "y1", "x2", "y2"]


def read_layouts(path: str) -> dict[str, list[Line]]:
    """A row per line: `layout`, `x1`, `y1`, `x2`, `y2`. Ours is the `easy` one, unless given."""
    sheet, names = _read(path, _ENDS)
    ends = pd.concat([sheet.numbers(sheet.column(name)) for name in _ENDS], axis=1)
    own = {
        name: list(map(tuple, rows.values.tolist()))
        for name, rows in ends.groupby(names, sort=False)
    }
    if not own.keys() - {"easy", "target"}:
        raise ValueError(f"{path} has no layout to compare with the easy one.")
    if len(own.get("target", "none")) < 2:
        raise ValueError(f"{path} has one target line. The task needs two places or more.")
    return {"easy": LAYOUTS["easy"]} | own


def read_accuracies(path: str, layouts: Collection[str]) -> pd.DataFrame:
    """A row per `layout`, and a column of accuracies for each experiment."""
    sheet, names = _read(path, [])
    sheet.refuse(names, ~names.isin(list(layouts)), f"is none of the layouts {', '.join(layouts)}")
    sheet.refuse(names, names.duplicated(), "appears twice")
    titles = [title for title in sheet.header if title and spelling(title) != "layout"]
    if len(names) < 3 or not titles:
        raise ValueError(f"{path} needs a column of accuracies, for three layouts or more.")
    columns = {title: sheet.numbers(sheet.column(title).str.rstrip("% ")) for title in titles}
    return pd.DataFrame(columns).set_axis(names)


def _read(path: str, columns: list[str]) -> tuple[Sheet, pd.Series]:
    sheet = read_sheet(Path(str(path)).expanduser(), ["layout", *columns])
    names = sheet.column("layout").str.casefold()
    sheet.refuse(names, names == "", "is blank")
    return sheet, names
