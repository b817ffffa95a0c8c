"""The third of the letter pairs that nothing is fitted to."""

import numpy as np
import pandas as pd

from percept_utils.datasets.letters import CELL

_SEED = 0  # never the run's: the shipped parameters have seen every other pair


def is_held_out(trials: pd.DataFrame) -> pd.Series:
    """For each of all the letter trials, whether its pair is in a random third of its cell's."""
    pairs = trials[["image", *CELL]].drop_duplicates().sort_values("image")
    shuffled = pairs.iloc[np.random.default_rng(_SEED).permutation(len(pairs))].sort_values(
        CELL, kind="stable"
    )
    return trials["image"].isin(shuffled["image"][::3])
