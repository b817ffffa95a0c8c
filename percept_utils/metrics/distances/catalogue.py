"""From a metric's name to its value for pairs of images."""

import importlib
import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from percept_utils import checks, images
from percept_utils.images import Image
from percept_utils.viewing import Viewing

if TYPE_CHECKING:  # they are imported on use; this makes them part of an experiment's cache key
    from percept_utils.metrics.distances import (  # noqa: F401
        crowded,
        deep,
        pyramids,
        quality,
        statistics,
    )

Metric = str | Callable[[Image, Image], float]
#: A *family* is a function of a reference, a viewing and the names wanted. It does the reference's
#: share of the work, and returns this: from a distorted image to (at least) those metrics.
Measure = Callable[[Image], dict[str, float]]

NORMALISED = "_normalised"
FITTED = "crowded_contrast"  # the one metric whose parameters were fitted in this book


def _both(*names: str) -> list[str]:
    return [name + suffix for name in names for suffix in ("", NORMALISED)]


COLOUR = _both("red_green", "yellow_blue")
_TABLE_1 = {
    "statistics.pixels": ["mse"],
    "statistics.colour": COLOUR,
    "statistics.fourier": _both("spectrum", "fourier_intercept", "fourier_slope"),
    "statistics.contrast": _both("lgn", "contrast_energy", "spatial_coherence"),
    "pyramids.texture": [*_both("ps_euclidean"), "ps_cosine"],
    "quality.fovvideovdp": ["fovvideovdp"],
}
_FAMILIES = _TABLE_1 | {
    "quality.similarity": ["ssim", "ms_ssim"],
    "deep.activations": ["dekel_l1", "lpips"],
    "deep.dists": ["dists"],
    "pyramids.peripheral": ["pooled_pyramid"],
    "crowded.crowded_contrast": [FITTED],
}
#: The metrics of Mahncke et al.'s Table 1.
TABLE_1 = [name for members in _TABLE_1.values() for name in members]


def names() -> list[str]:
    """The metrics that `distance` knows."""
    return [name for members in _FAMILIES.values() for name in members]


def distance(
    metric: Metric, reference: ArrayLike, distorted: ArrayLike, viewing: Viewing | None = None
) -> float:
    """How different two images are: 0 if they are equal, and never negative.

    `metric` is one of `names()`, or your own function of the two images.
    """
    return float(distance_table([metric], reference, [distorted], viewing).iloc[0, 0])


def distance_table(
    metrics: Metric | Iterable[Metric],
    reference: ArrayLike,
    distorted: Iterable[ArrayLike],
    viewing: Viewing | None = None,
) -> pd.DataFrame:
    """A row for each distorted image, and a column for each metric, by its name.

    The reference's features are computed once, and metrics that share features share that work.
    """
    chosen = by_name(metrics)
    original = _checked(reference)
    built_in = [name for name, metric in chosen.items() if isinstance(metric, str)]
    measures = [
        _family(path)(original, viewing or Viewing(), wanted)
        for path, members in _FAMILIES.items()
        if (wanted := [name for name in members if name in built_in])
    ]
    rows = []
    for image in map(_checked, distorted):
        if image.shape != original.shape:
            raise ValueError(f"The images differ in shape: {original.shape} and {image.shape}.")
        row = dict.fromkeys(built_in, 0.0)
        for measure in [] if np.array_equal(image, original) else measures:
            row |= {name: max(value, 0) for name, value in measure(image).items()}
        for name, metric in chosen.items():
            if callable(metric):  # with copies, since it may change them
                row[name] = _number(name, metric(original.copy(), image.copy()))
        rows.append(row)
    return pd.DataFrame(rows, columns=list(chosen), dtype=float)


def by_name(metrics: Metric | Iterable[Metric]) -> dict[str, Metric]:
    chosen: dict[str, Metric] = {}
    for metric in [metrics] if isinstance(metrics, str) or callable(metrics) else metrics:
        if not callable(metric):
            checks.one_of("metric", metric, names())
        name = metric if isinstance(metric, str) else getattr(metric, "__name__", repr(metric))
        if chosen.setdefault(name, metric) != metric:
            raise ValueError(f"Two metrics are called {name!r}. Give each function its own name.")
    return chosen


def _family(path: str) -> Callable[[Image, Viewing, list[str]], Measure]:
    module, name = path.split(".")  # imported late, since most of them load torch
    return getattr(importlib.import_module(f"{__package__}.{module}"), name)


def _checked(image: ArrayLike) -> Image:
    return images.check(image).clip(0, 1)


def _number(name: str, value: Any) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError):
        pass
    raise ValueError(f"The metric {name} must return one finite number, not {value!r:.60}.")
