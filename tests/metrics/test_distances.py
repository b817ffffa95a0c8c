import numpy as np
import pytest
import timm
import torch
from skimage.metrics import structural_similarity
from torchmetrics.functional import image as library

from percept_utils import datasets, images, metrics, stimuli
from percept_utils.metrics.distances import catalogue, deep, pyramids
from percept_utils.viewing import Viewing
from tests import plain

REFERENCE = datasets.sample_image("chelsea", 190)[:181].astype(float)
DISTORTED = stimuli.eidolon(REFERENCE, 3, 3)


def batch(image):
    return torch.tensor(image).float().permute(2, 0, 1)[None]


def test_table_1_equals_plain_implementations_and_direct_calls():
    (found,) = metrics.distance_table(catalogue.TABLE_1, REFERENCE, [DISTORTED]).to_dict("records")
    assert found == pytest.approx(plain.Table1(181, 190)(REFERENCE, DISTORTED), rel=0.01)


def test_the_fourier_slope_is_that_of_the_noise():
    from percept_utils.stimuli.noise import random_phase_noise

    pink, brown = (0.5 + 0.1 * random_phase_noise(lambda f, _, n=n: f**-n, 256) for n in (1, 2))
    assert metrics.distance("fourier_slope", pink, brown) == pytest.approx(1, abs=0.03)


def test_ssim_equals_scikit_images_and_ms_ssim_torchmetrics():
    options = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 2}
    expected = structural_similarity(REFERENCE, DISTORTED, data_range=1, **options)
    assert metrics.distance("ssim", REFERENCE, DISTORTED) == pytest.approx(1 - expected, abs=0.02)
    pair = batch(DISTORTED), batch(REFERENCE)
    expected = library.multiscale_structural_similarity_index_measure(*pair, data_range=1.0)
    assert metrics.distance("ms_ssim", REFERENCE, DISTORTED) == pytest.approx(1 - expected.item())


def test_the_deep_metrics_equal_torchmetrics_and_plain_activations(monkeypatch, load_network):
    vgg = timm.create_model("vgg16.tv_in1k", pretrained=True)
    monkeypatch.setattr("torchvision.models.vgg16", lambda **_: vgg)
    monkeypatch.setattr(library.dists, "vgg16", lambda **_: vgg)
    pair = REFERENCE[:70, :95], DISTORTED[:70, :95]
    layers = load_network("vgg16").activations(pair).values()
    lpips = library.learned_perceptual_image_patch_similarity(
        *map(batch, pair), "vgg", normalize=True
    )
    expected = {
        "lpips": lpips.item(),
        "dists": library.deep_image_structure_and_texture_similarity(*map(batch, pair)).item(),
        "dekel_l1": np.mean([abs(after - before).mean() for before, after in layers]),
    }
    (found,) = metrics.distance_table(expected, pair[0], pair[1:]).to_dict("records")
    assert found == pytest.approx(expected, rel=1e-3)
    assert metrics.distance("lpips", *pair) == pytest.approx(found["lpips"])


def test_pooling_windows_grow_in_proportion_to_eccentricity():
    windows, shares = pyramids.pooling_windows((200, 300), Viewing(10, 16))
    down, across = np.mgrid[-99.5:100, -149.5:150] / 10
    whole = shares > 0.95 * shares.max()
    eccentricity = windows[whole] @ np.hypot(down, across + 16).ravel()
    area = 1 / windows[whole].max(axis=1).toarray().ravel() / 100  # its integral, at a peak of 1
    assert np.ptp(eccentricity) > 10
    assert area / eccentricity**2 == pytest.approx(0.5 * 0.25, rel=0.15)
    flat = np.full((64, 64), 0.5)  # only the luma, one of 17 features, changes
    assert metrics.distance("pooled_pyramid", flat, flat + 0.1) == pytest.approx(
        0.1 / 17**0.5, 1e-3
    )


@pytest.mark.parametrize("name", ["fovvideovdp", "pooled_pyramid"])
def test_a_distortion_counts_for_less_farther_out(name):
    near, far = (
        metrics.distance(name, REFERENCE, DISTORTED, Viewing(eccentricity=e)) for e in (3, 20)
    )
    assert far < 0.8 * near


@pytest.mark.parametrize("shape", [(1, 1), (9, 40, 3), (67, 35)])
def test_every_metric_takes_any_size_and_is_0_only_for_equal_images(shape):
    first, second = np.random.default_rng(0).random((2, *shape))
    others = [first, second, np.zeros(shape), np.full(shape, 0.5)]
    table = metrics.distance_table(metrics.names(), first, others)
    assert np.isfinite(table).all(axis=None) and (table >= 0).all(axis=None)
    assert not table.iloc[0].any()
    blind = "red|yellow" + "|fourier|lgn|energy|spatial|vdp|crowded" * (
        shape == (1, 1)
    )  # no contrast
    assert table.loc[1, ~table.columns.str.contains(blind)].all()
    assert np.isfinite(metrics.distance_table(metrics.names(), others[2], [first])).all(axis=None)


def test_grey_images_equal_their_colour_copies():
    pair = [images.grey(image)[:80, :80] for image in (REFERENCE, DISTORTED)]
    grey, colour = (
        metrics.distance_table(metrics.names(), first, [second])
        for first, second in (pair, map(images.colour, pair))
    )
    np.testing.assert_allclose(grey, colour, rtol=1e-3, atol=1e-7)


def test_a_users_function_works_as_a_name_does():
    def largest(reference, distorted):
        reference -= distorted
        return abs(reference).max()

    table = metrics.distance_table([largest, "mse"], REFERENCE, [DISTORTED, REFERENCE])
    assert table["largest"].tolist() == [abs(REFERENCE - DISTORTED).max(), 0]
    with pytest.raises(ValueError, match="one finite number"):
        metrics.distance(np.subtract, REFERENCE, DISTORTED)
    with pytest.raises(ValueError, match="Two metrics"):
        metrics.distance_table([lambda a, b: 0, lambda a, b: 1], REFERENCE, [DISTORTED])


@pytest.mark.parametrize(
    ("name", "distorted", "message"),
    [
        ("mse", DISTORTED[1:], "differ in shape"),
        ("mse", DISTORTED * np.nan, "NaN"),
        ("mse", DISTORTED * 255, "by 255"),
        ("psnr", DISTORTED, "Valid names: mse, "),
        ("lpips", DISTORTED, "Scale the images down"),
    ],
)
def test_bad_input_is_refused(name, distorted, message, monkeypatch):
    monkeypatch.setattr(deep, "MAX_PIXELS", 1000)
    with pytest.raises(ValueError, match=message):
        metrics.distance(name, REFERENCE, distorted)
