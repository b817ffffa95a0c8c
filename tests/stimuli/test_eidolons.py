import numpy as np
import pytest
from scipy import ndimage

from percept_utils import stimuli
from percept_utils.viewing import Viewing


def noise(*shape):
    return np.random.default_rng(1).random(shape)


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear"])
@pytest.mark.parametrize("shape", [(31, 50), (40, 23, 3), (1, 1)])
def test_reach_0_is_the_identity(shape, interpolation):
    image = noise(*shape)
    assert np.array_equal(stimuli.eidolon(image, 0, 3, interpolation=interpolation), image)


@pytest.mark.parametrize("grain", [1, 3, 10])
def test_the_field_has_sd_reach_and_a_gaussian_autocorrelation(grain):
    field = stimuli.displacement_field((900, 1000), reach=2.5, grain=grain, seed=grain)
    np.testing.assert_allclose(field.std(axis=(1, 2)), 2.5, rtol=1e-4)
    assert abs(np.corrcoef(field.reshape(2, -1))[0, 1]) < 0.08
    for lag in (1, grain, 2 * grain, 4 * grain):
        along, down = field[..., lag:] * field[..., :-lag], field[:, lag:] * field[:, :-lag]
        expected = np.exp(-(lag**2) / (4 * grain**2))
        assert [along.mean() / 2.5**2, down.mean() / 2.5**2] == pytest.approx(
            2 * [expected], abs=0.05
        )


def test_opposite_edges_are_unrelated():
    field = stimuli.displacement_field((64, 6000), 1, 4)
    assert abs(np.mean(field[:, 0] * field[:, -1])) < 0.15


@pytest.mark.parametrize(("interpolation", "order"), [("nearest", 0), ("bilinear", 1)])
@pytest.mark.parametrize("reach", [0.4, 4, 60])
def test_pixels_are_read_as_scipy_reads_them(reach, interpolation, order):
    image = noise(37, 52, 3)
    places = np.indices((37, 52)) + stimuli.displacement_field((37, 52), reach, 2, seed=5)
    expected = [ndimage.map_coordinates(c, places, order=order, mode="reflect") for c in image.T.mT]
    found = stimuli.eidolon(image, reach, 2, 5, interpolation)
    np.testing.assert_allclose(found, np.stack(expected, axis=2), atol=1e-4)


def test_the_seed_decides_and_the_input_is_untouched():
    image = noise(30, 30).astype(np.float32)
    first, again, other = (stimuli.eidolon(image, seed=seed) for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert first.dtype == np.float32 and np.array_equal(image, noise(30, 30).astype(np.float32))


@pytest.mark.parametrize(
    "bad", [{"reach": -1}, {"grain": 0}, {"reach": np.nan}, {"seed": -1}, {"interpolation": "x"}]
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        stimuli.eidolon(noise(8, 8), **bad)


def test_the_display_has_the_papers_geometry():
    viewing = Viewing(pixels_per_degree=40)
    weight = 2 * stimuli.aperture(np.ones((301, 301)), viewing) - 1
    assert [weight[150, 150], weight[150, 200], weight[0, 0]] == pytest.approx([1, np.exp(-0.5), 0])
    row = stimuli.beside_fixation(np.ones((301, 301)), viewing)[150, :, 0]
    assert row.argmax() - np.flatnonzero(row == 0).mean() == pytest.approx(6.4 * 40, abs=1)
