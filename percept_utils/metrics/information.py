"""What single units tell about a stimulus's class (Dekel, Eq. 3)."""

import functools

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats

from percept_utils import checks

BINS = 8
#: Values this close, as a share of the largest magnitude, differ only by float32 round-off.
TOLERANCE = 1e-6
_CHUNK = 2**19  # values handled at once, which then stay in the processor's cache


def mutual_information(
    activations: ArrayLike, labels: ArrayLike, bins: int = BINS, tolerance: float | None = None
) -> NDArray[np.float64]:
    """Bits for each unit, from samples x units and a class label for each sample.

    Each unit's values go into `bins` bins of equal count, except that equal values share a bin.
    So do clusters within `tolerance`: by default, a millionth of any unit's largest magnitude.
    This is the plug-in estimate, which is too high by about `shuffled_information`.
    """
    shape = np.shape(activations)[1:]
    return bits(count(activations, labels, bins, tolerance)).reshape(shape)


def shuffled_information(
    activations: ArrayLike, labels: ArrayLike, bins: int = BINS, tolerance: float | None = None
) -> NDArray[np.float64]:
    """The mean of `mutual_information` over every possible shuffle of the labels, exactly."""
    shape = np.shape(activations)[1:]
    return shuffled_bits(count(activations, labels, bins, tolerance)).reshape(shape)


def count(
    activations: ArrayLike, labels: ArrayLike, bins: int = BINS, tolerance: float | None = None
) -> NDArray[np.int32]:
    """bins x classes x units: the number of samples in each."""
    values, classes = _checked(activations, labels)
    checks.whole_number("bins", bins, 2, 1000)
    low, high = values.min(axis=0), values.max(axis=0)
    if not np.isfinite([low, high]).all():
        raise ValueError("The activations contain NaN or infinity.")
    if tolerance is None:
        tolerance = TOLERANCE * float(max(-low.min(), high.max()))
    checks.number("tolerance", tolerance, 0, np.inf)

    order, sizes = np.argsort(classes, kind="stable"), np.bincount(classes)
    above = np.zeros((bins + 1, len(sizes), values.shape[1]), np.int32)  # each bin's lower edge
    above[0] = sizes[:, None]
    varying = np.flatnonzero(high - low > tolerance)
    step = max(_CHUNK // len(values), 1)
    for start in range(0, len(varying), step):
        units = varying[start : start + step]
        part = values.take(units, axis=1)[order]
        edges = _edges(part, bins, part.dtype.type(tolerance))
        for label, rows in enumerate(np.split(part, np.cumsum(sizes)[:-1])):
            above[1:-1, label, units] = (rows[:, None] > edges).sum(axis=0, dtype=np.int32)
    return above[:-1] - above[1:]


def _edges(values: NDArray, bins: int, tolerance: np.floating) -> NDArray:
    """(bins - 1) x units: the quantiles, each raised past any cluster of values that it lies in."""
    ordered = values.T.copy()
    ordered.sort(axis=1)
    ranks = np.arange(1, bins) * (len(values) - 1) // bins
    before, edge, after, next_after = (
        ordered.take(ranks + step, axis=1, mode="clip").T for step in (-1, 0, 1, 2)
    )
    # Two values are that close now and then by chance; three hardly ever are.
    is_cluster = np.minimum(after - before, next_after - edge) <= tolerance
    # A raised edge may pass the next one.
    return np.maximum.accumulate(np.ascontiguousarray(edge + tolerance * is_cluster))


def _checked(activations: ArrayLike, labels: ArrayLike) -> tuple[NDArray, NDArray[np.intp]]:
    values, labels = np.asarray(activations), np.asarray(labels)
    if values.dtype.kind not in "biuf" or values.size == 0 or labels.shape != values.shape[:1]:
        raise ValueError(
            "Activations are samples x units of numbers, with one label a sample. These are "
            f"{values.shape} of {values.dtype}, with labels of shape {labels.shape}."
        )
    if np.any(labels != labels):
        raise ValueError("A label is NaN.")
    values = values if values.dtype == np.float32 else values.astype(float, copy=False)
    return values.reshape(len(values), -1), np.unique(labels, return_inverse=True)[1]


def bits(counts: NDArray) -> NDArray[np.float64]:
    """H(class) - H(class | bin), from a `count`."""
    in_bin, sizes = counts.sum(axis=1), counts[..., 0].sum(axis=0)
    n_log_n = _n_log_n(np.arange(sizes.sum() + 1))
    return _gain(sizes, in_bin, n_log_n[counts].sum(axis=(0, 1)) - n_log_n[in_bin].sum(axis=0))


def shuffled_bits(counts: NDArray) -> NDArray[np.float64]:
    in_bin, sizes = counts.sum(axis=1), counts[..., 0].sum(axis=0)
    terms = np.zeros(sizes.sum() + 1)
    for filled in np.flatnonzero(np.bincount(in_bin.ravel())).tolist():
        terms[filled] = _shuffled_term(filled, tuple(sizes.tolist()))
    return _gain(sizes, in_bin, terms[in_bin].sum(axis=0))


@functools.lru_cache(maxsize=2**14)
def _shuffled_term(filled: int, sizes: tuple[int, ...]) -> float:
    """What a bin of `filled` samples adds, when each class's count in it is hypergeometric."""
    drawn = np.arange(filled + 1)
    chances = np.exp(stats.hypergeom.logpmf(drawn[:, None], sum(sizes), sizes, filled))
    return float(_n_log_n(drawn) @ chances.sum(axis=1) - _n_log_n(filled))


def _gain(sizes: NDArray, in_bin: NDArray, terms: NDArray) -> NDArray[np.float64]:
    total = sizes.sum()
    gain = (_n_log_n(total) - _n_log_n(sizes).sum() + terms) / total
    return np.where(in_bin.max(axis=0) == total, 0.0, gain.clip(min=0))  # exact for constant units


def _n_log_n(n: ArrayLike) -> NDArray[np.float64]:
    return special.xlogy(n, n) / np.log(2)
