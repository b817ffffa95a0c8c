"""Each metric's probit model against the two oracles, on each set of trials."""

import warnings
from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pandas as pd

from percept_utils.datasets import letters, pilot
from percept_utils.experiments import cache
from percept_utils.experiments.definition import Tables
from percept_utils.experiments.metric_comparison import sets
from percept_utils.experiments.metric_comparison.measure import Settings
from percept_utils.psychometrics.comparison import ORACLE, Comparison, compare_metrics
from percept_utils.psychometrics.diagnostics import ConvergenceWarning, Diagnostics
from percept_utils.psychometrics.model import fit
from percept_utils.psychometrics.probit import standardised_log

PLAIN_ORACLE = "oracle without images"
_BINS = 12


def analyse(tables: Tables, settings: Settings, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    found = {}
    if "letter_values" in tables:
        trials = letters.letter_trials()
        trials = trials[trials["image"].isin(tables["letter_values"]["image"])]
        values = sets.letter_values(trials, tables["letter_values"])
        found[sets.LETTERS] = cache.remembered(_compare, trials, values, letters.CHANCE, seed)
    if "pilot_values" in tables:
        trials = sets.pilot_trials()
        values = sets.pilot_values(trials, tables["pilot_values"], bool(settings.pilot_images))
        found[sets.PILOT] = cache.remembered(_compare, trials, values, pilot.CHANCE, seed)
    for name, own in found.items():
        yield f"{name}_thresholds", own["thresholds"]
        for row in own["models"].itertuples():
            report = Diagnostics(row.r_hat, row.bulk_ess, row.divergences)
            if not report.converged:
                message = f"{row.model}, on the {name}: {report.advice}"
                warnings.warn(message, ConvergenceWarning, stacklevel=3)
    for title in ("models", "differences", "bins"):
        parts = {name: own[title] for name, own in found.items()}
        yield title, pd.concat(parts, names=["set"]).reset_index("set").reset_index(drop=True)


def _compare(trials: pd.DataFrame, values: pd.DataFrame, chance: float, seed: int) -> Tables:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # `analyse` warns, cached or not
        designs = {ORACLE: trials, PLAIN_ORACLE: trials.drop(columns="image")}
        oracles = {name: fit(design, chance, seed) for name, design in designs.items()}
        comparison = compare_metrics(trials, values, chance, oracles, seed)
    differences = (
        {"first": first, "second": second, **comparison.difference(first, second)}
        for first, second in permutations(comparison.elpd.columns, 2)
    )
    return {
        "thresholds": oracles[PLAIN_ORACLE].thresholds,
        "models": comparison.table.assign(trials=len(trials)),
        "differences": pd.DataFrame(differences).round(2),
        "bins": pd.concat(_bins(trials, values[name], comparison) for name in values),
    }


def _bins(trials: pd.DataFrame, values: pd.Series, comparison: Comparison) -> pd.DataFrame:
    """Fig. 6. `easy_share` is that of scenes, or of unflanked letters, among a bin's trials."""
    x = standardised_log(values.to_numpy())
    participant = pd.factorize(trials["participant"], sort=True)[0]
    kind = trials["flanked"] if "flanked" in trials else trials["image_condition"]
    rows = pd.DataFrame(
        {
            "x": x,
            "observed": trials["correct"],
            "predicted": comparison.fits[values.name].predicted(x, participant),
            "easy_share": kind.isin(["scenes", "unflanked"]),
        }
    )
    groups = rows.groupby(np.searchsorted(np.quantile(x, np.arange(1, _BINS) / _BINS), x))
    return groups.mean().assign(trials=groups.size(), model=values.name)
