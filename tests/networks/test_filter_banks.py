import itertools

import numpy as np
import pytest
import torch
from plenoptic.process import SteerablePyramidFreq
from scipy import ndimage

IMAGE = np.random.default_rng(0).random((64, 80), np.float32)


@pytest.mark.parametrize("sigma", [1, 4])
def test_gabor_bank_equals_direct_filtering(load_network, sigma):
    (found,) = load_network("gabor").activations([IMAGE])[f"sigma{sigma}"]
    y, x = np.mgrid[-3 * sigma : 3 * sigma + 1, -3 * sigma : 3 * sigma + 1]
    envelope = np.exp(-(x**2 + y**2) / (2 * sigma**2))
    filters = itertools.product([0, np.pi / 2], np.arange(6) * np.pi / 3, [sigma, 2 * sigma])
    for channel, (phase, angle, wavelength) in zip(found, filters, strict=True):
        carrier = np.cos(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength + phase)
        expected = ndimage.correlate(IMAGE, envelope * carrier / envelope.sum(), mode="nearest")
        np.testing.assert_allclose(channel, expected, atol=2e-6)


def test_a_pixel_leaves_gabor_units_out_of_its_reach_exactly_alone(load_network):
    changed = IMAGE.copy()
    changed[5, 5] = 0
    before, after = load_network("gabor").activations([IMAGE, changed])["sigma2"]
    assert (before[:, :12, :12] != after[:, :12, :12]).any()
    np.testing.assert_array_equal(before[:, 12:], after[:, 12:])


def test_pyramid_equals_plenoptics(load_network):
    found = load_network("steerable_pyramid").activations([IMAGE])
    bands = SteerablePyramidFreq(IMAGE.shape, height=4)(torch.from_numpy(IMAGE)[None, None])
    for ours, theirs in zip(found.values(), bands.values(), strict=True):
        np.testing.assert_allclose(ours.ravel(), theirs.ravel(), atol=1e-4)
