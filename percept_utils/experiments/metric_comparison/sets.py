"""The two sets of real trials, and which metric values belong to each trial."""

from pathlib import Path

import pandas as pd

from percept_utils import images
from percept_utils.datasets import pilot
from percept_utils.psychometrics.trials import read_trials

LETTERS, PILOT = "letters", "pilot"


def pilot_trials() -> pd.DataFrame:
    return read_trials(pilot.files(), **pilot.COLUMNS)


def true_images(folder: str, names: list[str]) -> dict[str, Path]:
    """For each of the pilot's images, the one file in the folder that bears its name."""
    files = images.in_folder(folder)
    found = {n: [file for file in files if file.stem.casefold() == n.casefold()] for n in names}
    if unclear := [name for name in names if len(found[name]) != 1]:
        raise ValueError(
            f"{folder} needs exactly one file for each of the pilot's images, but has none or "
            f"several for {', '.join(unclear)}."
        )
    return {name: file for name, (file,) in found.items()}


def letter_values(trials: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """A row for each trial, and a column for each metric."""
    return table.set_index("image").loc[trials["image"]].set_axis(trials.index)


def pilot_values(trials: pd.DataFrame, table: pd.DataFrame, by_image: bool) -> pd.DataFrame:
    """The same, as means over the trial's own image or over the stand-ins of its condition."""
    keys = ["image" if by_image else "image_condition", "grain", "reach"]
    means = table.groupby(keys).mean(numeric_only=True)
    cells = pd.MultiIndex.from_frame(trials.rename(columns={"intensity": "reach"})[keys])
    return means.loc[cells].set_axis(trials.index)
