import numpy as np
import pytest

from percept_utils import experiments, images


@pytest.fixture
def folders(tmp_path):
    """Things are a few strong bars, and stuff is faint noise."""
    random = np.random.default_rng(0)
    for index in range(6):
        bars = np.tile(np.arange(70) // (3 + index) % 2, (70, 1)).astype(float)
        for kind, image in {"things": bars, "stuff": 0.5 + 0.05 * random.random((70, 90))}.items():
            (tmp_path / kind / "sub").mkdir(parents=True, exist_ok=True)
            images.save(image, tmp_path / kind / "sub" / f"{index}.PNG")
    return {kind: tmp_path / kind for kind in ("things", "stuff")}


def test_two_folders_with_a_planted_difference(folders, no_data):
    result = experiments.run("things_and_stuff", permutations=99, selected=4, **folders)
    table, (scores,) = result.tables["images"], result.tables["classifier"].itertuples()
    assert scores.accuracy == 1 and scores.p < 0.05
    assert (table["image_condition"] == "scenes").tolist() == (table["kind"] == "things").tolist()
    assert table.groupby("image_condition")["selected"].sum().tolist() == [4, 4]
    side = scores.intercept + scores.contrast_energy_weight * table["contrast_energy"]
    side += scores.spatial_coherence_weight * table["spatial_coherence"]
    assert (side > 0).tolist() == (table["kind"] == "things").tolist()
    assert experiments.findings(result)["subject"].tolist() == ["your folders"]


def test_bad_folders_are_named(folders):
    with pytest.raises(ValueError, match="both things and stuff"):
        experiments.run("things_and_stuff", things=folders["things"])
    with pytest.raises(ValueError, match="overlap"):
        experiments.run("things_and_stuff", things=folders["things"], stuff=folders["things"])
    (folders["stuff"] / "broken.jpg").write_text("")
    with pytest.raises(ValueError, match="broken.jpg"):
        experiments.run("things_and_stuff", **folders)
