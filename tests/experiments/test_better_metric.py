import numpy as np
import pandas as pd
import pytest

from percept_utils import experiments, metrics
from percept_utils.datasets import letters
from percept_utils.experiments.better_metric.analysis import Answers
from percept_utils.experiments.better_metric.split import is_held_out
from percept_utils.metrics.distances import crowded


@pytest.fixture
def trials(data):
    data("letter_distortion")
    return letters.letter_trials()


def test_a_third_of_each_cells_pairs_is_held_out(trials):
    assert (len(trials), trials["image"].nunique()) == (20_160 - 6, 960)
    counts = trials[is_held_out(trials)].groupby(letters.CELL)["image"].nunique()
    assert counts.sum() == 320 and set(counts) == {26, 27}


def test_the_constant_and_the_oracle_score_as_in_an_independent_fit(trials):
    names = pd.Index(trials["image"].unique())
    answers = Answers(names)
    every = np.ones(len(answers.rows), bool)
    predictions = answers.predict(pd.Series(1.0, names), every), answers.oracle(every)
    scores = [answers.scores(predicted).sum() for predicted in predictions]
    assert scores == pytest.approx([-13_516, -10_288], abs=12)


def test_answers_to_held_out_pairs_change_no_fit(trials, monkeypatch):
    before = experiments.run("better_metric", "smoke").tables
    flipped = trials.assign(correct=trials["correct"] ^ is_held_out(trials))
    monkeypatch.setattr(letters, "letter_trials", lambda: flipped)
    after = experiments.run("better_metric", "smoke").tables
    pd.testing.assert_frame_equal(before["surface"], after["surface"])
    for table, columns in [("curves", ["crowded_contrast"]), ("frequencies", ["band", "exponent"])]:
        pd.testing.assert_frame_equal(before[table][columns], after[table][columns])
    assert before["models"]["held_out"].max() > after["models"]["held_out"].max()


def test_the_shipped_metric_is_the_recorded_fit(trials):
    (recorded,) = experiments.recorded("better_metric")
    best = recorded.tables["surface"].iloc[0]
    assert (best["frequency"], best["exponent"]) == (crowded.FREQUENCY, crowded.EXPONENT)
    values, files = recorded.tables["values"].set_index("image"), letters.letter_files()
    for name, value in values["crowded_contrast"][::97].items():
        pair = map(letters.target_of, files[name])
        found = metrics.distance("crowded_contrast", *pair, letters.VIEWING)
        assert found == pytest.approx(value, rel=1e-3)
    answers = Answers(values.index)
    scores = answers.scores(answers.predict(values["crowded_contrast"], ~answers.held_out))
    held_out = recorded.tables["models"].set_index("model").loc["crowded_contrast", "held_out"]
    assert scores @ answers.held_out == pytest.approx(held_out, abs=0.1)
