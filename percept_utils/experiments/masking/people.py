"""What people saw: a row per masker and, for RAID, per level of noise."""

import numpy as np
import pandas as pd

from percept_utils.datasets import masking as data
from percept_utils.experiments import cache
from percept_utils.experiments.curves import correlation
from percept_utils.experiments.definition import Tables
from percept_utils.experiments.masking import sets
from percept_utils.psychometrics.scaling import difference_scale

_SPLITS = 20


def stratum(level: float) -> str:
    return f"PSNR {-level:g}"


def people(name: str) -> pd.DataFrame:
    """`item`, `stratum` and `human`: a threshold in dB or, for RAID, a perceived difference."""
    if name == "raid":
        rows = data.raid_responses().query("level in @data.RAID_PSNR")
        strata = [stratum(-data.RAID_PSNR[level]) for level in rows["level"]]
        items = rows["image"].map(sets.raid_name)
        return pd.DataFrame({"item": items, "stratum": strata, "human": rows["response"]})
    if name == "edges_in_noise":
        table = cache.remembered(_edge_thresholds)["thresholds"]
    else:
        table = data.foley() if name == "foley" else data.gegenfurtner_kiper()
        table = table.assign(item=list(sets.SETS[name].items(0)))
    return table.rename(columns={"threshold": "human"}).assign(stratum="")


def with_people(fits: pd.DataFrame) -> pd.DataFrame:
    """A recorded table `fits`, with the published values that the package may not carry."""
    keys = ["set", "item", "stratum"]
    lacking = fits.loc[fits["human"].isna(), "set"].unique()
    published = pd.concat(people(name).assign(set=name) for name in lacking).set_index(keys)
    human = fits["human"].fillna(fits[keys].join(published["human"], keys)["human"])
    return fits.assign(human=human, residual=fits["predicted"] - human)


def _edge_thresholds() -> Tables:
    from percept_utils.psychometrics.model import fit  # only this set waits for JAX

    found = fit(data.edge_trials(), chance=0.5).thresholds
    names = list(map(sets.edge_name, found["noise"], found["edge_width"]))
    decibels = 20 * np.log10(found[["threshold", "lower", "upper"]])
    return {"thresholds": decibels.assign(item=names)}


def raid_ceiling() -> Tables:
    """At each level, the most R² that a model can expect over the images.

    It is the correlation between scales fitted to random halves of the trials, stepped up to the
    whole by the Spearman-Brown formula.
    """
    random, shown = np.random.default_rng(0), np.array(list(data.RAID_PSNR)) - 1
    scales = [
        [
            difference_scale(quadruples[half], second[half], 10)[shown]
            for _ in range(_SPLITS)
            for half in np.array_split(random.permutation(len(second)), 2)
        ]
        for _, trials in data.raid_trials().groupby("image")
        for quadruples, second in [(trials[list("abcd")].to_numpy(), trials["second"].to_numpy())]
    ]
    halves = np.moveaxis(np.array(scales), 0, -1)
    r = correlation(halves[::2], halves[1::2]).mean(axis=0)
    strata = [stratum(-psnr) for psnr in data.RAID_PSNR.values()]
    return {"ceiling": pd.DataFrame({"stratum": strata, "r2": 2 * r / (1 + r)})}
