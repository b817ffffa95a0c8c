"""What chapters show."""

from percept_utils.notebook import context
from percept_utils.notebook.output import figure, heading, notice, say, table
from percept_utils.notebook.results import describe, optional, origin, run, verdicts

__all__ = [
    "context",
    "describe",
    "figure",
    "heading",
    "notice",
    "optional",
    "origin",
    "run",
    "say",
    "table",
    "verdicts",
]
