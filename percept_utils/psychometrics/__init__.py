"""Trials to posteriors."""

from percept_utils import lazy

__getattr__, __all__ = lazy.exports(
    __name__,
    {
        "comparison": ["Comparison", "compare_metrics"],
        "model": ["fit"],
        "posterior": ["Fit"],
        "diagnostics": ["ConvergenceWarning"],
        "simulation": ["simulate"],
        "summaries": ["exclude_participants", "slopes"],
        "trials": ["TrialsWarning", "read_trials"],
    },
)
