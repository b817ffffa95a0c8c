import warnings

import numpy as np
import pandas as pd
import psignifit
import pytest
from scipy import stats

from percept_utils import psychometrics
from percept_utils.psychometrics import offsets, sampling
from percept_utils.psychometrics.weibull import probability_wrong

pytestmark = pytest.mark.filterwarnings("error::percept_utils.psychometrics.ConvergenceWarning")


def plan(repeats=1, **levels):
    table = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    return table.loc[table.index.repeat(repeats)].reset_index(drop=True)


def one_curve(correct, intensities=(0, 1, 2, 4, 8)):
    """Five cells of 40 trials. Fits of one shape share their compiled sampler."""
    trials = plan(40, intensity=intensities)
    return trials.assign(correct=np.concatenate([np.arange(40) < count for count in correct]))


@pytest.fixture
def pilot(data):
    columns = {"participant": "participant", "image": "image_name"}
    path = data("eidolon_pilot", "demo_data_full.csv")
    return psychometrics.read_trials(path, conditions=["image_condition", "grain"], **columns)


def test_the_weibull_is_psignifits():
    x = np.linspace(-3, 3, 13)
    sigmoid = psignifit.sigmoids.Weibull()
    expected = sigmoid(x, threshold=0.4, width=2.2, gamma=1 / 3, lambd=0.03)
    np.testing.assert_allclose(1 - probability_wrong(x, 0.4, 2.2, 0.03, 1 / 3), expected)


@pytest.mark.parametrize("kind", ["scenes", "textures"])
def test_a_single_cell_agrees_with_psignifit(pilot, kind):
    cell = pilot.query("grain == 3 and image_condition == @kind")[["intensity", "correct"]]
    counts = cell.groupby(np.log(cell["intensity"]))["correct"].agg(["sum", "size"]).reset_index()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        theirs = psignifit.psignifit(
            counts.to_numpy(),
            sigmoid="weibull",
            experiment_type="2AFC",
            fixed_parameters={"eta": 0},
        )
    (ours,) = psychometrics.fit(cell).threshold_intervals(0.95).itertuples()
    assert ours.threshold == pytest.approx(np.exp(theirs.parameter_estimate["threshold"]), rel=0.03)
    # Its priors are not ours, so the intervals agree less closely. The next test is exact.
    interval = np.exp(theirs.confidence_intervals["threshold"]["0.95"])
    assert [ours.lower, ours.upper] == pytest.approx(interval, rel=0.1)
    assert ours.threshold == pytest.approx({"scenes": 1.01, "textures": 1.83}[kind], rel=0.05)


def test_the_posterior_of_one_curve_is_that_of_integration_on_a_grid():
    correct, x = np.array([22, 27, 36, 40]), np.log([1, 2, 4, 8])
    axes = np.linspace(-3, 3, 301), np.linspace(-3, 4, 100), np.linspace(0.001, 0.199, 100)
    m, log_width, lapse = np.ix_(*axes)
    density = stats.norm.pdf(m) * stats.norm.pdf(log_width, 1) * stats.beta.pdf(lapse, 1, 10)
    for count, z in zip(correct, stats.zscore(x), strict=True):
        wrong = probability_wrong(z, m, np.exp(log_width), lapse, 0.5)
        density = density * (1 - wrong) ** count * wrong ** (40 - count)
    cumulative = np.cumsum(density.sum(axis=(1, 2))) / density.sum()
    expected = np.interp([0.05, 0.5, 0.95], cumulative, axes[0] + 0.01) * x.std() + x.mean()
    draws = psychometrics.fit(one_curve([20, *correct])).draws["m_condition"]
    np.testing.assert_allclose(np.quantile(draws, [0.05, 0.5, 0.95]), expected, atol=0.025)


def test_90_percent_intervals_cover_about_90_percent_and_contrasts_are_within_participants():
    design = plan(6, participant=range(2), image=range(3), level=range(16), intensity=[1, 2, 4, 8])
    design = design.query("participant == 0 or level > 0")
    covered = []
    for seed in range(5):
        trials, truth = psychometrics.simulate(design, 1.5 + design["level"] / 6, seed=seed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", psychometrics.ConvergenceWarning)
            fit = psychometrics.fit(trials, seed=seed, draws=500)
        found = fit.threshold_intervals(0.9)
        covered += truth["truth"].between(found["lower"], found["upper"]).tolist()
    assert stats.binomtest(sum(covered), len(covered), 0.9).pvalue > 0.01
    assert fit.contrasts("level")["participants"].tolist() == [1] + 14 * [2]


def test_one_participant_without_images_fits_alike_in_any_unit():
    trials = one_curve([19, 22, 27, 36, 40])
    (plain,) = psychometrics.fit(trials).thresholds.to_numpy()
    assert 2 < plain[0] < 4
    for unit in (1e-4, 1e5):
        scaled = psychometrics.fit(trials.assign(intensity=trials["intensity"] * unit))
        np.testing.assert_allclose(scaled.thresholds.to_numpy()[0] / unit, plain, rtol=0.05)


def test_trials_at_intensity_0_change_nothing_and_are_predicted_at_chance():
    low, high = (psychometrics.fit(one_curve([n, 22, 27, 36, 40])) for n in (10, 30))
    pd.testing.assert_frame_equal(low.thresholds, high.thresholds)
    assert low.predictive_check()["predicted"][0] == pytest.approx(0.5, abs=0.02)


def test_a_threshold_outside_the_tested_range_is_placed_there():
    assert psychometrics.fit(one_curve([20, 40, 40, 40, 40])).thresholds["upper"].item() < 1
    warnings.simplefilter("ignore", psychometrics.ConvergenceWarning)  # guesses fix no curve
    assert psychometrics.fit(one_curve([20, 20, 20, 20, 20])).thresholds["threshold"].item() > 8


def test_a_fit_that_has_not_converged_warns():
    with pytest.warns(psychometrics.ConvergenceWarning, match="R-hat .* ESS .* divergences"):
        psychometrics.fit(one_curve([19, 22, 27, 36, 40]), draws=10)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"intensity": 2}, "two different intensities"),
        ({"intensity": -1}, "'intensity', row 0"),
        ({"correct": 2}, "'correct', row 0"),
        ({"participant": None}, "'participant', row 0"),
        ({"seconds": np.arange(600)}, "600 conditions .*seconds"),
    ],
)
def test_bad_trials_are_refused(change, message):
    trials = pd.concat(3 * [one_curve([19, 22, 27, 36, 40])], ignore_index=True)
    with pytest.raises(ValueError, match=message):
        psychometrics.fit(trials.assign(**change))


def test_diagnostics_are_arvizs():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import arviz
    steps = np.random.default_rng(0).standard_t(3, (4, 1000, 3))
    for index in range(1, 1000):
        steps[:, index] += [0.2, 0.6, 0.8] * steps[:, index - 1]
    ours, theirs = sampling.diagnose({"x": steps}, 0), arviz.convert_to_dataset(steps)
    assert ours.r_hat == pytest.approx(float(arviz.rhat(theirs)["x"].max()), abs=1e-6)
    assert ours.bulk_ess == pytest.approx(float(arviz.ess(theirs)["x"].min()), rel=0.05)


def test_offsets_have_the_prior_of_centred_normals():
    from numpyro.infer import Predictive

    items = offsets.factor(np.arange(5), np.array([1, 50, 9, 900, 4]), np.array([0, 1, 0, 1, 1]))

    def model():
        values, sd = offsets.offsets("x", items, information=0.2)
        offsets.numpyro.deterministic("scaled", values / sd)

    draws = Predictive(model, num_samples=20_000)(offsets.jax.random.PRNGKey(0))["scaled"]
    same = items.group[:, None] == items.group
    np.testing.assert_allclose(np.cov(draws.T), np.eye(5) - same / same.sum(0), atol=0.02)


def test_slopes_are_taken_within_participants():
    # The better observer was given the fainter stimuli, so that the pooled slope is negative.
    good, poor = one_curve([32, 36], (1, 2)), one_curve([20, 24], (4, 8))
    trials = pd.concat([good.assign(participant="a"), poor.assign(participant="b")])
    assert psychometrics.slopes(trials)["slope"].item() == pytest.approx(0.1)
    kept, people = psychometrics.exclude_participants(trials)
    assert set(kept["participant"]) == {"a"} and people["accuracy"].tolist() == [0.85, 0.55]


def test_images_of_one_intensity_get_no_offset_in_width():
    levels = {"intensity": [1, 2, 4, 8], "copy": range(5), "repeat": range(20)}
    plan = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    plan = plan[["intensity"]].assign(image=plan.groupby(["intensity", "copy"]).ngroup())
    found = psychometrics.fit(psychometrics.simulate(plan, threshold=3)[0], conditions=[])
    assert found.diagnostics.converged and found.draws["m_image"].all()
    assert not found.draws["log_width_image"].any()
