import numpy as np
import pytest
from skimage import data

from percept_utils import metrics
from tests import plain


@pytest.mark.parametrize(
    ("name", "energy", "coherence"),
    [
        ("astronaut", [0.00576, 0.00077, 0.00072], [0.9406, 0.8401, 0.7802]),
        ("coffee", [0.00350, 0.00106, 0.00138], [0.7535, 0.8498, 0.8955]),
    ],
)
def test_check_values_of_an_independent_implementation(name, energy, coherence):
    found = metrics.lgn_statistics(getattr(data, name)()[:350, :350] / 255)
    np.testing.assert_allclose(found.contrast_energy, energy, rtol=0.01)
    np.testing.assert_allclose(found.spatial_coherence, coherence, rtol=0.01)


@pytest.mark.parametrize("shape", [(61, 90), (120, 560)])
def test_other_shapes_agree_with_scipy(shape):
    image = data.coffee()[100 : 100 + shape[0], : shape[1]] / 255
    found = metrics.lgn_statistics(image)
    expected = plain.lgn_statistics(image)
    np.testing.assert_allclose(
        [found.contrast_energy, found.spatial_coherence], expected, rtol=2e-3
    )


@pytest.mark.parametrize("level", [0.0, 0.37, 1.0])
@pytest.mark.parametrize("shape", [(1, 1), (90, 70, 3)])
def test_a_flat_image_has_no_contrast(shape, level):
    found = metrics.lgn_statistics(np.full(shape, level))
    assert [*found.contrast_energy, *found.spatial_coherence] == 6 * [0]


def test_a_grey_image_has_no_colour_contrast():
    found = metrics.lgn_statistics(data.camera()[:200, :200] / 255)
    assert found.contrast_energy[0] > 0
    assert [*found.contrast_energy[1:], *found.spatial_coherence[1:]] == 4 * [0]


@pytest.mark.parametrize("level", [0.2, 0.5, 0.83, 1.0])
def test_round_off_on_a_flat_background_is_no_contrast(level):
    image = np.full((200, 350, 3), level * np.array([1, 0.9, 0.6]))
    image[:, :60] = data.astronaut()[:200, 200:260] / 255
    for maps in metrics.lgn_maps(image):
        assert maps[..., :60].any() and not maps[..., 60 + 3 * 32 :].any()
