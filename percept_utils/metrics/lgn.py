"""Contrast energy and spatial coherence (Groen et al., 2013)."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from percept_utils import images

Plane = NDArray[np.float32]

CHANNELS = ("luminance", "yellow_blue", "red_green")
FROM_RGB = np.array([[0.30, 0.58, 0.11], [0.25, 0.25, -0.5], [0.5, -0.5, 0]], np.float32)
_PARVO_SCALES, _MAGNO_SCALES = (3, 6, 12, 24), (4, 8, 16, 32)
_PARVO_DEGREES, _MAGNO_DEGREES = 1.5, 5.0
_TANGENT_A_PIXEL = 0.00035
_THRESHOLD_SCALES = (1, 2, 4, 8, 16, 32)
_THRESHOLDS = (
    (0.0298873239, 0.00613561269, 0.00159229199, 0.000463650433, 0.000131772218, 3.64672775e-05),
    (0.00189810011, 0.00062742378, 0.000233047347, 6.83552939e-05, 1.74326112e-05, 4.3177597e-06),
    (0.00141080865, 0.000296135435, 8.64881055e-05, 2.37220015e-05, 6.31894821e-06, 1.26552652e-06),
)
_ROUND_OFF = 1e-6  # of a filter's output, as a share of the most that it could be
_BLOCK = 48  # outputs of a filter computed by one matrix product


@dataclass(frozen=True)
class LGNStatistics:
    """Each has three values, for luminance, yellow-blue and red-green."""

    contrast_energy: NDArray[np.float64]
    spatial_coherence: NDArray[np.float64]


def lgn_statistics(image: ArrayLike) -> LGNStatistics:
    """CE, the parvo map's mean within 1.5 deg, and SC, the magno map's mean / SD within 5 deg.

    Those are 75 and 250 px from the centre at any image size, so scale photographs first, as in
    `images.load(path, size=350)`. A channel without contrast has CE and SC 0.
    """
    energy, coherence = [], []
    for channel, plane in enumerate(_planes(image)):
        parvo = _within(plane, channel, _PARVO_SCALES, _PARVO_DEGREES)
        magno = _within(plane, channel, _MAGNO_SCALES, _MAGNO_DEGREES)
        energy.append(parvo.mean())
        spread = magno.std()
        coherence.append(magno.mean() / spread if spread > 0 else 0.0)
    return LGNStatistics(np.array(energy), np.array(coherence))


def lgn_maps(image: ArrayLike) -> tuple[Plane, Plane]:
    """The parvo and magno maps of local contrast, each 3 x H x W."""
    planes = list(_planes(image))
    whole = range(planes[0].shape[0]), range(planes[0].shape[1])
    parvo, magno = (
        np.stack([_contrast_map(plane, c, scales, *whole) for c, plane in enumerate(planes)])
        for scales in (_PARVO_SCALES, _MAGNO_SCALES)
    )
    return parvo, magno


def _planes(image: ArrayLike) -> Iterator[Plane]:
    rgb = images.colour(images.check(image)).astype(np.float32)
    return (rgb @ weights for weights in FROM_RGB)


def _within(plane: Plane, channel: int, scales: tuple[int, ...], degrees: float) -> NDArray:
    """The map's values in a central disc. Only the square around it is computed."""
    radius = np.tan(np.radians(degrees)) / _TANGENT_A_PIXEL
    centres = [(side - 1) // 2 for side in plane.shape]
    rows, columns = (
        range(max(centre - int(radius), 0), min(centre + int(radius) + 1, side))
        for centre, side in zip(centres, plane.shape, strict=True)
    )
    squares = (np.array(rows)[:, None] - centres[0]) ** 2 + (np.array(columns) - centres[1]) ** 2
    return _contrast_map(plane, channel, scales, rows, columns)[squares < radius**2].astype(float)


def _contrast_map(
    plane: Plane, channel: int, scales: tuple[int, ...], rows: range, columns: range
) -> Plane:
    """Each pixel's response at the smallest scale at which it is above threshold."""
    chosen, extent = np.zeros((len(rows), len(columns)), np.float32), np.abs(plane).max()
    for scale in reversed(scales):
        down = _filter(plane, "curvature", scale, 0, range(plane.shape[0]))
        across = _filter(plane, "curvature", scale, 1, range(plane.shape[1]))
        power = np.add(np.square(down, out=down), np.square(across, out=across), out=down)
        # Even round-off has no variation, so a flat region would get the largest response of all.
        power *= power > (_ROUND_OFF * extent / scale**2) ** 2
        output = np.sqrt(power, out=across)
        mean, mean_power = (
            _filter(_filter(values, "average", scale, 0, rows), "average", scale, 1, columns)
            for values in (output, power)
        )
        largest, inside = output.max(), output[rows.start : rows.stop, columns.start : columns.stop]
        with np.errstate(invalid="ignore", divide="ignore"):
            variation = np.sqrt(np.maximum(mean_power - mean * mean, 0)) / mean
            response = inside * largest / (inside + largest * variation)
        response -= np.float32(np.interp(scale, _THRESHOLD_SCALES, _THRESHOLDS[channel]))
        np.copyto(chosen, response, where=response > 1e-7)  # false for the NaN of 0 / 0
    return chosen


def _filter(plane: Plane, kernel: str, scale: int, axis: int, wanted: range) -> Plane:
    """Correlate along one axis, as products with blocks of a banded matrix: BLAS is fast."""
    shape = (len(wanted), plane.shape[1]) if axis == 0 else (plane.shape[0], len(wanted))
    result = np.empty(shape, np.float32)
    for outputs, inputs, block in _blocks(kernel, scale, plane.shape[axis], wanted):
        if axis == 0:
            np.matmul(block, plane[inputs], out=result[outputs])
        else:
            np.matmul(plane[:, inputs], block.T, out=result[:, outputs])
    return result


@functools.lru_cache(maxsize=64)
def _blocks(kernel: str, scale: int, size: int, wanted: range) -> list[tuple[slice, slice, Plane]]:
    offsets, taps = (_curvature if kernel == "curvature" else _average)(scale)
    blocks = []
    for start in range(0, len(wanted), _BLOCK):
        outputs = slice(start, start + _BLOCK)
        sources = (np.array(wanted[outputs])[:, None] + offsets).clip(0, size - 1)  # replicate
        first, last = sources.min(), sources.max()
        block = np.zeros((len(sources), last - first + 1))
        np.add.at(block, (np.arange(len(sources))[:, None], sources - first), taps)
        blocks.append((outputs, slice(first, last + 1), block.astype(np.float32)))
    return blocks


def _curvature(scale: int) -> tuple[NDArray, NDArray]:
    x = np.arange(-3 * scale, 3 * scale + 1)
    taps = (x**2 / scale**4 - 1 / scale**2) * np.exp(-(x**2) / (2 * scale**2))
    taps -= taps.mean()
    return x, taps / (np.sum(x**2 * taps) / 2)


def _average(scale: int) -> tuple[NDArray, NDArray]:
    x = np.arange(3 * scale) - (3 * scale - 1) // 2
    taps = np.exp(-((x - x.mean()) ** 2) / (2 * scale**2))
    return x, taps / taps.sum()
