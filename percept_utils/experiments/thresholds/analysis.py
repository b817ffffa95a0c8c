"""What the simulated cohorts show: whether intervals cover the truth, and the design's power."""

import warnings
from collections.abc import Iterator

import pandas as pd

from percept_utils.experiments.definition import Tables
from percept_utils.intervals import with_share
from percept_utils.psychometrics.diagnostics import ConvergenceWarning, Diagnostics
from percept_utils.psychometrics.trials import TrialsWarning


def analyse(tables: Tables, settings: object, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    report = diagnostics_of(tables)
    if not report.converged:
        warnings.warn(report.advice, ConvergenceWarning, stacklevel=3)
    people = tables["participants"]
    if people["excluded"].any():
        names = ", ".join(people.loc[people["excluded"], "participant"])
        message = f"Excluded for low accuracy: {names}. Set exclude_below to 0 to keep them."
        warnings.warn(message, TrialsWarning, stacklevel=3)
    if "simulated_thresholds" in tables:
        found, steps = tables["simulated_thresholds"], tables["simulated_contrasts"]
        covered = found["truth"].between(found["lower_90"], found["upper_90"])
        yield "coverage", with_share(covered.groupby(found["size"]))
        keys = [steps[name] for name in ("size", "varied", "at", "from", "to")]
        yield "power", with_share((steps["lower"] > 0).groupby(keys, sort=False))


def diagnostics_of(tables: Tables) -> Diagnostics:
    (row,) = tables["diagnostics"].drop(columns="trials").to_dict("records")
    return Diagnostics(**row)
