import numpy as np
import pandas as pd
import pytest

from percept_utils import images, stimuli

NAMES = {kind: [f"{kind}{n}" for n in range(60)] for kind in ("scenes", "textures")}


def test_the_default_schedule_is_the_main_experiment():
    plan = stimuli.schedule(NAMES, participants=6)
    main, practice = plan.query("not practice"), plan.query("practice")
    assert (main.groupby("participant").size() == 5 * 5 * 20).all()
    assert not main.duplicated(["participant", "image_name", "grain", "reach"]).any()
    assert (plan.groupby(["participant", "image_condition"])["image_name"].nunique() == 10).all()
    assert (plan.groupby(["participant", "block"])["grain"].nunique() == 1).all()
    assert (set(main["grain"]), set(main["reach"])) == ({1, 3, 5, 7, 10}, {1, 2, 3, 4, 8})
    assert practice[["block", "grain", "reach"]].drop_duplicates().values.tolist() == [[0, 5, 8]]
    assert plan["image_name"].nunique() > 20
    shares = main.value_counts(["target", "target_is_distorted"], normalize=True)
    assert shares.tolist() == pytest.approx(6 * [1 / 6], abs=0.03)


@pytest.mark.parametrize("task", ["two_interval", "oddity"])
def test_an_export_shows_what_its_schedule_says(tmp_path, task):
    random = np.random.default_rng(0)
    pictures = {"=cat": random.random((40, 40)), "../up": random.random((40, 40, 3))}
    plan = stimuli.schedule({"all": list(pictures)}, task, 1, [2], [2, 4], images_a_type=2)
    stimuli.export_session(plan, pictures, tmp_path / "out")
    saved = pd.read_csv(tmp_path / "out" / "schedule.csv")
    assert "'=cat" in set(saved["image_name"]) and [p.name for p in tmp_path.iterdir()] == ["out"]
    for trial, files in zip(plan.itertuples(), saved.filter(like="interval_").values, strict=True):
        source = pictures[trial.image_name]
        distorted = stimuli.eidolon(source, trial.reach, trial.grain, trial.distortion_seed)
        for interval, file in enumerate(files, start=1):
            is_distorted = (interval == trial.target) == trial.target_is_distorted
            expected = images.colour(stimuli.aperture(distorted if is_distorted else source))
            np.testing.assert_allclose(images.load(tmp_path / "out" / file), expected, atol=0.002)
    with pytest.raises(FileExistsError):
        stimuli.export_session(plan, pictures, tmp_path / "out")
