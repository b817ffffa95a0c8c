"""How well predictors follow people, with intervals and without peeking.

`seen` is strata x items, and rises with visibility. A predictor has the same shape, or one row for
all strata. Each score is taken over the items of a stratum, and then averaged over strata.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from percept_utils.experiments.curves import correlation

FEWEST_ITEMS = 5
_BOOTSTRAPS, _FOLDS = 1000, 10


def _r(x: NDArray, y: NDArray) -> NDArray:
    return np.nan_to_num(correlation(x, y))  # a constant predicts nothing


def _scores(predictor: NDArray, seen: NDArray) -> NDArray:
    r2 = _r(predictor, seen) ** 2
    srocc = _r(stats.rankdata(predictor, axis=-1), stats.rankdata(seen, axis=-1))
    rmse = np.sqrt(seen.var(axis=-1) * (1 - r2).clip(min=0))
    return np.mean([r2, srocc, rmse], axis=1)


def scores(predictor: NDArray, seen: NDArray, seed: int) -> dict[str, float]:
    """R², SROCC and RMSE of a straight line, each with its 95% bootstrap interval over items.

    SROCC keeps its sign: it is positive where a larger predictor goes with a more visible target.
    """
    picks = np.random.default_rng(seed).integers(seen.shape[1], size=(_BOOTSTRAPS, seen.shape[1]))
    bounds = np.quantile(_scores(predictor[:, picks], seen[:, picks]), [0.025, 0.975], axis=1)
    values = np.vstack([_scores(predictor, seen), bounds]).T
    return {
        name + suffix: float(value)
        for name, row in zip(["r2", "srocc", "rmse"], values, strict=True)
        for suffix, value in zip(["", "_lower", "_upper"], row, strict=True)
    }


def line(predictor: NDArray, seen: NDArray, known: NDArray | slice = np.s_[:]) -> NDArray:
    """For every item, the prediction of a line that is fitted to the `known` ones."""
    centred = predictor - predictor[:, known].mean(axis=1, keepdims=True)
    x, y = centred[:, known], seen[:, known]
    spread = (x**2).sum(axis=1, keepdims=True)
    slope = (x * y).sum(axis=1, keepdims=True) / np.where(spread > 0, spread, np.inf)
    return y.mean(axis=1, keepdims=True) + slope * centred


def best_of(candidates: NDArray, seen: NDArray, seed: int) -> dict[str, float]:
    """Choose among candidates x strata x items, by R² in the predicted direction.

    `in_sample` is the best R² on all items. `cross_validated` is the share of variance explained
    in held-out items, when the choice and the line are both made without them; it can be negative.
    `best` is the candidate that most folds chose, and `agreement` their share.
    """

    def merit(items: NDArray) -> NDArray:
        r = _r(candidates[..., items], seen[:, items])
        return (r * np.abs(r)).mean(axis=1)

    order = np.random.default_rng(seed).permutation(seen.shape[1])
    predicted, chosen = np.empty_like(seen), []
    for fold in np.array_split(order, min(_FOLDS, len(order))):
        rest = np.setdiff1d(order, fold)
        chosen.append(merit(rest).argmax())
        predicted[:, fold] = line(candidates[chosen[-1]], seen, rest)[:, fold]
    with np.errstate(invalid="ignore", divide="ignore"):
        explained = 1 - ((seen - predicted) ** 2).mean(axis=1) / seen.var(axis=1)
    votes = np.bincount(chosen)
    return {
        "in_sample": float(merit(order).max().clip(min=0)),
        "cross_validated": float(explained.mean()),
        "best": int(votes.argmax()),
        "agreement": float(votes.max() / votes.sum()),
    }
