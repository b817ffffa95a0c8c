"""Correlating and inverting measured curves. Nothing is extrapolated."""

import numpy as np
from numpy.typing import NDArray


def correlation(x: NDArray, y: NDArray) -> NDArray:
    """Pearson's r along the last axis; NaN where either side is constant."""
    x, y = x - x.mean(-1, keepdims=True), y - y.mean(-1, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (x * y).sum(-1) / np.sqrt((x**2).sum(-1) * (y**2).sum(-1))


def safe_log(values: NDArray) -> NDArray:
    return np.log(values.clip(min=np.finfo(float).tiny))


def interpolate(x: float, known_x: NDArray, known_y: NDArray) -> float:
    inside = known_x[0] - 1e-9 <= x <= known_x[-1] + 1e-9
    return float(np.interp(x, known_x, known_y)) if inside else np.nan


def first_crossing(y: float, known_x: NDArray, known_y: NDArray) -> float:
    """The lowest x at which the curve rises through `y`, or NaN."""
    reached = np.flatnonzero(known_y >= y - 1e-9)
    if len(reached) == 0:
        return np.nan
    step = slice(max(reached[0] - 1, 0), reached[0] + 1)
    return interpolate(y, known_y[step], known_x[step])
