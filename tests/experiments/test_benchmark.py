import numpy as np
import pandas as pd
import pytest
import torch
from scipy import optimize, stats

from percept_utils import cli, experiments, images, metrics, notebook, stimuli, storage
from percept_utils.experiments import benchmark, sets
from percept_utils.experiments.analysis import scoring
from percept_utils.experiments.analysis.benchmark import KEYS, scored
from percept_utils.experiments.curves import first_crossing
from tests import recordings

EDGES = "edges_in_noise"  # whose thresholds ship with the package
RECORDED = storage.DATA / "results" / "benchmark"


def run(*models, **settings):
    return experiments.run("benchmark", models=models, **{"sets": [EDGES]} | settings)


def scores_of(result):
    return result.tables["scores"].set_index("model")


def largest(reference, distorted):
    return np.abs(distorted - reference).max()


def made_up(offsets, slope=1):
    """Distances that reach 1 at each edge's human threshold plus its offset, in dB."""
    data = sets.named(EDGES)
    people, levels = data.people(), np.array(data.levels, float)
    above = levels - (people["human"].to_numpy() + offsets)[:, None]
    index = pd.MultiIndex.from_product([people["item"], levels], names=KEYS)
    return pd.Series(10 ** (slope * above.ravel() / 20), index)


def tables_of(**columns):
    return dict(scored({EDGES: pd.DataFrame(columns)}, 0))


def test_crossings_are_the_first_and_say_on_which_side_they_miss():
    random, levels = np.random.default_rng(0), np.arange(8.0)
    for curve in random.normal(0.5, 1, (20, 8)).cumsum(axis=1):
        criteria = random.uniform(curve.min() - 1, curve.max() + 1, 10)
        found = scoring.crossings(criteria, levels, curve)
        expected = [first_crossing(criterion, levels, curve) for criterion in criteria]
        np.testing.assert_allclose(np.where(np.isfinite(found), found, np.nan), expected)
        assert (np.isposinf(found) == (criteria > curve.max())).all()


def test_held_out_errors_follow_the_closed_form_of_a_left_out_mean():
    offsets = np.random.default_rng(0).normal(0, 3, 21)
    found = tables_of(noisy=made_up(offsets, 2), exact=made_up(5))
    scores, human = found["scores"].set_index("model"), sets.named(EDGES).people()["human"]
    for model, errors in [("noisy", offsets), ("constant", human)]:
        assert scores.loc[model, "in_sample"] == pytest.approx(np.std(errors), abs=0.01)
        assert scores.loc[model, "score"] == pytest.approx(np.std(errors) * 21 / 20, abs=0.02)
    assert scores.index[0] == "exact" and scores["score"].iloc[0] < 1e-3
    assert list(found["differences"]["better"]) == ["noisy", "exact", "exact"]


def test_a_paired_difference_separates_what_the_intervals_do_not_and_no_more():
    one, other = np.random.default_rng(1).normal(0, 3, (2, 21))
    found = tables_of(
        a=made_up(one), b=made_up(1.1 * one), c=made_up(other / other.std() * one.std())
    )
    scores, pairs = found["scores"].set_index("model"), found["differences"]
    assert scores.loc["b", "lower"] < scores.loc["a", "score"]
    better = pairs.set_index(["first", "second"])["better"]
    assert (better["a", "b"], better["a", "c"]) == ("a", "cannot tell")


def test_the_best_layer_is_chosen_without_the_item_that_it_predicts():
    # Each layer errs on one item, and is chosen for just that one, since it fits the others.
    layers = {f"net|{n}": made_up(9 * np.eye(21)[n]) for n in range(2)}
    both = tables_of(**layers)["scores"].set_index("model").loc["net, best layer"]
    assert both["score"] > 9 * (2 / 21) ** 0.5 > 1.4 * both["in_sample"]
    layers = {f"net|{n}": made_up(np.random.default_rng(n).normal(0, 3, 21)) for n in range(9)}
    scores = tables_of(**layers, **{"net|true": made_up(0)})["scores"].set_index("model")
    assert scores.loc["net, best layer", "layer"] == "true"
    assert scores.loc["net, best layer", "score"] < 1e-3 < scores.loc["net", "score"]


def test_a_simulated_observer_ranks_its_own_metric_first():
    def threshold(item):  # by root finding, which shares nothing with the interpolation
        draw = stimuli.masked(seed=experiments.seed_for(0, 0), **item["stimulus"])

        def excess(level):
            return np.log(metrics.distance("ssim", draw.masker, draw.with_target(level, 0)) / 1e-4)

        return optimize.brentq(excess, -81, -18, xtol=0.01)

    simulated = pd.Series({item["item"]: threshold(item) for item in sets.named(EDGES).items()})
    board = experiments.leaderboard(run("mse", "ssim"), models=[], people={EDGES: simulated})
    scores = scores_of(board)["score"]
    assert scores.index[0] == "ssim" and scores.iloc[0] < 0.1 and scores.iloc[1] > 1
    with pytest.raises(ValueError, match="threshold .* of 'none, 0.048 deg'"):
        experiments.leaderboard(run("mse"), models=[], people={EDGES: simulated[1:]})


def test_models_that_fail_are_reported_and_kept():
    def blind(reference, distorted):
        return 0

    def capped(reference, distorted):
        return min(largest(reference, distorted), 1e-7 if reference.std() < 1e-6 else 1)

    def humped(reference, distorted):
        return abs(np.sin(100 * largest(reference, distorted)))

    def broken(reference, distorted):
        return np.nan if largest(reference, distorted) > 0.01 else 1

    def negative(reference, distorted):
        return -largest(reference, distorted)

    result = run(blind, capped, humped, broken, negative)
    scores = scores_of(result)
    assert "every distance is 0; 21 never reach" in scores.loc["blind", "note"]
    assert scores.loc["capped", "out_of_range"] == 3 and "3 never" in scores.loc["capped", "note"]
    assert "not monotonic" in scores.loc["humped", "note"]
    for model in ("broken", "negative"):
        assert np.isnan(scores.loc[model, "score"]) and "no score" in scores.loc[model, "note"]
    assert len(result.tables["differences"]) == 15
    texts = [text.get_text() for text in notebook.draw_leaderboard(result).axes[0].texts]
    assert texts.count("–") == 2 and sum("*" in text for text in texts) == 3


def test_a_run_resumes_but_not_for_a_function_that_has_changed():
    seen, gain = [], [1]

    def counted(reference, distorted, viewing):
        seen.append((viewing.pixels_per_degree, viewing.eccentricity, reference.shape))
        if len(seen) == 100:
            raise KeyboardInterrupt
        return gain[0] * largest(reference, distorted)

    with pytest.raises(KeyboardInterrupt):
        run(counted)
    first = run(counted).tables[EDGES]["counted"]
    assert len(seen) == 100 + (21 - 12 + 2) * 8  # two finished edges are measured again
    assert set(seen) == {(44, 0, (176, 176))}
    gain[0] = 2
    np.testing.assert_allclose(run(counted).tables[EDGES]["counted"], 2 * first, rtol=1e-3)


def test_a_network_is_read_in_every_stage_and_draws_are_averaged():
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Conv2d(3, 2, 5, 2), torch.nn.ReLU())
    result, data = run(module, "mse", size=32, draws=2), sets.named(EDGES)
    assert {"Sequential", "Sequential, best layer", "mse"} < set(scores_of(result).index)
    item, changes = data.items()[-1], []
    for draw in range(2):
        (shown,) = data.shown([item], experiments.seed_for(0, draw), [-18])
        pair = np.array([images.square(i, 32) for i in (shown.reference, *shown.distorted)])
        before, after = module(torch.tensor(pair)[:, None].expand(-1, 3, -1, -1))
        changes.append((after - before).abs().mean().item())
    row = result.tables[EDGES].set_index(KEYS).loc[item["item"], -18]
    assert row["Sequential|1"] == pytest.approx(np.mean(changes), rel=1e-3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": ["psnr"]}, "Unknown model 'psnr'. Valid names: mse, .*vgg16"),
        ({"models": []}, "at least one"),
        ({"models": [3]}, "a name, a function or a network"),
        ({"models": [lambda a, b: 0, lambda a, b: 1]}, "Two models"),
        ({"sets": ["tid2013"]}, "Unknown set"),
        ({"draws": 0}, "draws"),
        ({"models": ["mse"], "network": "vgg16"}, "among the models"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        experiments.run("benchmark", **settings)


def test_a_run_joins_the_recorded_ones_unless_it_saw_other_stimuli(tmp_path, capsys):
    board = experiments.leaderboard(run(largest), models=["cvvdp", "vgg16"])
    assert set(scores_of(board).index) == {
        "largest",
        "constant",
        "cvvdp",
        "vgg16",
        "vgg16, best layer",
    }
    assert len(board.tables["differences"]) == 10 and board.provenance["computed"] == ["largest"]
    with pytest.raises(ValueError, match="differ in seed"):
        experiments.leaderboard(run(largest, seed=1))
    command = f"run benchmark --set models=mse --set sets={EDGES} --out {tmp_path}/out"
    assert cli.main(command.split()) == 0 and (tmp_path / "out" / "leaderboard.png").exists()
    assert "RMS error (dB)" in capsys.readouterr().out


def test_without_data_the_recorded_scores_serve(no_data):
    board = experiments.leaderboard(models=["cvvdp"])
    assert "missing_data" in board.provenance and len(board.tables["scores"]) == 2 * 10


@pytest.fixture
def board(data):
    for name in ("modelfest", "classic_masking", "contrast_matching", "raid", "eidolon_pilot"):
        data(name)
    data("letter_distortion", "raw-data/*.csv")
    return experiments.leaderboard(models=["mse", "ms_ssim", "fovvideovdp", "cvvdp"])


def test_the_scores_agree_with_independent_figures_and_with_the_recording(board):
    scores = board.tables["scores"].set_index(["model", "set"])
    independent = {  # from another program, with 6 dB steps and another draw of the noise
        "constant": [8.3, 6.2, 5.8, 8.0, 10.5],
        "mse": [6.9, 6.3, 5.9, 9.0, 7.4],
        "ms_ssim": [6.0, 5.0, 3.3, 5.6, 6.6],
        "fovvideovdp": [5.5, 7.9, 3.9, 6.5, 8.0],
        "cvvdp": [2.4, 4.0, 2.7, 6.0, 5.1],
    }
    for model, errors in independent.items():
        ours = scores.loc[model].loc[[*sets.DETECTION, "one criterion"], "in_sample"]
        np.testing.assert_allclose(ours, errors, atol=0.3)
    recorded = experiments.Result.load(RECORDED / "metrics").tables
    old = recorded["scores"].set_index(["model", "set"]).loc[scores.index]
    pd.testing.assert_frame_equal(scores, old, check_dtype=False, atol=2e-3)

    # MSE ignores frequency and flankers, and the letters' share is that of `better_metric`.
    assert scores.loc[("mse", "matching"), "score"] == pytest.approx(
        old["floor"]["mse", "matching"], abs=0.1
    )
    factors = board.tables["flankers"].set_index("model")["factor"]
    assert factors["mse"] == pytest.approx(1, abs=0.03) and 1.3 < factors["people"] < 1.55
    assert scores.loc[("ms_ssim", "letters"), "score"] == pytest.approx(0.727, abs=0.002)
    seen = sets.named("raid").people().pivot(index="item", columns="stratum", values="human")
    ranks = [
        stats.spearmanr(rows.set_index("item")["cvvdp"][seen.index], seen[f"PSNR {-level:g}"])[0]
        for level, rows in recorded["raid"].groupby("level")
    ]
    assert scores.loc[("cvvdp", "raid"), "score"] == pytest.approx(np.mean(ranks), abs=1e-4)


def test_a_model_that_halves_its_distance_among_flankers_doubles_its_threshold(data):
    data("letter_distortion", "raw-data/*.csv")
    test = scoring.Flankers(0)
    distance = test.design["intensity"] / np.where(test.design["flanked"] == "flanked", 2, 1)
    values = distance.to_frame().assign(level=0).set_index("level", append=True)
    score = test.score(values.rename_axis(KEYS))
    assert score.predicted[1:] == pytest.approx(20 * np.log10(2), abs=1e-6)


@pytest.mark.parametrize("name", sets.SETS)
def test_the_recorded_metrics_are_what_the_code_gives(name, data):
    needs = {"modelfest": ["modelfest"], "matching": ["contrast_matching"], "raid": ["kodak"]}
    needs |= {"letters": ["letter_distortion"], "pilot": ["things", "stuff"]}
    for each in needs.get(name, ["classic_masking"]):
        data(each)
    condition = benchmark.conditions(benchmark.Settings(["mse", "crowded_contrast"], [name]), 0)[-1]
    table = benchmark.measure(condition | {"items": condition["items"][:1]}, 0)[name]
    recorded = experiments.Result.load(RECORDED / "metrics")
    # Outside its band, crowded_contrast is 2e-6 of round-off, which differs between CPUs.
    for model, round_off in {"mse": 1e-9, "crowded_contrast": 1e-6}.items():
        new = experiments.Result({name: table[[*KEYS, model]]}, {})
        recordings.assert_slice_agrees(recorded, new, name, KEYS, rtol=2e-3, atol=round_off)


@pytest.mark.parametrize("folder", ["resnet50-tv", "inception_v3"])
def test_a_recorded_network_is_what_the_code_gives(folder):
    recorded = experiments.Result.load(RECORDED / folder)
    condition = benchmark.conditions(benchmark.Settings(recorded.settings["models"], [EDGES]), 0)[5]
    new = experiments.Result(benchmark.measure(condition | {"levels": [-27]}, 0), {})
    recordings.assert_slice_agrees(recorded, new, EDGES, KEYS, rtol=5e-3)


def test_no_recording_holds_peoples_thresholds():
    assert not list(RECORDED.glob("*/thresholds.csv"))
    assert not any("human" in file.open().readline() for file in RECORDED.glob("*/*.csv"))
