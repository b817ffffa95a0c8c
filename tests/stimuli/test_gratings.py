import numpy as np
import pytest

from percept_utils import stimuli


@pytest.mark.parametrize("seed", range(5))
def test_a_grating_is_the_stated_sine(seed):
    contrast, frequency, angle, phase = np.random.default_rng(seed).random(4) * [1, 75, 3, 6]
    y, x = np.mgrid[:224, :224] / 224
    wave = np.sin(2 * np.pi * frequency * (x * np.cos(angle) + y * np.sin(angle)) + phase)
    found = stimuli.grating(contrast, frequency, angle, phase)
    np.testing.assert_allclose(found, 0.5 * (1 + contrast * wave), atol=1e-6)


def test_a_longer_series_starts_with_the_shorter_one():
    short, long = (list(stimuli.random_gratings(1, 7, count, seed=3)) for count in (2, 5))
    np.testing.assert_array_equal(short, long[:2])
    assert not np.array_equal(short[0], stimuli.random_gratings(1, 7, 1, seed=4)[0])


@pytest.mark.parametrize(("contrast", "frequency"), [(1.5, 7), (-1, 7), (1, 113), (np.nan, 7)])
def test_gratings_that_would_clip_or_alias_are_refused(contrast, frequency):
    with pytest.raises(ValueError, match="must be a number from"):
        stimuli.grating(contrast, frequency)
