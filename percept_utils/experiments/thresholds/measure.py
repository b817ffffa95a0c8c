"""One analysis of trials, run on a real table and on simulated cohorts of the main experiment."""

import dataclasses
import warnings
from dataclasses import dataclass

import pandas as pd

from percept_utils import checks
from percept_utils.datasets import pilot
from percept_utils.experiments.definition import (
    Condition,
    Instrument,
    Measurement,
    Tables,
    seed_for,
)
from percept_utils.experiments.thresholds.cohort import CHANCE, simulate_cohort
from percept_utils.psychometrics.diagnostics import ConvergenceWarning
from percept_utils.psychometrics.model import fit
from percept_utils.psychometrics.posterior import Fit
from percept_utils.psychometrics.summaries import exclude_participants, slopes
from percept_utils.psychometrics.trials import read_trials
from percept_utils.tables import label

_KEPT_OF_EVERY_COHORT = ("thresholds", "contrasts", "participants", "diagnostics")


@dataclass(frozen=True)
class Settings:
    trials: tuple[str, ...] = ()  # your files; by default, the pilot and the simulated cohorts
    chance: float | None = None  # of your task
    intensity: str = pilot.COLUMNS["intensity"]  # this and the next four name the files' columns
    correct: str = pilot.COLUMNS["correct"]
    participant: str | None = pilot.COLUMNS["participant"]
    image: str | None = pilot.COLUMNS["image"]
    conditions: tuple[str, ...] = pilot.COLUMNS["conditions"]
    exclude_below: float = 0.6  # proportion correct
    draws: int = 1000  # a chain
    cohort_sizes: tuple[int, ...] = (6, 30)  # participants, before exclusion
    cohorts: int = 10  # of each size
    texture_ratio: float = 1.8  # of the simulated thresholds

    def __post_init__(self) -> None:
        if bool(self.trials) != (self.chance is not None):
            raise ValueError(
                "Give trials and chance together: 0.5 for two intervals, 0.3333 for oddity."
            )
        checks.number("exclude_below", self.exclude_below, 0, 1)
        checks.whole_number("cohorts", self.cohorts, 0, 10_000)
        checks.number("texture_ratio", self.texture_ratio, 0.1, 10)
        for size in self.cohort_sizes:
            checks.whole_number("Each of cohort_sizes", size, 1, 900)


SCALES = {
    "smoke": Settings(cohorts=0),
    "quick": Settings(cohort_sizes=(30,), cohorts=1),
    "paper": Settings(),
}


def conditions(settings: Settings, seed: int) -> list[Condition]:
    trials = read_trials(
        list(map(str, settings.trials)) or pilot.files(),
        settings.intensity,
        settings.correct,
        settings.participant or None,
        settings.image or None,
        settings.conditions,
    )
    shared = {"exclude_below": settings.exclude_below, "draws": settings.draws}
    chance = pilot.CHANCE if settings.chance is None else settings.chance
    # Split, because the order of the columns matters and a digest sorts keys.
    real = {"trials": trials.to_dict("split", index=False), "chance": chance, **shared}
    return [real] + [
        {"size": size, "cohort": cohort, "texture_ratio": settings.texture_ratio, **shared}
        for size in ([] if settings.trials else sorted(set(settings.cohort_sizes)))
        for cohort in range(settings.cohorts)
    ]


def instrument(settings: Settings, network: None) -> Instrument:
    def measure(condition: Condition, seed: int) -> Measurement:
        if "trials" in condition:
            trials = pd.DataFrame(**condition["trials"])
            return Measurement(_analyse(trials, condition["chance"], condition, seed), 0)
        which = {key: condition[key] for key in ("size", "cohort")}
        seed = seed_for(seed, *which.values())
        trials, truth, guessers = simulate_cohort(which["size"], condition["texture_ratio"], seed)
        tables = _analyse(trials, CHANCE, condition, seed)
        tables["thresholds"] = tables["thresholds"].merge(truth)
        people = tables["participants"]
        people["guesser"] = people["participant"].isin(guessers)
        kept = tables if which["cohort"] == 0 else _KEPT_OF_EVERY_COHORT
        return Measurement({f"simulated_{name}": tables[name].assign(**which) for name in kept}, 0)

    return measure


def _analyse(trials: pd.DataFrame, chance: float, condition: Condition, seed: int) -> Tables:
    if "participant" not in trials:
        trials = trials.assign(participant="all")
    kept, people = exclude_participants(trials, condition["exclude_below"])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the analysis warns, cached or not
        fitted = fit(kept, chance, seed, draws=condition["draws"])
    by_level = trials.groupby(["participant", "intensity"], as_index=False)
    narrow = fitted.threshold_intervals(0.9)
    return {
        "participants": people,
        "accuracy": by_level.agg(trials=("correct", "size"), observed=("correct", "mean")),
        "slopes": slopes(kept),
        "thresholds": fitted.thresholds.assign(lower_90=narrow["lower"], upper_90=narrow["upper"]),
        "contrasts": _contrasts(fitted),
        "curves": fitted.curves(),
        "predictive_check": fitted.predictive_check(seed),
        "image_effects": fitted.image_effects,
        "lapses": fitted.lapses,
        "diagnostics": pd.DataFrame(
            [{"trials": len(kept), **dataclasses.asdict(fitted.diagnostics)}]
        ),
    }


def _contrasts(fitted: Fit) -> pd.DataFrame:
    """Every condition's steps in one table: the `varied` column, and the others' values, `at`."""
    names = list(fitted.design.conditions.columns)
    rows = []
    for name in names:
        for row in fitted.contrasts(name).to_dict("records"):
            at = ", ".join(f"{other} {label(row.pop(other))}" for other in names if other != name)
            steps = {end: label(row[end]) for end in ("from", "to")}
            rows.append({"varied": name, "at": at, **row, **steps})
    return pd.DataFrame(rows, columns=None if rows else ["varied"])
