"""What a researcher would write instead: oracles for the tests, and rivals for the benchmarks."""

import numpy as np
from scipy import ndimage

from percept_utils.metrics import lgn


def eidolon(image, reach, grain, seed):
    noise = np.random.default_rng(seed).standard_normal((2, *image.shape[:2]))
    fields = [ndimage.gaussian_filter(plane, grain) for plane in noise]
    places = np.indices(image.shape[:2]) + [reach * (f - f.mean()) / f.std() for f in fields]
    channels = np.moveaxis(image, 2, 0)
    return np.stack(
        [ndimage.map_coordinates(c, places, order=0, mode="reflect") for c in channels], 2
    )


def contrast_map(plane, scales, thresholds):
    chosen = np.zeros_like(plane)
    for s in scales:
        x = np.arange(-3 * s, 3 * s + 1)
        kernel = (x**2 / s**4 - 1 / s**2) * np.exp(-(x**2) / (2 * s**2))
        kernel -= kernel.mean()
        kernel /= np.sum(x**2 * kernel) / 2
        output = np.hypot(*(ndimage.correlate1d(plane, kernel, a, mode="nearest") for a in (0, 1)))
        window = np.exp(-((np.arange(3 * s) - (3 * s - 1) / 2) ** 2) / (2 * s**2))
        moments = np.stack([output, output**2])
        for axis in (1, 2):
            options = {"mode": "nearest", "origin": 3 * s % 2 - 1}
            moments = ndimage.correlate1d(moments, window / window.sum(), axis, **options)
        with np.errstate(invalid="ignore", divide="ignore"):
            variation = np.sqrt(np.maximum(moments[1] - moments[0] ** 2, 0)) / moments[0]
            response = output * output.max() / (output + output.max() * variation)
        response -= np.interp(s, [1, 2, 4, 8, 16, 32], thresholds)
        chosen = np.where((chosen == 0) & (response > 1e-7), response, chosen)
    return chosen


def lgn_statistics(image):
    mixes = [[0.30, 0.58, 0.11], [0.25, 0.25, -0.5], [0.5, -0.5, 0]]
    rows, columns = (np.arange(side) - (side - 1) // 2 for side in image.shape[:2])
    degrees = np.degrees(np.arctan(0.00035 * np.hypot(rows[:, None], columns)))
    energy, coherence = [], []
    for mix, thresholds in zip(mixes, lgn._THRESHOLDS, strict=True):
        energy.append(contrast_map(image @ mix, (3, 6, 12, 24), thresholds)[degrees < 1.5].mean())
        magno = contrast_map(image @ mix, (4, 8, 16, 32), thresholds)[degrees < 5]
        coherence.append(magno.mean() / magno.std())
    return energy, coherence
