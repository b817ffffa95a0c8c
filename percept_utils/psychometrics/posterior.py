"""What a fitted hierarchical Weibull model says, as tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from percept_utils import checks
from percept_utils.psychometrics.design import Design, design_of
from percept_utils.psychometrics.diagnostics import Diagnostics
from percept_utils.psychometrics.sampling import Draws, summarise
from percept_utils.psychometrics.weibull import probability_wrong

_PREDICTIVE_DRAWS = 400


@dataclass(frozen=True, repr=False)
class Fit:
    """`draws` has `m` (ln threshold) and `log_width` by condition, pair and image, and `lapse`."""

    design: Design
    chance: float
    draws: Draws
    diagnostics: Diagnostics

    def __repr__(self) -> str:
        return f"<Fit of {self.design.cells['trials'].sum():,} trials: {self.diagnostics}>"

    @property
    def thresholds(self) -> pd.DataFrame:
        """A row per condition: its columns, `threshold`, and `lower` and `upper` (95% HDI).

        The threshold is the intensity halfway up the curve, in the user's units: the posterior
        median of its geometric mean over the participants who ran the condition.
        """
        return self.threshold_intervals(0.95)

    def threshold_intervals(self, mass: float) -> pd.DataFrame:
        checks.number("mass", mass, 0.01, 0.999)
        values = np.exp(self.draws["m_condition"])
        return self.design.conditions.assign(**summarise(values, "threshold", mass))

    @property
    def image_effects(self) -> pd.DataFrame:
        """The `factor` by which each image multiplies thresholds (95% HDI), easiest first."""
        effects = summarise(np.exp(self.draws["m_image"]), "factor")
        table = pd.DataFrame({"image": self.design.images, **effects})
        return table.sort_values("factor", ignore_index=True)

    @property
    def lapses(self) -> pd.DataFrame:
        """Each participant's lapse rate, with its 95% HDI."""
        rates = summarise(self.draws["lapse"], "lapse")
        return pd.DataFrame({"participant": self.design.participants, **rates})

    def contrasts(self, condition: str) -> pd.DataFrame:
        """The change in threshold `from` each level of a condition `to` the next, others fixed.

        It is taken within the participants who ran both, or between them if `participants` is 0.
        `lower` and `upper` are the 95% HDI of `difference`; `ratio` has its own.
        """
        table = self.design.conditions
        checks.one_of("condition", condition, list(table.columns))
        others = [name for name in table.columns if name != condition]
        rows = []
        for _, group in table.groupby(others, observed=True) if others else [((), table)]:
            for first, second in pairwise(group.index):
                shared, (before, after) = self._comparable_thresholds(first, second)
                ratio = summarise(after / before, "ratio")
                rows.append(
                    {name: table.loc[first, name] for name in others}
                    | {"from": table.loc[first, condition], "to": table.loc[second, condition]}
                    | {"participants": shared, **summarise(after - before, "difference")}
                    | dict(
                        zip(["ratio", "ratio_lower", "ratio_upper"], ratio.values(), strict=True)
                    )
                )
        return pd.DataFrame(rows)

    def _comparable_thresholds(self, *conditions: int) -> tuple[int, list[NDArray]]:
        pairs = self.design.pairs
        sides = [pairs[pairs["condition"] == condition] for condition in conditions]
        shared = set.intersection(*(set(side["participant"]) for side in sides))
        if shared:
            sides = [side[side["participant"].isin(shared)] for side in sides]
        return len(shared), [np.exp(self.draws["m_pair"][:, side.index].mean(1)) for side in sides]

    def curves(self, points: int = 40) -> pd.DataFrame:
        """Each condition's curve, averaged over its participants and images as its trials are.

        `predicted` is the median proportion correct at `intensity`, with a 90% HDI.
        """
        cells = self.design.cells
        positive = cells.loc[cells["intensity"] > 0, "intensity"]
        grid = np.geomspace(positive.min(), positive.max(), points)
        condition = self._condition_of_curve()
        trials = np.bincount(cells["curve"], cells["trials"])
        weight = trials / np.bincount(condition, trials)[condition]
        starts = np.unique(condition, return_index=True)[1]  # curves are sorted by condition
        every = np.arange(len(weight))[:, None]
        means = [np.add.reduceat(p * weight[:, None], starts) for p in self._predict(every, grid)]
        table = self.design.conditions.loc[np.repeat(self.design.conditions.index, points)]
        summary = summarise(np.reshape(means, (len(means), -1)), "predicted", 0.9)
        return table.assign(intensity=np.tile(grid, len(starts)), **summary).reset_index(drop=True)

    def predictive_check(self, seed: int = 0) -> pd.DataFrame:
        """A row per condition and intensity, pooled over participants and images.

        `observed` has a 90% beta interval (uniform prior). `predicted` is the mean proportion in
        replications drawn from the posterior, with their central 90% interval.
        """
        cells = self.design.cells
        curve, count = cells["curve"].to_numpy(), cells["trials"].to_numpy()
        groups = cells.assign(row=self._condition_of_curve()[curve]).groupby(["row", "intensity"])
        pooled, group = (
            groups[["trials", "correct"]].sum().reset_index(),
            groups.ngroup().to_numpy(),
        )
        random = np.random.default_rng(seed)
        replications = np.array(
            [
                np.bincount(group, random.binomial(count, p)) / pooled["trials"].to_numpy()
                for p in self._predict(curve, cells["intensity"].to_numpy())
            ]
        )
        beta = stats.beta(1 + pooled["correct"], 1 + pooled["trials"] - pooled["correct"])
        return (
            self.design.conditions.loc[pooled["row"]]
            .reset_index(drop=True)
            .assign(
                intensity=pooled["intensity"],
                trials=pooled["trials"],
                observed=pooled["correct"] / pooled["trials"],
                observed_lower=beta.ppf(0.05),
                observed_upper=beta.ppf(0.95),
                predicted=replications.mean(axis=0),
                predicted_lower=np.quantile(replications, 0.05, axis=0, method="lower"),
                predicted_upper=np.quantile(replications, 0.95, axis=0, method="higher"),
            )
        )

    def likelihoods(self, trials: pd.DataFrame) -> Iterator[NDArray]:
        """The probability of each answer in the fitted trials, for one draw after another."""
        if len(self.design.images) == 1:  # it may have been fitted without its images
            trials = trials.drop(columns="image", errors="ignore")
        again = design_of(trials, list(self.design.conditions.columns))
        if not again.cells.equals(self.design.cells):
            raise ValueError("These are not the trials that were fitted.")
        correct = trials["correct"].to_numpy(bool)
        predictions = self._predict(again.curve_of_trial, trials["intensity"].to_numpy(float))
        return (np.where(correct, p, 1 - p) for p in predictions)

    def _condition_of_curve(self) -> NDArray:
        return self.design.pairs["condition"].to_numpy()[self.design.curves["pair"]]

    def _predict(self, curve: NDArray, intensity: NDArray) -> Iterator[NDArray]:
        """The probability correct on these curves, for one posterior draw after another."""
        pair, image = (self.design.curves[name].to_numpy()[curve] for name in ("pair", "image"))
        participant = self.design.pairs["participant"].to_numpy()[pair]
        with np.errstate(divide="ignore"):
            x = np.log(intensity)
        total = len(self.draws["lapse"])
        for index in range(0, total, max(total // _PREDICTIVE_DRAWS, 1)):
            draw = {name: values[index] for name, values in self.draws.items()}
            m = draw["m_pair"][pair] + draw["m_image"][image]
            width = np.exp(draw["log_width_pair"][pair] + draw["log_width_image"][image])
            yield 1 - probability_wrong(x, m, width, draw["lapse"][participant], self.chance)
