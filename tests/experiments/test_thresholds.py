import pytest

from percept_utils import experiments, psychometrics
from percept_utils.experiments.thresholds.cohort import simulate_cohort


def test_the_pilot_converges_near_the_reference_fits(data):
    data("eidolon_pilot", "demo_data_full.csv")
    tables = experiments.run("thresholds", "smoke").tables
    (report,) = tables["diagnostics"].itertuples()
    assert (report.trials, report.divergences) == (10_382, 0)
    assert report.r_hat <= 1.01 and report.bulk_ess >= 400
    ratios = tables["contrasts"].query("varied == 'image_condition'")["ratio"]
    assert 1.64 < ratios.prod() ** (1 / 4) < 2.02  # the tutorial's 90% interval
    (recorded,) = experiments.recorded("thresholds")
    for column in ("threshold", "lower", "upper"):
        expected = recorded.tables["thresholds"][column].tolist()
        assert tables["thresholds"][column].tolist() == pytest.approx(expected, rel=0.03)


def test_a_real_table_goes_through_the_same_code(tmp_path, no_data):
    trials, truth, guessers = simulate_cohort(5, texture_ratio=1.8, seed=0)
    trials.query("grain in (3, 10)").to_csv(tmp_path / "main.csv", sep=";", decimal=",")
    own = {"trials": tmp_path / "main.csv", "intensity": "intensity", "image": None}
    with pytest.raises(ValueError, match="chance"):
        experiments.run("thresholds", **own)
    for _ in range(2):  # the second run is cached, and must still say so
        with pytest.warns(psychometrics.TrialsWarning, match=f"low accuracy: {guessers[0]}\\."):
            result = experiments.run("thresholds", chance=1 / 3, **own, out=tmp_path / "out")
    found = experiments.Result.load(tmp_path / "out").tables["thresholds"].merge(truth)
    assert found["threshold"].tolist() == pytest.approx(found["truth"].tolist(), rel=0.25)
    assert set(experiments.findings(result)["subject"]) == {"your trials"}
    assert "power" not in result.tables


def test_the_recorded_cohorts_are_those_that_the_code_draws():
    (recorded,) = experiments.recorded("thresholds")
    seed = experiments.definition.seed_for(recorded.provenance["seed"], 30, 0)
    trials, truth, _ = simulate_cohort(30, recorded.settings["texture_ratio"], seed)
    people, found = (
        recorded.tables[f"simulated_{name}"].query("size == 30 and cohort == 0")
        for name in ("participants", "thresholds")
    )
    accuracy = trials.groupby("participant")["correct"].mean()
    assert people["accuracy"].tolist() == pytest.approx(accuracy.tolist())
    assert found["truth"].tolist() == pytest.approx(truth["truth"].tolist())
    assert people["excluded"].tolist() == people["guesser"].tolist() == 4 * [True] + 26 * [False]
