import numpy as np
import pandas as pd
import pytest

from percept_utils import datasets, experiments
from percept_utils.experiments.contrast import analysis, measure

GRID = measure.Settings()


def response(law):
    cells = pd.MultiIndex.from_product([GRID.contrasts, GRID.frequencies]).to_frame(index=False)
    contrast, frequency = cells[0], cells[1]
    values = law(contrast, frequency)
    columns = {"contrast": contrast, "frequency": frequency, "change": values}
    return pd.DataFrame(columns).assign(layer="prob", kind="prob", absolute_change=values)


def band_pass(frequency):
    """Straight flanks in log-log axes, so that interpolation is exact."""
    return np.minimum(frequency / 7, 7 / frequency) ** 0.5


@pytest.mark.parametrize(
    ("law", "r2", "exponent"),
    [(lambda c, f: f * (6 + np.log(c)), 1, 0), (lambda c, f: c * f, 0.74, 1)],
)
def test_log_linearity_of_known_responses(law, r2, exponent):
    (row,) = analysis.log_linearity(response(law)).itertuples()
    assert (row.r2, row.exponent) == pytest.approx((r2, exponent), abs=0.005)


def test_inversion_recovers_a_known_observer_and_never_extrapolates():
    human = pd.MultiIndex.from_product(
        [[0.02, 0.1, 0.9], [0.25, 1, 2, 5, 10, 25]], names=["standard", "frequency"]
    ).to_frame(index=False)
    human["match"] = human["standard"] * band_pass(5 * 3.5) / band_pass(human["frequency"] * 3.5)
    curves = analysis.grid(response(lambda c, f: (c * band_pass(f)) ** 0.4), "prob")
    assert analysis.image_degrees(curves, human)["minima"] == 3.5
    predicted = analysis.predict_matches(curves, human, 3.5)
    inside = human["frequency"].between(1 / 3.5, 75 / 3.5) & (human["match"] <= 1)
    np.testing.assert_allclose(predicted["contrast"], human["match"].where(inside))
    (score,) = analysis.score_matches(predicted, human, seed=0).itertuples()
    assert (score.points, score.r2) == (inside.sum(), pytest.approx(1))
    lowest = analysis.iso_output(curves).query("curve == 1")
    np.testing.assert_allclose(lowest["contrast"], 1 / 128 / band_pass(lowest["frequency"]))


def test_human_data_have_their_published_shape(data):
    data("contrast_matching"), data("contrast_thresholds")
    matches, modelfest = datasets.contrast_matching(), datasets.modelfest()
    assert (len(matches), len(modelfest)) == (72, 10)
    null = np.corrcoef(np.log(matches["standard"]), np.log(matches["match"]))[0, 1] ** 2
    assert 0.75 < null < 0.91


def made_up(network, law, weights="w"):
    table = response(law)
    table = pd.concat([response(lambda c, f: c * f).assign(layer="conv", kind="conv"), table])
    settings = {"contrasts": GRID.contrasts, "frequencies": GRID.frequencies, "repeats": 9}
    provenance = {"experiment": "contrast", "stimuli": 1, "settings": settings}
    return experiments.Result(
        {"response": table, "log_linearity": analysis.log_linearity(table)},
        provenance | {"network": network, "weights_hash": weights},
    )


def test_verdicts_follow_the_criteria():
    def verdicts(*results):
        return experiments.scorecard(results)["verdict"].tolist()

    good = made_up("good", lambda c, f: np.log(c * band_pass(f) * 500))
    bad = made_up("bad", lambda c, f: c * f)
    scrambles = [made_up("good:scrambled", lambda c, f: c * f, weights) for weights in "abc"]
    assert verdicts(good, *scrambles) == ["replicated"] * 4 + ["not testable"]
    assert verdicts(good, *scrambles[:2])[3] == "not testable"
    assert verdicts(bad)[:3] == ["not replicated"] * 3
    assert verdicts(good, bad)[:3] == ["partly"] * 3
