"""Simulated participants of the main experiment, whose real trials are not public."""

import numpy as np
import pandas as pd

from percept_utils.psychometrics.simulation import simulate
from percept_utils.stimuli.sessions import schedule

CHANCE = 1 / 3
GUESSERS = 4 / 30  # the share that the paper excluded
_IMAGES_A_TYPE = 60


def simulate_cohort(
    size: int, texture_ratio: float, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, list[int]]:
    """The trials, each condition's true threshold, and the participants who only guess.

    Thresholds, width and spreads are round numbers near those that we fitted to the pilot.
    """
    names = {
        kind: [f"{kind}_{number:02d}" for number in range(_IMAGES_A_TYPE)]
        for kind in ("scenes", "textures")
    }
    plan = schedule(names, "oddity", participants=size, seed=seed).query("not practice")
    plan = plan.rename(columns={"reach": "intensity", "image_name": "image"})
    plan = plan[["intensity", "participant", "image", "image_condition", "grain"]]
    plan = plan.astype({"intensity": float, "grain": float})
    guesses = plan["participant"] <= round(size * GUESSERS)
    seeing, guessing = plan[~guesses], plan[guesses]
    ratio = np.where(seeing["image_condition"] == "textures", texture_ratio, 1)
    threshold = (0.7 + 0.14 * seeing["grain"]) * ratio
    seeing, truth = simulate(seeing, threshold, CHANCE, width=2, image_sd=0.45, seed=seed)
    luck = np.random.default_rng([seed, 0, 1]).random(len(guessing)) < CHANCE
    trials = pd.concat([guessing.assign(correct=luck.astype(int)), seeing], ignore_index=True)
    return trials, truth, guessing["participant"].unique().tolist()
