"""The trials of an Eidolon experiment, and the files that a program needs to show them."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from percept_utils import checks, images, tables
from percept_utils.stimuli.display import aperture
from percept_utils.stimuli.eidolons import eidolon
from percept_utils.storage import StrPath
from percept_utils.viewing import Viewing

INTERVALS = {"two_interval": 2, "oddity": 3}


def schedule(
    names: Mapping[str, Sequence[str]],
    task: str = "oddity",
    participants: int = 1,
    grains: Sequence[float] = (1, 3, 5, 7, 10),
    reaches: Sequence[float] = (1, 2, 3, 4, 8),
    images_a_type: int = 10,
    seed: int = 0,
) -> pd.DataFrame:
    """A row per trial; the defaults are Mahncke et al.'s main experiment.

    `names` lists the images of each `image_condition`, and each participant gets their own few.
    Block 0 is practice, at the middle grain and the largest reach. Each later block has one grain,
    and every image at every reach once. `target` is the interval to report, counted from 1: the
    distorted one or, in the oddity task, the odd one, which may be the original.
    """
    checks.one_of("task", task, INTERVALS)
    checks.whole_number("participants", participants, 1, 10_000)
    checks.distinct_numbers("grains", grains, 0.01, 1000)
    checks.distinct_numbers("reaches", reaches, 0, 10_000)
    checks.whole_number("images_a_type", images_a_type, 1, min(map(len, names.values()), default=0))
    checks.seed(seed)
    every = [name for group in names.values() for name in group]
    if len(set(every)) < len(every):
        raise ValueError("Each image needs a name of its own, across image conditions too.")

    rows: list[dict[str, Any]] = []
    for participant in range(1, participants + 1):
        random = np.random.default_rng([seed, participant])
        own = [
            (kind, list(group)[index])
            for kind, group in names.items()
            for index in random.choice(len(group), images_a_type, replace=False)
        ]
        practice = (sorted(grains)[len(grains) // 2], [max(reaches)])
        blocks = [practice, *((grains[i], reaches) for i in random.permutation(len(grains)))]
        for block, (grain, levels) in enumerate(blocks):
            trials = list(itertools.product(own, levels))
            for index in random.permutation(len(trials)):
                (kind, name), reach = trials[index]
                where, which = random.random(2)  # drawn alike in both tasks, so they share images
                rows.append(
                    {
                        "participant": participant,
                        "block": block,
                        "practice": block == 0,
                        "image_condition": kind,
                        "image_name": name,
                        "grain": grain,
                        "reach": reach,
                        "distortion_seed": int(random.integers(2**31)),
                        "target": 1 + int(where * INTERVALS[task]),
                        "target_is_distorted": task != "oddity" or which < 0.5,
                    }
                )
    table = pd.DataFrame(rows).assign(task=task)
    table.insert(1, "trial", table.groupby("participant").cumcount() + 1)
    return table


def export_session(
    trials: pd.DataFrame,
    pictures: Mapping[str, ArrayLike],
    folder: StrPath,
    viewing: Viewing | None = None,
) -> pd.DataFrame:
    """Write a `schedule`'s images, in their aperture, and schedule.csv into a new folder.

    The table gains `interval_1`, `interval_2` and, for oddity, `interval_3`: the file to show in
    each, relative to the folder. PsychoPy reads it as a conditions file.
    """
    folder = Path(folder)
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty. Choose a new folder.")
    for name in trials["image_name"].unique():
        checks.one_of("image", name, pictures)
    sources = {name: images.check(pictures[name]) for name in trials["image_name"].unique()}
    (folder / "images").mkdir(parents=True)
    files: dict[tuple[Any, ...], str] = {}

    def file_of(name: str, *distortion: Any) -> str:
        key = (name, *distortion)
        if key not in files:  # numbered, so that no image's name can become a path
            files[key] = f"images/{len(files):05d}.png"
            picture = eidolon(sources[name], *distortion) if distortion else sources[name]
            images.save(aperture(picture, viewing), folder / files[key])
        return files[key]

    shown = []
    for trial in trials.itertuples():
        original = file_of(trial.image_name)
        distorted = file_of(trial.image_name, trial.reach, trial.grain, trial.distortion_seed)
        odd, other = (distorted, original) if trial.target_is_distorted else (original, distorted)
        intervals = range(1, INTERVALS[trial.task] + 1)
        shown.append({f"interval_{n}": odd if n == trial.target else other for n in intervals})
    table = pd.concat([trials.reset_index(drop=True), pd.DataFrame(shown)], axis=1)
    tables.write_csv(table, folder / "schedule.csv")
    return table
