"""This experiment goes past the papers, so it tests no published claim."""

from percept_utils.experiments.result import Result
from percept_utils.experiments.verdicts import Finding


def findings(results: list[Result]) -> list[Finding]:
    return []
