"""Runs and verdicts as a chapter shows them, with or without the data in reach."""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from percept_utils import experiments
from percept_utils.datasets import DataUnavailable
from percept_utils.experiments import Result
from percept_utils.notebook.output import heading, notice, say, table

T = TypeVar("T")


def origin(result: Result) -> str:
    """Either "recorded" or "computed now"."""
    shipped = experiments.recorded(result.provenance["experiment"])
    return "recorded" if result.provenance in (r.provenance for r in shipped) else "computed now"


def describe(result: Result) -> str:
    """Whether a result is recorded or computed now, its network and its size."""
    made = result.provenance
    parts = [origin(result), made["network"], made["stimuli"] and f"{made['stimuli']:,} images"]
    return ", ".join(filter(None, parts))


def run(experiment: str, **options: Any) -> Result:
    """`experiments.run`, or the recorded result under a notice if its data are out of reach."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", experiments.MissingDataWarning)
            return experiments.run(experiment, **options)
    except DataUnavailable as error:
        notice(f"The results below are recorded, not computed now. {error}")
        return experiments.recorded(experiment)[0]


def optional(load: Callable[[], T], otherwise: str) -> T | None:
    """Data from `load`, or None under a notice that says what the page shows `otherwise`."""
    try:
        return load()
    except DataUnavailable as error:
        notice(f"{otherwise} {error}")
        return None


def verdicts(results: list[Result] | None = None, chapters: str = "") -> None:
    """Each claim with its criterion and verdict, over the findings that it rests on.

    With the address of the `chapters`, each links to its figure there.
    """
    found, claims = experiments.findings(results), experiments.claims().set_index("claim")
    for row in experiments.scorecard(results).itertuples():
        claim = claims.loc[row.claim]
        link = chapters and f"{chapters}/{claim.experiment.split()[0]}.html#{claim.section}"
        heading(f"{row.claim}. {row.statement}: {row.verdict}", link)
        published = f"Published: {row.published}. " if row.published else ""
        say(f"{published}Holds if: {claim.criterion}.")
        own = found[found["claim"] == row.claim].drop(columns="claim")
        table(own) if len(own) else say(f"Not testable: {row.ours}.")
