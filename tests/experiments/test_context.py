import pandas as pd
import pytest
from scipy import stats

from percept_utils import experiments, stimuli
from percept_utils.experiments.catalogue import module_of
from percept_utils.experiments.context import analysis


@pytest.mark.parametrize(
    ("task", "measured"), [("segmentation", 180), ("crowding", 180 + 15), ("shape", 105)]
)
def test_the_paper_scale_has_90_configurations_and_measures_nothing_twice(task, measured):
    measure = module_of(task, "measure")
    conditions = measure.conditions(measure.SCALES["paper"], 0)
    assert len(conditions) == len(set(map(str, conditions))) == measured
    contexts = [condition["context"] for condition in conditions]
    assert sum(name != "easy" and "spacing" not in name for name in contexts) == 90


@pytest.mark.parametrize("network", ["pixels", "steerable_pyramid"])
def test_static_flankers_tie_in_linear_models(network):
    result = experiments.run("crowding", network=network, samples=24, jitters=[1], spacings=[])
    assert result.tables["counts"][["count", "ties", "of"]].values.tolist() == 4 * [[0, 3, 3]]


def planted(task, network, gaps, early=0.0):
    """Four stages, whose information grows with depth, with these gaps in the last."""
    rows = [
        {"size": 9.0, "jitter": float(jitter), "location": "centre", "context": context}
        | {"layer": f"stage{depth}", "information": 0.2 * (1 + depth) - loss, "shuffled": 0.01}
        for jitter, gap in enumerate(gaps)
        for context, losses in {"easy": [0] * 4, "hard": [early, early, 0, gap]}.items()
        for depth, loss in enumerate(losses)
    ]
    layers = pd.DataFrame(rows)
    parts = layers.iloc[::4, :4].assign(part_0=0.0, part_1=0.0)
    tables = {"layers": layers, "replicates": parts}
    tables |= dict(analysis.analyse(tables, None, 0))
    made = {"experiment": task, "network": network, "stimuli": 1}
    return experiments.Result(tables, made | {"settings": {"samples": 48, "layers": []}})


def test_verdicts_follow_the_criteria():
    def verdicts(*results):
        return experiments.scorecard(results).set_index("claim")["verdict"].to_dict()

    trained = planted("crowding", "net", [0.1, 0.1, 0.1, -0.1])
    (row, *_) = trained.tables["counts"].itertuples()
    assert (row.lower, row.upper) == pytest.approx(stats.binomtest(3, 4).proportion_ci())
    assert "0.0500 late (SE 0.0500)" in experiments.findings(trained)["ours"][1]
    weaker = planted("crowding", "net:scrambled", [0.1, 0.1, 0, 0])
    assert set(verdicts(trained, weaker).values()) == {"replicated"}
    assert verdicts(trained, weaker, planted("crowding", "gabor", 4 * [0.1]))["X5"] == "partly"
    assert verdicts(planted("crowding", "net", [0.1, 0.1, 0, 0]))["X2"] == "not replicated"
    assert verdicts(planted("segmentation", "net", 4 * [0.1], early=0.15)) == {
        "X1": "replicated",
        "X3": "not replicated",
        "X5": "not testable",
    }


@pytest.fixture
def own_files(tmp_path):
    names = ["window", "stripes", "nested"]
    rows = [(name.title(), *line) for name in names for line in stimuli.LAYOUTS[name]]
    table = pd.DataFrame(rows, columns=["Layout", "x1", "y1", "x2", "y2"])
    table.to_csv(tmp_path / "layouts.csv", sep=";", decimal=",", float_format="%.5f", index=False)
    return {"layouts": tmp_path / "layouts.csv", "accuracies": tmp_path / "people.csv"}


def test_table_6_on_a_readers_files(own_files):
    own_files["accuracies"].write_text(
        "layout,day 1\nnested,71%\neasy,80%\nwindow,64%\nstripes,64%\n"
    )
    result = experiments.run("shape", "smoke", "steerable_pyramid", **own_files)
    means = result.tables["layers"].groupby("context")["information"].mean()
    expected = stats.spearmanr(means[["nested", "easy", "window", "stripes"]], [71, 80, 64, 64])
    assert result.tables["correlation"].values.tolist() == [
        ["day 1", 4, pytest.approx(expected[0])]
    ]


def test_an_accuracy_without_a_layout_is_refused_before_the_run(own_files, tmp_path):
    own_files["accuracies"].write_text("layout,day 1\neasy,1\nwindow,1\ncube,0\n")
    with pytest.raises(ValueError, match="people.csv, column 'layout', row 4: 'cube'"):
        experiments.run("shape", "smoke", "pixels", **own_files)
    assert not (tmp_path / "cache" / "conditions").exists()
