"""Claims E5 to E8. The criteria are those of data/claims.csv."""

from collections.abc import Iterator

import pandas as pd

from percept_utils.experiments.distortion_metrics.eidolons import AS_SHOWN
from percept_utils.experiments.result import Result
from percept_utils.experiments.verdicts import Finding, counted, verdict
from percept_utils.metrics.distances.catalogue import COLOUR, NORMALISED, TABLE_1

_SPATIAL = [name for name in TABLE_1 if name not in COLOUR and not name.endswith(NORMALISED)]
_SMALLER_IN_SCENES = ("fovvideovdp", "ps_cosine")


def findings(results: list[Result]) -> Iterator[Finding]:
    for result in results:
        subject = "your images" if result.settings["scenes"] else "CID22 and Nobiax images"
        values = result.tables["values"]
        yield from findings_of(values[values["variant"] == AS_SHOWN], subject)


def findings_of(values: pd.DataFrame, subject: str) -> Iterator[Finding]:
    """From one variant's rows of the table `values`."""
    present = [name for name in _SPATIAL if name in values]
    means = values.groupby(["reach", "grain"])[present].mean()
    reaches, grains = (set(values[name]) for name in ("reach", "grain"))
    if present and {2, 8} <= reaches:
        grows = (means.loc[8] > means.loc[2]).all()
        yield Finding("E5", subject, counted(grows, "metrics"), verdict(*grows))
    if "mse" in present and len(grains) > 1:
        by_reach = means["mse"].groupby("reach")
        spread = ((by_reach.max() - by_reach.min()) / by_reach.mean()).max()
        yield Finding("E6", subject, f"a spread of at most {spread:.1%}", verdict(spread < 0.1))
    directions = {
        name: (means.loc[(reach, 10), name] > means.loc[(reach, 3), name]) == should_rise
        for name in present
        for reach, should_rise in [(1, True) if name == "spectrum" else (4, name == "fovvideovdp")]
        if name != "mse" and reach in reaches and {3, 10} <= grains
    }
    if directions:
        yield Finding("E7", subject, counted(directions, "metrics"), verdict(*directions.values()))
    if present and 4 in reaches:
        types = values.query("reach == 4").groupby("image_condition")[present].mean()
        signs = (types.loc["scenes"] > types.loc["textures"]) != types.columns.isin(
            _SMALLER_IN_SCENES
        )
        yield Finding("E8", subject, counted(signs, "metrics"), verdict(*signs))
