import numpy as np
import pytest

from percept_utils import images, metrics, stimuli
from percept_utils.datasets.letters import VIEWING
from percept_utils.metrics.distances import crowded
from percept_utils.viewing import Viewing


def bars(contrast, phase=0):
    """Vertical, at the band's frequency, with a whole number of cycles in 10 deg."""
    degrees = (np.arange(415) + 0.5) / 41.5
    return np.tile(0.5 + contrast / 2 * np.cos(2 * np.pi * 4 * degrees + phase), (83, 1))


def distance(reference, distorted, viewing=VIEWING):
    return metrics.distance("crowded_contrast", reference, distorted, viewing)


@pytest.mark.parametrize("pedestal", [0, 0.05, 0.4])
def test_the_closed_form_for_a_grating_on_a_pedestal(pedestal):
    # A filter passes half the contrast. Those at 45 degrees are two SDs off, and there are two.
    gain = (1 + 2 * np.exp(-4)) / 4
    expected = np.sqrt(20 * gain * 0.1**2 / (gain * pedestal**2 + 1e-4) ** crowded.EXPONENT)
    assert distance(bars(pedestal), bars(pedestal + 0.1)) == pytest.approx(expected, rel=0.01)


def test_it_ignores_phase():
    band = crowded.Band(bars(0.4), VIEWING)
    assert band.change(bars(0.4, phase=1))[:, 50:-50].max() < 1e-3 * band.change(bars(0)).mean()


def test_it_follows_degrees_and_not_pixels():
    reference = 1 - stimuli.crowding(64, 0, spacing=1.25)[0][0]
    pair = reference, stimuli.eidolon(reference, 2, 3)
    doubled = [images.square(image, 448) for image in pair]
    closer = Viewing(83, VIEWING.eccentricity, gamma=1)
    assert distance(*doubled, closer) == pytest.approx(distance(*pair), rel=0.05)
