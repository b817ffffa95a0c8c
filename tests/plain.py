"""What a researcher would write instead: oracles for the tests, and rivals for the benchmarks."""

import numpy as np
from scipy import ndimage
from scipy.spatial import distance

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


def fourier(image):
    amplitude = np.abs(np.fft.fft2(image @ [0.299, 0.587, 0.114], norm="ortho"))
    side = min(amplitude.shape)
    radius = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, amplitude.shape), indexing="ij"))
    rings = np.arange(1, side // 2)
    means = ndimage.mean(amplitude, np.rint(radius * side), rings)
    return amplitude, *np.polyfit(np.log(rings), np.log(means), 1)


class Table1:
    """Mahncke et al.'s metrics for one pair, with the libraries' models built beforehand."""

    def __init__(self, height, width):
        import plenoptic
        import pyfvvdp

        self.margins = [(0, -height % 16), (0, -width % 16)]
        shape = (height + -height % 16, width + -width % 16)
        self.texture = plenoptic.models.PortillaSimoncelli(shape, spatial_corr_width=9)
        metres_a_pixel = 1.3 * np.radians(7.5 / 350)
        inches = np.hypot(height, width) * metres_a_pixel / 0.0254
        self.gaze = (
            np.array([width - 1 - 2.6 * np.tan(np.radians(6.4)) / metres_a_pixel, height - 1]) / 2
        )
        self.vdp = pyfvvdp.fvvdp(
            display_geometry=pyfvvdp.fvvdp_display_geometry(
                (width, height), 1.3, diagonal_size_inches=inches
            ),
            display_photometry=pyfvvdp.fvvdp_display_photo_eotf(200, EOTF="gamma"),
            foveated=True,
        )

    def features(self, image):
        import torch

        red, green, blue = image.mean((0, 1))
        amplitude, slope, intercept = fourier(image)
        energy, coherence = lgn_statistics(image)
        luma = np.pad(image @ [0.299, 0.587, 0.114], self.margins, "symmetric")
        return {
            "red_green": (red - green) / 2,
            "yellow_blue": (red + green) / 4 - blue / 2,
            "spectrum": amplitude.ravel() / amplitude.size,
            "fourier_intercept": intercept,
            "fourier_slope": slope,
            "lgn": np.array([*energy, *coherence]),
            "contrast_energy": energy[0],
            "spatial_coherence": coherence[0],
            "ps_euclidean": self.texture(torch.tensor(luma).float()[None, None]).numpy().ravel(),
        }

    def __call__(self, reference, distorted):
        before, after = self.features(reference), self.features(distorted)
        pair = distorted.astype(np.float32), reference.astype(np.float32)
        found = {
            "mse": np.mean((reference - distorted) ** 2),
            "ps_cosine": distance.cosine(
                *(f["ps_euclidean"].astype(float) for f in (before, after))
            ),
            "fovvideovdp": 10 - float(self.vdp.predict(*pair, "HWC", fixation_point=self.gaze)[0]),
        }
        for name in before:
            order = 1 if name == "spectrum" else 2
            found[name] = np.linalg.norm(np.ravel(before[name] - after[name]), order)
            found[f"{name}_normalised"] = found[name] / np.linalg.norm(
                np.ravel(before[name]), order
            )
        return found
