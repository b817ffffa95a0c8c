from itertools import product

import numpy as np
import pandas as pd
import pytest

from percept_utils import datasets, experiments, images
from percept_utils.datasets import letters
from percept_utils.experiments.distortion_metrics.claims import findings_of
from percept_utils.experiments.metric_comparison import measure, sets


@pytest.fixture
def folders(tmp_path):
    for kind, name in {"scenes": "coffee", "textures": "gravel"}.items():
        (tmp_path / kind).mkdir()
        images.save(datasets.sample_image(name), tmp_path / kind / f"{name}.png")
    return {kind: tmp_path / kind for kind in ("scenes", "textures")}


def test_a_users_function_is_measured_afresh_on_their_images(folders, no_data, tmp_path):
    for factor in (2, 3):

        def own(reference, distorted, factor=factor):
            return factor * np.mean((reference - distorted) ** 2)

        result = experiments.run("distortion_metrics", "smoke", metrics=["mse", own], **folders)
        values = result.tables["values"]
        assert values["own"].tolist() == pytest.approx((factor * values["mse"]).tolist(), 1e-4)
    result.save(tmp_path / "out")
    assert experiments.Result.load(tmp_path / "out").settings["metrics"][1] == "the function own"
    assert set(experiments.findings(result)["subject"]) == {"your images"}


def test_the_claims_read_a_planted_pattern():
    cells = product(["scenes", "textures"], [3, 10], [1, 2, 4, 8])
    values = pd.DataFrame(cells, columns=["image_condition", "grain", "reach"])
    size = values["reach"] * np.where(values["image_condition"] == "scenes", 2, 1)
    values = values.assign(mse=size, lgn=size / values["grain"], fovvideovdp=size * values["grain"])
    found = {row.claim: (row.verdict, row.ours) for row in findings_of(values, "")}
    assert [found[claim][0] for claim in ("E5", "E6", "E7")] == 3 * ["replicated"]
    assert found["E8"] == ("partly", "2 of 3 metrics; not fovvideovdp")


def test_a_crop_holds_the_whole_warp_and_the_flankers(data):
    data("letter_distortion")
    for reference, distorted in list(letters.letter_files(1).values())[::5]:
        whole = np.abs(images.load(reference) - images.load(distorted))[..., 0]
        before, after = map(letters.target_of, (reference, distorted))
        assert np.abs(before - after).sum() == pytest.approx(whole.sum())
        assert before[[0, -1]].min() == before[:, [0, -1]].min() == 1


def test_our_letter_thresholds_are_near_the_authors(data):
    (path,) = data("letter_distortion", "*thresholds.csv")
    theirs = pd.read_csv(path).query("distortion == 'BPN' and freq < 6")
    expected = np.exp(
        np.log(41.5 * theirs["threshold"]).groupby([theirs.flanked, theirs.freq]).mean()
    )
    ours = experiments.recorded("metric_comparison")[0].tables["letters_thresholds"]
    assert ours.query("frequency < 6")["threshold"].tolist() == pytest.approx(list(expected), 0.2)


def test_the_pilots_own_images_are_scored_one_by_one(data, tmp_path):
    data("eidolon_pilot")
    trials = sets.pilot_trials()
    first, *others = names = sorted(set(trials["image"]))
    for index, name in enumerate(others):
        images.save(np.random.default_rng(index).random((20, 20)), tmp_path / f"{name}.jpg")
    settings = measure.Settings(("pilot",), ("mse",), pilot_images=str(tmp_path))
    with pytest.raises(ValueError, match=f"none or several for {first}\\."):
        measure.conditions(settings, 0)
    images.save(np.full((20, 20), 0.5), tmp_path / f"{first}.png")
    conditions = [each for each in measure.conditions(settings, 0) if each["image"] in names[:2]]
    instrument = measure.instrument(settings, None)
    table = pd.concat(instrument(each, 0).tables["pilot_values"] for each in conditions)
    shown = trials[trials["image"].isin(names[:2])]
    values = sets.pilot_values(shown, table, by_image=True)
    assert (values["mse"] < 1e-10).equals(shown["image"] == first)  # a flat image cannot change
