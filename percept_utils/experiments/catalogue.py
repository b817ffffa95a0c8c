"""The names of the experiments and scales, and the modules behind them."""

import importlib
from types import ModuleType

from percept_utils import checks

CONTEXT_TASKS = ("segmentation", "crowding", "shape")
_METRICS = ("distortion_metrics", "metric_comparison", "better_metric")
NAMES = ("contrast", "masking", *CONTEXT_TASKS, "things_and_stuff", "thresholds", *_METRICS)
SCALES = ("smoke", "quick", "paper")


def module_of(experiment: str, part: str) -> ModuleType:
    checks.one_of("experiment", experiment, NAMES)
    if experiment in CONTEXT_TASKS:
        experiment, part = "context", experiment if part == "measure" else part
    return importlib.import_module(f"percept_utils.experiments.{experiment}.{part}")
