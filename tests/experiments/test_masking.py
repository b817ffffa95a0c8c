import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import linear_model, model_selection

from percept_utils import experiments, images
from percept_utils.datasets import masking
from percept_utils.experiments.masking import people, scoring

COUNT = 12


@pytest.fixture
def files(tmp_path):
    """Flat patches, whose thresholds follow their grey, as the change on pixels does."""
    (tmp_path / "patches").mkdir()
    greys = np.arange(COUNT) * 8 + 60
    for index, grey in enumerate(greys):
        images.save(np.full((149, 149), grey / 255), tmp_path / "patches" / f"{index:03d}.png")
    table = pd.DataFrame({"patch": [f"{i:03d}" for i in range(COUNT)], "threshold": -greys / 4})
    table[::-1].to_csv(tmp_path / "thresholds.csv", index=False)
    return {"patches": tmp_path / "patches", "thresholds": tmp_path / "thresholds.csv"}


def run(files, **options):
    options = {"network": "pixels", "levels": [-40, -30], "repeats": 2, **files, **options}
    return experiments.run("masking", "paper", **options)


def test_a_planted_relation_is_found_in_every_variant(files, tmp_path):
    result = run(files, out=tmp_path / "out")
    scores = result.tables["scores"].set_index("predictor")
    names = ["L1", "scale 66%", "scale 50%", "L2", "no augmentation", "-30 to -30 dB"]
    for name in [*names, "spectral change"]:
        assert scores.loc[name, ["r2", "srocc", "rmse"]].tolist() == pytest.approx(
            [1, 1, 0], abs=0.01
        )
    levels = result.tables["levels"].query("item == '000.png' and scale == 66 and level == -30")
    gaussian = 60 / 255 * 10 ** (-30 / 20) * np.sqrt(2 / np.pi) * (85 / 224) ** 2
    assert levels["absolute_change"].item() == pytest.approx(gaussian, rel=0.03)
    assert experiments.Result.load(tmp_path / "out").tables.keys() == result.tables.keys()


def test_a_relation_planted_in_one_layer_is_traced_to_it(files, load_network):
    network, random = load_network("resnet18"), np.random.default_rng(0)
    for path in sorted(files["patches"].iterdir()):
        blocks = random.random((30, 30)) * random.random() + random.random() / 4
        images.save(np.kron(blocks, np.ones((5, 5)))[:149, :149].clip(0, 1), path)
    options = {"network": network, "layers": ["conv1", "res2_1"], "scales": [100], "repeats": 1}
    first = run(files, **options).tables["levels"].query("layer == 'res2_1'")
    planted = -1000 * first.groupby("item")["change"].mean()
    planted.rename("threshold").rename_axis("patch").to_csv(files["thresholds"])
    result = run(files, **options)
    tables = result.tables
    assert experiments.scorecard(result).set_index("claim").loc["M1", "verdict"] == "replicated"
    (best,) = tables["best_layer"].itertuples()
    assert (best.layer, best.cross_validated) == ("res2_1", pytest.approx(1))
    assert tables["kernel_scores"].set_index("layer").loc["res2_1", "in_sample"] > 0.8


def test_a_reversed_relation_is_no_replication(files):
    table = pd.read_csv(files["thresholds"], dtype={"patch": str})
    table.eval("threshold = -threshold").to_csv(files["thresholds"], index=False)
    (own,) = run(files).tables["scores"].query("predictor == 'L1'").itertuples()
    assert (own.r2, own.srocc) == pytest.approx((1, -1))


def test_a_table_as_people_save_it_gives_the_same_result(files):
    expected = run(files).tables["fits"]
    rows = pd.read_csv(files["thresholds"], dtype=str).values
    lines = [f"{name}.PNG;{value.replace('.', ',')}" for name, value in rows]
    files["thresholds"].write_text("\n".join(["My data", "", "Patch;Threshold", *lines]))
    pd.testing.assert_frame_equal(run(files).tables["fits"], expected)


@pytest.mark.parametrize(
    ("name", "picture", "row", "message"),
    [
        ("extra", np.ones((149, 149)), "", r"no threshold for the patch extra\.png"),
        (None, None, "ghost,1", r"thresholds\.csv.*row 14: 'ghost' is no image"),
        (None, None, "003.png,1", r"'003\.png' appears twice"),
        ("blank", np.ones((149, 149)), "blank,", r"'blank' has no threshold"),
        ("dark", np.zeros((149, 149)), "dark,1", r"dark\.png: .* black"),
        ("wide", np.ones((149, 150)), "wide,1", r"wide\.png: .* not 150 x 149"),
    ],
)
def test_a_faulty_file_is_named(files, name, picture, row, message):
    if name:
        images.save(picture, files["patches"] / f"{name}.png")
    files["thresholds"].write_text(f"{files['thresholds'].read_text()}{row}\n")
    with pytest.raises(ValueError, match=message):
        run(files)


def test_scores_equal_scipys_and_their_intervals_cover():
    random, covered = np.random.default_rng(0), []
    for _ in range(40):
        x = random.standard_normal((1, 60))
        y = x + random.standard_normal((1, 60))
        found = scoring.scores(x, y, 0)
        covered.append(found["r2_lower"] < 0.5 < found["r2_upper"])
    fit = stats.linregress(x[0], y[0])
    error = np.sqrt(np.mean((y - fit.intercept - fit.slope * x) ** 2))
    expected = [fit.rvalue**2, stats.spearmanr(x[0], y[0]).statistic, error]
    assert [found[name] for name in ("r2", "srocc", "rmse")] == pytest.approx(expected)
    assert np.mean(covered) > 0.85


def test_cross_validation_equals_scikit_learns_and_is_not_fooled_by_luck():
    random = np.random.default_rng(0)
    x, y = random.standard_normal((2, 1, 10))
    held_out = model_selection.cross_val_predict(linear_model.LinearRegression(), x.T, y[0], cv=10)
    expected = 1 - np.mean((held_out - y) ** 2) / y.var()
    assert scoring.best_of(x[None], y, 0)["cross_validated"] == pytest.approx(expected)
    luck = scoring.best_of(random.standard_normal((500, 1, 24)), random.standard_normal((1, 24)), 0)
    assert luck["in_sample"] > 0.25 > 0 > luck["cross_validated"]


def test_the_human_sets_are_as_published(data):
    data("classic_masking"), data("edges_in_noise"), data("raid")
    trials, foley = masking.edge_trials(), masking.foley()[1:]
    assert (len(trials), trials["participant"].nunique()) == (25_200, 6)
    assert foley["masker"].corr(foley["threshold"], "spearman") == pytest.approx(0.94, abs=0.01)
    assert people.raid_ceiling()["ceiling"]["r2"].mean() == pytest.approx(0.69, abs=0.05)


def test_recorded_runs_carry_no_published_values_and_get_them_back(data):
    data("classic_masking"), data("raid"), data("kodak")
    scored = {
        r.network: r.tables["fits"] for r in experiments.recorded("masking") if "fits" in r.tables
    }
    for fits in scored.values():
        assert fits.query("set != 'edges_in_noise'")[["human", "residual"]].isna().all(axis=None)
    fresh = experiments.run("masking", network="pixels", sets=["foley"]).tables["fits"]
    restored = people.with_people(scored["pixels"])
    assert restored["human"].notna().all()
    found = restored.query("set == 'foley'")["residual"].tolist()
    assert found == pytest.approx(fresh["residual"].tolist(), abs=0.01)


def test_our_edge_thresholds_span_the_published_range():
    (run,) = (run for run in experiments.recorded("masking") if run.network == "pixels")
    thresholds = run.tables["fits"].query("set == 'edges_in_noise'")["human"]
    assert len(thresholds) == 21
    assert [thresholds.min(), thresholds.max()] == pytest.approx([-58, -34], abs=1)
