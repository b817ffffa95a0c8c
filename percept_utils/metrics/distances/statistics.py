"""The metrics of Mahncke et al.'s Table 1 that need only NumPy."""

from typing import Any

import numpy as np
from scipy import fft

from percept_utils import images
from percept_utils.images import Image
from percept_utils.metrics.distances.catalogue import Measure
from percept_utils.metrics.distances.features import changes, mirrored
from percept_utils.metrics.lgn import FROM_RGB, lgn_statistics

_FAINTEST_AMPLITUDE = 1e-6  # keeps the logarithm of an empty ring finite


def pixels(reference: Image, *_: Any) -> Measure:
    return lambda image: {"mse": float(np.mean(np.square(image - reference), dtype=float))}


def colour(reference: Image, *_: Any) -> Measure:
    def means(image: Image) -> dict[str, float]:
        _, yellow_blue, red_green = FROM_RGB @ images.colour(image).mean((0, 1), dtype=float)
        return {"yellow_blue": yellow_blue, "red_green": red_green}

    return changes(means, reference)


def fourier(reference: Image, *_: Any) -> Measure:
    """The amplitude spectrum of luma, and a line through its rings' means on log-log axes."""
    shape = mirrored(reference, 8).shape[:2]
    radius = np.hypot(fft.fftfreq(shape[0])[:, None], fft.fftfreq(shape[1]))
    ring = np.rint(radius * min(shape)).astype(int).ravel()
    rings, sizes = np.arange(1, min(shape) // 2), np.bincount(ring)

    def features(image: Image) -> dict[str, Any]:
        amplitude = np.abs(fft.fft2(images.grey(mirrored(image, 8)), norm="ortho"))
        means = np.bincount(ring, amplitude.ravel())[rings] / sizes[rings]
        slope, intercept = np.polyfit(np.log(rings), np.log(means + _FAINTEST_AMPLITUDE), 1)
        spectrum = amplitude.astype(float) / amplitude.size  # so that its norm is a mean
        return {"spectrum": spectrum, "fourier_intercept": intercept, "fourier_slope": slope}

    return changes(features, reference, order=1)


def contrast(reference: Image, *_: Any) -> Measure:
    def features(image: Image) -> dict[str, Any]:
        found = lgn_statistics(image)
        energy, coherence = found.contrast_energy, found.spatial_coherence
        return {
            "lgn": np.concatenate([energy, coherence]),
            "contrast_energy": energy[0],
            "spatial_coherence": coherence[0],
        }

    return changes(features, reference)
