"""From the change at each level and layer to one number for each masker, in every variant."""

import pandas as pd

from percept_utils.experiments.masking.people import stratum
from percept_utils.experiments.masking.sets import SETS

HEADLINE = "L1"
EARLY, ABSOLUTE = "first quarter of stages", "absolute first"
#: Table 1's image statistics, each with the sign that makes it rise with visibility.
STATISTICS = {
    "signal-noise ratio": ("snr", -1),
    "spectral change": ("spectral_change", 1),
    "RMS contrast": ("rms_contrast", -1),
}
CASE = ["item", "stratum"]


def _in_strata(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Thresholds are predicted from the mean over levels; RAID's scale, level by level."""
    return table.assign(stratum=table["level"].map(stratum) if name == "raid" else "")


def by_layer(name: str, levels: pd.DataFrame, measure: str = "change") -> pd.DataFrame:
    """A row per case, and a column per layer."""
    return _in_strata(name, levels).pivot_table(measure, CASE, "layer", sort=False)


def over_stages(layers: pd.DataFrame) -> pd.Series:
    """The mean over stages, of which the image is one only if there is no other."""
    return layers.drop(columns="data", errors="ignore").mean(axis=1).fillna(layers.iloc[:, 0])


def variants(name: str, levels: pd.DataFrame, statistics: pd.DataFrame) -> pd.DataFrame:
    """A row per case, and a column per predictor: the headline, Table 5's, then Table 1's."""
    (scale, main), *other_scales = levels.groupby("scale", sort=False)

    def mean(table: pd.DataFrame, measure: str = "change") -> pd.Series:
        return over_stages(by_layer(name, table, measure))

    columns = {HEADLINE: mean(main)}
    columns |= {f"scale {percent}%": mean(table) for percent, table in other_scales}
    columns["L2"] = mean(main, "l2_change")
    if SETS[name].repeated == "target":
        columns["no augmentation"] = mean(main, "first_change")
    steps = sorted(set(main["level"]))
    cut = round(len(steps) * 4 / 14)  # the paper drops four of its 14 levels at either end
    for kept in [steps[cut:], steps[:-cut]] if cut and name != "raid" else []:
        columns[f"{kept[0]:g} to {kept[-1]:g} dB"] = mean(main[main["level"].isin(kept)])
    if SETS[name].repeated == "target":
        columns[ABSOLUTE] = mean(main, "absolute_change")
    stages = [layer for layer in main["layer"].unique() if layer != "data"]
    if len(stages) >= 4:
        columns[EARLY] = mean(main[main["layer"].isin(stages[: len(stages) // 4])])
    own = _in_strata(name, statistics[statistics["scale"] == scale]).groupby(CASE, sort=False)
    columns |= {title: sign * own[key].mean() for title, (key, sign) in STATISTICS.items()}
    return pd.DataFrame(columns)


def in_table_5(predictor: str) -> bool:
    return predictor not in (HEADLINE, EARLY, ABSOLUTE, *STATISTICS)
