"""Settings to tidy tables: one experiment for each chapter."""

from percept_utils.experiments.result import Result, recorded
from percept_utils.experiments.runner import MissingDataWarning, run
from percept_utils.experiments.verdicts import claims, findings, scorecard

__all__ = ["MissingDataWarning", "Result", "claims", "findings", "recorded", "run", "scorecard"]
