"""What an experiment gives the runner.

Each experiment is a subpackage of three modules:

- `measure`: `SCALES` (a frozen `Settings` for each scale), `conditions(settings, seed)`, and
  `instrument(settings, network)`, which returns a function from a condition and the run's seed
  to a `Measurement`. `NETWORKS` gives each scale's default network, where one is used.
- `analysis`: `analyse(tables, settings, seed)` yields further named tables.
  A table whose name starts with an underscore serves only that, and is not in the result.
- `claims`: `findings(results)` yields a `Finding` for each claim and network or data set.

The three context tasks share one subpackage, in which each task's `measure` bears its name.

Only `measure`, with what it imports, is part of the cache key. A condition must hold every
setting that its measurement depends on; a `Path` in it stands for the file's content.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

Condition = dict[str, Any]
Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Measurement:
    tables: Tables
    stimuli: int  # images measured


Instrument = Callable[[Condition, int], Measurement]


def seed_for(seed: int, *parameters: str | float) -> int:
    """A seed of a condition's own, so that it draws the same whatever else is in the run."""
    return int(hashlib.sha256(json.dumps([seed, *parameters]).encode()).hexdigest()[:8], 16)
