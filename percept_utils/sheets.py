"""Find the table in a CSV, TSV or xlsx file, as text, with the row numbers that an editor shows."""

import csv
import io
import itertools
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from percept_utils.tables import unescape

MAX_BYTES = 500 * 2**20
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # rows

Rows = Iterable[Sequence[object]]


@dataclass(frozen=True)
class Sheet:
    path: Path
    separator: str  # empty for a workbook
    header: list[str]
    cells: pd.DataFrame  # stripped text, with columns by position, indexed by row number

    def has(self, name: str) -> bool:
        return spelling(name) in map(spelling, self.header)

    def column(self, name: str) -> pd.Series:
        found = [i for i, title in enumerate(self.header) if title == name] or [
            i for i, title in enumerate(self.header) if spelling(title) == spelling(name)
        ]
        if len(found) != 1:
            raise ValueError(
                f"{self.path} has {'more than one' if found else 'no'} column {name!r}. "
                f"Its columns are: {', '.join(self.header)}."
            )
        return self.cells[found[0]].rename(name)

    def numbers(self, text: pd.Series) -> pd.Series:
        """A column's cells as finite numbers."""
        values = to_numbers(text)
        self.refuse(text, ~np.isfinite(values), "is not a number")
        # Files with semicolons come from places that write 1.000 for a thousand; the others, 1,000.
        usual, unusual = ",." if self.separator == ";" else ".,"
        grouped = text.str.fullmatch(rf"[1-9]\d{{0,2}}[{unusual}]\d{{3}}")
        plainly_decimal = text.str.contains(unusual, regex=False) & ~grouped
        if text.str.contains(usual, regex=False).any() or not plainly_decimal.any():
            self.refuse(text, grouped, "may be a decimal or thousands; save it without grouping")
        return values

    def refuse(self, values: pd.Series, bad: pd.Series, why: str) -> None:
        """Raise for the first of `values` that is `bad`, if any."""
        if bad.any():
            row = bad.idxmax()
            raise ValueError(
                f"{self.path}, column {values.name!r}, row {row}: {values[row]!r} {why}."
            )


def to_numbers(text: pd.Series) -> pd.Series:
    """NaN where the text is no number. A comma is a decimal mark."""
    numbers = {}
    for value in text.unique():
        try:
            numbers[value] = float(value.replace(",", ".").replace("−", "-").replace("_", "?"))
        except ValueError:
            numbers[value] = np.nan
    return text.map(numbers).astype(float)


def spelling(name: str) -> str:
    """A column's name without the differences that people do not mean: case and spacing."""
    return re.sub(r"[\s_]+", "_", name.strip()).casefold()


def read_sheet(path: Path, names: Sequence[str]) -> Sheet:
    """The table under the first row that holds the most of `names`."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than {MAX_BYTES >> 20} MB.")
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods")
    readings = _workbook_sheets(path) if is_workbook else _text_readings(path)
    wanted = set(map(spelling, names))
    ranks = {key: _best_header(rows(), wanted) for key, rows in readings.items()}
    best = max(ranks, key=lambda key: ranks[key][:2])
    matches, _, header_row = ranks[best]
    if is_workbook and matches and len(tied := [k for k in ranks if ranks[k][0] == matches]) > 1:
        raise ValueError(
            f"{path} has such a table on the sheets {', '.join(tied)}. Keep one a file."
        )
    try:
        rows = [_tidy(row) for row in readings[best]()]
    except csv.Error as error:
        raise ValueError(f"{path} is not valid CSV: {error}.") from error
    if not any(map(any, rows)):
        raise ValueError(f"{path} is empty.")
    header = rows[header_row]
    body = {
        number: row + [""] * (len(header) - len(row))
        for number, row in enumerate(rows[header_row + 1 :], start=header_row + 2)
        if row and row != header  # files that were pasted together repeat their header
    }
    for number, row in body.items():
        if len(row) > len(header) and not is_workbook and matches:
            raise ValueError(
                f"{path}, row {number}: {len(row)} values under {len(header)} column names. "
                "A separator inside a value, such as a decimal comma, needs quotes around it."
            )
    values = [row[: len(header)] for row in body.values()]
    cells = pd.DataFrame(values, index=list(body), columns=range(len(header)), dtype=object)
    return Sheet(path, "" if is_workbook else best, header, cells)


def _tidy(row: Sequence[object]) -> list[str]:
    cells = ["" if cell is None else str(cell).strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return [unescape(cell) if cell.startswith("'") else cell for cell in cells]


def _best_header(rows: Rows, wanted: set[str]) -> tuple[int, int, int]:
    """Of the first rows, the likeliest header: its count of wanted names, its width, its index."""
    best = (0, 0, 0)
    try:
        for index, row in enumerate(map(_tidy, itertools.islice(rows, _HEADER_WITHIN))):
            matches = len(wanted & set(map(spelling, row)))
            if matches > best[0] or (best[0] == 0 and len(row) > best[1]):
                best = (matches, len(row), index)
    except csv.Error:  # with the wrong separator, quotes are in the wrong places
        pass
    return best


def _text_readings(path: Path) -> dict[str, Callable[[], Rows]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or xlsx.") from error

    def reading(separator: str) -> Callable[[], Rows]:
        options = {"delimiter": separator, "skipinitialspace": True, "strict": True}
        return lambda: csv.reader(io.StringIO(text), **options)  # type: ignore[arg-type]

    return {separator: reading(separator) for separator in _SEPARATORS}


def _workbook_sheets(path: Path) -> dict[str, Callable[[], Rows]]:
    import openpyxl

    try:
        with path.open("rb") as file:
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()  # some programs store wrong ones, which would hide rows
            return {sheet.title: list(sheet.values).copy for sheet in workbook.worksheets}
    except (zipfile.BadZipFile, KeyError, OSError) as error:
        raise ValueError(f"{path} is not an xlsx workbook. Save it as xlsx or CSV.") from error
