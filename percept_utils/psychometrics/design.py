"""Trials, checked and counted into the binomial cells that a model sees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from percept_utils.psychometrics.trials import ROLES

MAX_CELLS, MAX_CONDITIONS, MAX_EFFECTS = 500_000, 500, 20_000
#: Columns that a fit's tables put beside the conditions.
_RESERVED = {"threshold", "lower", "upper", "trials", "observed", "predicted", "slope", "truth"}
_RESERVED |= {"from", "to", "participants", "difference", "ratio"}


@dataclass(frozen=True)
class Design:
    """Integer columns number the rows of the table before them."""

    conditions: pd.DataFrame  # the user's condition columns
    participants: pd.Index
    images: pd.Index
    pairs: pd.DataFrame  # condition, participant: who ran what
    curves: pd.DataFrame  # pair, image
    cells: pd.DataFrame  # curve, intensity, trials, correct
    curve_of_trial: np.ndarray

    def image_sets(self) -> tuple[np.ndarray, np.ndarray]:
        """The set that each condition, and each image, belongs to.

        Conditions that share an image are in one set. Scenes and textures make two.
        """
        count = len(self.conditions)
        links = (
            self.pairs["condition"].to_numpy()[self.curves["pair"]],
            count + self.curves["image"],
        )
        graph = sparse.coo_array((np.ones(len(self.curves)), links), 2 * [count + len(self.images)])
        sets = sparse.csgraph.connected_components(graph, directed=False)[1]
        return sets[:count], sets[count:]


def design_of(trials: pd.DataFrame, conditions: Sequence[str] | None) -> Design:
    if conditions is None:
        conditions = [name for name in trials.columns if name not in ROLES]
    names = [conditions] if isinstance(conditions, str) else list(conditions)
    check_trials(trials, names)
    trials = trials.reset_index(drop=True)
    condition, condition_table = _number(trials[names])
    everyone = pd.Series("all", trials.index)
    participant, participants = pd.factorize(trials.get("participant", everyone), sort=True)
    image, images = pd.factorize(trials.get("image", everyone), sort=True)
    pair, pairs = _number(pd.DataFrame({"condition": condition, "participant": participant}))
    curve, curves = _number(pd.DataFrame({"pair": pair, "image": image}))
    counts = trials["correct"].astype(int).groupby([curve, trials["intensity"].astype(float)])
    cells = counts.agg(trials="size", correct="sum").rename_axis(["curve", "intensity"])

    for what, count, limit in [
        (f"conditions (every combination of {names})", len(condition_table), MAX_CONDITIONS),
        ("images and participant-condition pairs", len(pairs) + len(images), MAX_EFFECTS),
        ("distinct cells of participant, condition, image and intensity", len(cells), MAX_CELLS),
    ]:
        if count > limit:
            raise ValueError(f"There are {count:,} {what}; the limit is {limit:,}.")
    blank = trials["intensity"].groupby(condition).max() == 0
    if blank.any():
        which = condition_table.iloc[blank.idxmax()].to_dict()
        raise ValueError(f"Every intensity is 0 in {which or 'the trials'}: there is no threshold.")
    return Design(condition_table, participants, images, pairs, curves, cells.reset_index(), curve)


def _number(table: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """For each row, the number of its kind; and the kinds, sorted."""
    if table.columns.empty:
        return np.zeros(len(table), int), pd.DataFrame(index=range(1))
    numbers = table.groupby(list(table.columns), observed=True).ngroup().to_numpy()
    return numbers, table.iloc[np.unique(numbers, return_index=True)[1]].reset_index(drop=True)


def check_trials(trials: pd.DataFrame, conditions: list[str]) -> None:
    for name in ["intensity", "correct", *conditions]:
        if name not in trials.columns:
            present = ", ".join(map(str, trials.columns))
            raise ValueError(f"The trials have no column {name!r}, only: {present}.")
    if clashes := set(conditions) & (_RESERVED | set(ROLES)):
        raise ValueError(f"A condition cannot be called {clashes.pop()!r}; rename that column.")
    if trials.empty:
        raise ValueError("There are no trials.")
    intensity = trials["intensity"]
    if not pd.api.types.is_numeric_dtype(intensity):
        raise ValueError(f"Column 'intensity' holds {intensity.dtype}, not numbers.")
    faults = {
        name: (trials[name].isna(), "is missing")
        for name in trials
        if name in conditions or name in ROLES
    }
    faults["intensity"] = (
        ~(intensity.astype(float).between(0, np.inf, "left")),
        "is not a number from 0 up",
    )
    faults["correct"] = ~trials["correct"].isin([0, 1]), "is not 0 or 1"
    for name, (bad, why) in faults.items():
        if bad.any():
            raise ValueError(
                f"Column {name!r}, row {bad.idxmax()}: {trials[name][bad].iloc[0]} {why}."
            )
