import numpy as np
import pytest

from percept_utils import metrics, networks, stimuli

GREY = stimuli.grating(0, 0)


def test_pixels_follow_the_closed_forms(load_network):
    contrast, count = 0.4, 200
    gratings = stimuli.random_gratings(contrast, 28, count)
    (row,) = metrics.mean_change(load_network("pixels"), GREY, gratings).itertuples()
    assert row.absolute_change == pytest.approx(contrast / np.pi, rel=1e-3)
    floor = contrast / (2 * np.sqrt(np.pi * count))
    assert row.change == pytest.approx(floor, rel=0.1)
    assert row.noise_floor == pytest.approx(floor, rel=0.1)


@pytest.mark.parametrize("batch_size", [1, 3, 8])
def test_streaming_equals_the_equation_at_any_batch_size(batch_size):
    network, gratings = networks.load("resnet18"), stimuli.random_gratings(0.2, 7, count=5)
    at_grey, at_gratings = network.activations([GREY]), network.activations(gratings)
    network.batch_size = batch_size
    meter = metrics.ChangeMeter(network, GREY)
    meter(stimuli.random_gratings(1, 1, count=2))  # must leave no trace
    for row in meter(gratings).itertuples():
        difference = at_gratings[row.layer].astype(float) - at_grey[row.layer]
        assert row.change == pytest.approx(abs(difference.mean(0)).mean(), rel=1e-4)
        assert row.absolute_change == pytest.approx(abs(difference).mean(), rel=1e-4)


def test_standard_errors_match_the_spread_over_seeds(load_network):
    rows = [
        metrics.mean_change(
            load_network("pixels"),
            np.zeros((8, 8)),
            np.random.default_rng(seed).random((40, 1, 1)) * np.ones((8, 8)),
        ).iloc[0]
        for seed in range(60)
    ]
    truth = np.sqrt(1 / 12 / 40)
    assert np.mean([row.change_se for row in rows]) == pytest.approx(truth, rel=0.12)
    assert np.mean([row.absolute_change_se for row in rows]) == pytest.approx(truth, rel=0.05)


def test_a_reference_of_another_size_is_refused(load_network):
    with pytest.raises(ValueError, match="reference is"):
        metrics.mean_change(load_network("pixels"), GREY, [GREY[:100]])
