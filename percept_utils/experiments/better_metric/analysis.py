"""Choose the parameters and the best rival on the training pairs, and score both on the others."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from percept_utils.datasets import letters
from percept_utils.experiments.better_metric.measure import Settings
from percept_utils.experiments.better_metric.split import is_held_out
from percept_utils.experiments.definition import Tables
from percept_utils.experiments.result import recorded
from percept_utils.metrics.distances.catalogue import FITTED
from percept_utils.psychometrics.comparison import ORACLE
from percept_utils.psychometrics.probit import standardised_log
from percept_utils.psychometrics.regression import fit_curves, log_likelihoods
from percept_utils.tables import significant

CONSTANT, NO_SURROUND = "constant", "without the surround"
_BOOTSTRAPS = 2000


class Answers:
    """The trials, counted: a row for each pair and observer."""

    def __init__(self, images: pd.Index) -> None:
        trials = letters.letter_trials()
        trials = trials.assign(held_out=is_held_out(trials))[trials["image"].isin(images)]
        keys = ["image", "participant", "held_out", "intensity", *letters.CELL]
        self.rows = trials.groupby(keys, as_index=False)["correct"].agg(right="sum", trials="size")
        self.right = self.rows["right"].to_numpy()
        self.wrong = self.rows["trials"].to_numpy() - self.right
        self.held_out = self.rows["held_out"].to_numpy()

    def predict(self, values: pd.Series, fitted: NDArray, by: tuple[str, ...] = ()) -> NDArray:
        """From a value for each pair, by each observer's curve through the `fitted` rows."""
        x = standardised_log(values[self.rows["image"]].to_numpy())
        group = self.rows.groupby(["participant", *by]).ngroup().to_numpy()
        return fit_curves(x, group, self.right * fitted, self.wrong * fitted, letters.CHANCE)

    def oracle(self, fitted: NDArray) -> NDArray:
        amplitudes = self.rows.groupby("image")["intensity"].first()
        return self.predict(amplitudes, fitted, tuple(letters.CELL))

    def scores(self, predicted: NDArray) -> NDArray:
        return log_likelihoods(predicted, self.right, self.wrong)

    def ranked(self, candidates: pd.DataFrame, fitted: NDArray) -> pd.Series:
        """Each column's log-likelihood on the rows that it is fitted to, best first."""
        totals = candidates.apply(lambda each: self.scores(self.predict(each, fitted)) @ fitted)
        return totals.sort_values(ascending=False, kind="stable")

    def share(self, start: NDArray, own: NDArray, end: NDArray, rows: NDArray, seed: int) -> Any:
        """How far `own` gets from `start` to `end`, with a 95% bootstrap interval over pairs."""
        scores = pd.DataFrame(np.transpose([self.scores(p) for p in (start, own, end)]))
        by_pair = scores[rows].groupby(self.rows["image"]).sum().to_numpy()
        picks = np.random.default_rng(seed).integers(len(by_pair), size=(_BOOTSTRAPS, len(by_pair)))
        low, middle, high = np.vstack([by_pair.sum(0), by_pair[picks].sum(1)]).T
        shares = (middle - low) / (high - low)
        lower, upper = np.quantile(shares[1:], [0.025, 0.975])
        return {"share": shares[0], "lower": lower, "upper": upper, "pairs": len(by_pair)}


def analyse(tables: Tables, settings: Settings, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    grid = tables["_grid"].pivot(index="image", columns=["frequency", "exponent"], values="value")
    # Measuring the rivals takes ten times as long as all the rest, so their values are reused.
    rivals = recorded("metric_comparison")[0].tables["letter_values"].set_index("image")
    answers = Answers(grid.index)
    training = ~answers.held_out
    surface = answers.ranked(grid, training)
    yield "surface", surface.rename("log_likelihood").reset_index()
    best, rival = surface.index[0], answers.ranked(rivals, training).index[0]
    yield "values", significant(grid[best].to_frame(FITTED)).reset_index()

    models = {CONSTANT: grid[best] * 0, FITTED: grid[best], **rivals}
    if 0 in settings.exponents:
        models[NO_SURROUND] = grid[surface.xs(0, level="exponent", drop_level=False).index[0]]
    predicted = {name: answers.predict(values, training) for name, values in models.items()}
    predicted[ORACLE] = answers.oracle(training)
    rows = [
        {
            "model": name,
            "training": answers.scores(own) @ training,
            "held_out": answers.scores(own) @ answers.held_out,
            **answers.share(predicted[CONSTANT], own, predicted[ORACLE], answers.held_out, seed),
        }
        for name, own in predicted.items()
    ]
    yield "models", pd.DataFrame(rows).sort_values("held_out", ascending=False, ignore_index=True)

    three = [predicted[name] for name in (rival, FITTED, ORACLE)]
    unseen, choices = _each_frequency_unseen(answers, grid, rivals[rival])
    tests = {
        "training pairs": (three, training),
        "held-out pairs": (three, answers.held_out),
        "held-out pairs and frequency": ([*unseen, three[-1]], answers.held_out),
    }
    gaps = (
        {"test": name, "rival": rival, **answers.share(start, own, end, scored, seed)}
        for name, ((start, own, end), scored) in tests.items()
    )
    yield "gap", pd.DataFrame(gaps)
    named = dict(zip(["rival", FITTED, ORACLE], [*unseen, three[-1]], strict=True))
    scores = pd.DataFrame({name: answers.scores(own) for name, own in named.items()})
    by_frequency = scores[answers.held_out].groupby(answers.rows["frequency"]).sum()
    yield "frequencies", choices.join(by_frequency).reset_index()
    yield "curves", _curves(answers, {name: predicted[name] for name in (rival, FITTED)})


def _each_frequency_unseen(
    answers: Answers, grid: pd.DataFrame, rival: pd.Series
) -> tuple[NDArray, pd.DataFrame]:
    """The rival's predictions and ours for each frequency, when all is fitted to the others."""
    predictions, choices = np.zeros((2, len(answers.rows))), {}
    for frequency, rows in answers.rows.groupby("frequency"):
        fitted = ~answers.held_out & ~answers.rows.index.isin(rows.index)
        choices[frequency] = best = answers.ranked(grid, fitted).index[0]
        for target, values in zip(predictions, (rival, grid[best]), strict=True):
            target[rows.index] = answers.predict(values, fitted)[rows.index]
    table = pd.DataFrame.from_dict(choices, "index", columns=["band", "exponent"])
    return predictions, table.rename_axis("frequency")


def _curves(answers: Answers, predicted: dict[str, NDArray]) -> pd.DataFrame:
    """Accuracy on the held-out pairs, observed and predicted, by cell and amplitude."""
    rows = answers.rows
    counts = {"observed": rows["right"]} | {k: p * rows["trials"] for k, p in predicted.items()}
    groups = rows.assign(**counts)[answers.held_out].groupby([*letters.CELL, "intensity"])
    trials = groups["trials"].sum()
    return groups[list(counts)].sum().div(trials, axis=0).assign(trials=trials).reset_index()
