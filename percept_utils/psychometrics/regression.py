"""The most probable probit curve for each group of trials: fast enough to try hundreds."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

_PRIOR_SD = 10  # of each weight; it only keeps a perfectly separated group's weights finite


def fit_curves(
    x: NDArray, group: NDArray, right: NDArray, wrong: NDArray, chance: float
) -> NDArray:
    """chance + (1 - chance) Phi(b0 + b1 x) for each row, with weights for each `group` from 0.

    `right` and `wrong` count each row's answers. A row with none is predicted, but not fitted.
    """

    def scores(weights: NDArray) -> NDArray:
        b0, b1 = weights.reshape(2, -1)
        return b0[group] + b1[group] * x

    def cost(weights: NDArray) -> tuple[float, NDArray]:
        z = scores(weights)
        log_tail, log_density = special.log_ndtr(-z), -(z**2 + np.log(2 * np.pi)) / 2
        hit = (1 - (1 - chance) * np.exp(log_tail)).clip(min=1e-12)
        slope = right * (1 - chance) * np.exp(log_density) / hit
        slope -= wrong * np.exp(log_density - log_tail)
        gradient = np.concatenate([np.bincount(group, slope), np.bincount(group, slope * x)])
        value = weights @ weights / (2 * _PRIOR_SD**2) - right @ np.log(hit) - wrong @ log_tail
        return value, weights / _PRIOR_SD**2 - gradient

    found = optimize.minimize(cost, np.zeros(2 * (group.max() + 1)), jac=True, method="L-BFGS-B")
    return 1 - (1 - chance) * special.ndtr(-scores(found.x))


def log_likelihoods(predicted: NDArray, right: NDArray, wrong: NDArray) -> NDArray:
    possible = predicted.clip(1e-12, 1 - 1e-12)
    return right * np.log(possible) + wrong * np.log1p(-possible)
