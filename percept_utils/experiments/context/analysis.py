"""Easy against hard: by configuration, by stage, and counted."""

from collections.abc import Iterator

import pandas as pd

from percept_utils.experiments.context.layout_files import read_accuracies
from percept_utils.experiments.context.measuring import CONFIGURATION, Grid
from percept_utils.experiments.definition import Tables
from percept_utils.intervals import with_share

#: The paper's estimate, and that less its mean under shuffled labels.
MEASURES = ("information", "corrected")
#: A gap within this share of the easy information is a tie. Static flankers cannot change what a
#: linear unit tells, yet round-off gives the filter banks gaps of up to about half of this.
TIE = 0.002


def analyse(tables: Tables, settings: Grid, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    layers = tables["layers"].eval("corrected = information - shuffled")
    means = layers.groupby([*CONFIGURATION, "context"], sort=False)[list(MEASURES)].mean()
    gaps = _gaps(means, tables["replicates"].set_index(means.index.names))
    is_sweep = gaps["context"].str.startswith("spacing ") & hasattr(settings, "spacings")
    pairs = gaps[~is_sweep].reset_index(drop=True)
    yield "pairs", pairs
    yield "counts", _counts(pairs)
    in_grid = layers[layers["context"].isin({"easy", *pairs["context"]})]
    yield "stages", _stages(in_grid)
    if is_sweep.any():
        swept = gaps.merge(gaps.loc[is_sweep, CONFIGURATION].drop_duplicates())
        spacing = swept.pop("context").replace("hard", "1").str.removeprefix("spacing ")
        yield "spacing", swept.assign(spacing=spacing.astype(float))
    if path := getattr(settings, "accuracies", None):
        by_layout = means["information"].groupby("context").mean()
        human = read_accuracies(path, by_layout.index)
        srocc = human.rank().corrwith(by_layout[human.index].rank())
        yield (
            "correlation",
            pd.DataFrame({"data": human.columns, "layouts": len(human), "srocc": srocc.values}),
        )


def _gaps(means: pd.DataFrame, replicates: pd.DataFrame) -> pd.DataFrame:
    """A row per hard condition. `gap_se` is the error that sampling the units adds to `gap`."""

    def sides(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        hard = table.drop(index="easy", level="context")
        easy = table.xs("easy", level="context").reindex(hard.index.droplevel("context"))
        return easy.set_axis(hard.index), hard

    (easy, hard), (easy_parts, hard_parts) = sides(means), sides(replicates)
    columns = {
        "easy": easy["information"],
        "hard": hard["information"],
        "gap": easy["information"] - hard["information"],
        "gap_se": (easy_parts - hard_parts).sem(axis=1),
        "corrected_gap": easy["corrected"] - hard["corrected"],
    }
    return pd.DataFrame(columns).reset_index()


def _counts(pairs: pd.DataFrame) -> pd.DataFrame:
    """How often easy is above hard, for each hard context and, as "", for all together."""
    gaps = pairs.rename(columns=dict(zip(["gap", "corrected_gap"], MEASURES, strict=True)))
    gaps = gaps.melt(["context", "easy"], list(MEASURES), "measure")
    gaps = pd.concat([gaps.assign(context=""), gaps], ignore_index=True)
    keys = [gaps["context"], gaps["measure"]]
    margin = TIE * gaps["easy"]
    ties = (gaps["value"].abs() <= margin).groupby(keys, sort=False).sum()
    return with_share((gaps["value"] > margin).groupby(keys, sort=False)).assign(ties=ties.values)


def _stages(layers: pd.DataFrame) -> pd.DataFrame:
    """Each stage's means over configurations, with standard errors over them."""
    keys = [*CONFIGURATION, "layer"]
    easy = layers.query("context == 'easy'").set_index(keys)["information"].rename("easy")
    layers = layers.join(easy, keys).eval("gap = easy - information")
    groups = layers.groupby(["context", "layer"], sort=False)
    table = groups[["information", "shuffled", "corrected", "gap"]].mean()
    errors = groups[["information", "gap"]].sem().fillna(0)
    return table.assign(se=errors["information"], gap_se=errors["gap"]).reset_index()
