import numpy as np
import pytest

from percept_utils.datasets import masking
from percept_utils.psychometrics.scaling import difference_scale


def test_a_planted_scale_is_recovered():
    random, truth = np.random.default_rng(0), np.sqrt(np.arange(6))
    levels = random.integers(1, 7, (20_000, 4))
    a, b, c, d = truth[levels.T - 1]
    second = abs(d - c) - abs(b - a) + random.standard_normal(len(levels)) > 0
    assert difference_scale(levels, second, 6) == pytest.approx(truth, abs=0.08)


def test_scales_agree_with_raids_published_ones(data):
    data("raid")
    ours = [
        difference_scale(trials[list("abcd")].to_numpy(), trials["second"].to_numpy(), 10)
        for _, trials in masking.raid_trials().groupby("image")
    ]
    published = masking.raid_responses().sort_values(["image", "level"])["response"]
    assert np.corrcoef(np.ravel(ours), published)[0, 1] > 0.98
