"""The means of Fig. 5, and how far they depend on interpolation and the aperture."""

from collections.abc import Iterator

import pandas as pd

from percept_utils.experiments.definition import Tables
from percept_utils.experiments.distortion_metrics.eidolons import AS_SHOWN
from percept_utils.experiments.distortion_metrics.measure import Settings

CELL = ["image_condition", "grain", "reach"]


def analyse(tables: Tables, settings: Settings, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    values = tables["values"].melt(["variant", "image", *CELL], var_name="metric")
    shown = values[values["variant"] == AS_SHOWN]
    groups = shown.groupby(["metric", *CELL], sort=False, as_index=False)
    yield "means", groups["value"].agg(mean="mean", se="sem", images="size")

    keys = ["metric", "image", *CELL]
    both = values[values["variant"] != AS_SHOWN].join(
        shown.set_index(keys)["value"].rename("shown"), keys
    )
    rows = [
        {
            "variant": variant,
            "metric": metric,
            "ratio": pairs["value"].sum() / (pairs["shown"].sum() or float("nan")),
            "srocc": _rank_correlation(pairs[["value", "shown"]]),
            "pairs": len(pairs),
        }
        for (variant, metric), pairs in both.groupby(["variant", "metric"], sort=False)
    ]
    if rows:
        yield "variants", pd.DataFrame(rows)


def _rank_correlation(columns: pd.DataFrame) -> float:
    return columns.corr("spearman").iloc[0, 1]
