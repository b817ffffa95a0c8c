"""Runs and verdicts as a chapter shows them, with or without the data in reach."""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from percept_utils import experiments
from percept_utils.datasets import DataUnavailable
from percept_utils.experiments import Result
from percept_utils.notebook.output import heading, notice, say, table

T = TypeVar("T")


def describe(result: Result) -> str:
    """Whether a result is recorded or computed now, its network and its size."""
    made = result.provenance
    is_recorded = any(
        made == other.provenance for other in experiments.recorded(made["experiment"])
    )
    parts = ["recorded" if is_recorded else "computed now", made["network"]]
    parts.append(made["stimuli"] and f"{made['stimuli']:,} images")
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


def verdicts(results: list[Result]) -> None:
    """Each claim with its criterion and verdict, over the findings that it rests on."""
    found, criteria = experiments.findings(results), experiments.claims().set_index("claim")
    for row in experiments.scorecard(results).itertuples():
        heading(f"{row.claim}. {row.statement}: {row.verdict}")
        published = f"Published: {row.published}. " if row.published else ""
        say(f"{published}Holds if: {criteria.loc[row.claim, 'criterion']}.")
        own = found[found["claim"] == row.claim].drop(columns="claim")
        table(own) if len(own) else say(f"Not testable: {row.ours}.")
