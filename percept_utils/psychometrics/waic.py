"""WAIC (Watanabe, 2010) on the scale of expected log predictive density, trial by trial."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


class Waic(NamedTuple):
    elpd: NDArray  # of each trial
    penalty: float  # the effective number of parameters


def waic(likelihoods: Iterable[NDArray], repeats: NDArray | int = 1) -> Waic:
    """From each posterior draw's probabilities of the answers given. It keeps no draw.

    `repeats` counts the trials that each answer stands for.
    """
    count, total, mean, squares = 0, np.zeros(()), np.zeros(()), np.zeros(())
    for count, probabilities in enumerate(likelihoods, start=1):
        possible = probabilities.clip(min=1e-300)
        logs = np.log(possible)
        step = logs - mean
        total, mean = total + possible, mean + step / count
        squares = squares + step * (logs - mean)
    return Waic(np.log(total / count) - squares / count, float(np.sum(repeats * squares) / count))


def standard_error(values: NDArray, clusters: ArrayLike | None = None) -> float:
    """Of the sum over trials. Trials of one cluster need not be independent."""
    deviations = values - values.mean()
    if clusters is not None:
        deviations = np.bincount(pd.factorize(np.asarray(clusters))[0], deviations)
    return float(np.sqrt(np.sum(deviations**2)))
