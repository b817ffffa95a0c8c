"""The hierarchical probit model of accuracy on one metric (Mahncke et al., Fig. 3b)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpy.typing import NDArray
from numpyro import distributions
from scipy import special

from percept_utils.psychometrics.diagnostics import Diagnostics
from percept_utils.psychometrics.offsets import Factor, factor, offsets
from percept_utils.psychometrics.sampling import Draws, sample

_PRIOR_SD = 2  # of the population's mean weights
_INFORMATION = 0.2  # roughly, of one trial about a weight
_NODES = 96
_SCORED_DRAWS = 1000


class _Data(NamedTuple):
    participants: Factor
    nodes: NDArray
    right: NDArray  # participants x nodes
    wrong: NDArray
    chance: float


@dataclass(frozen=True)
class Probit:
    """`draws` has each participant's weights, `b0` and `b1`."""

    chance: float
    draws: Draws
    diagnostics: Diagnostics

    def likelihoods(self, x: NDArray, participant: NDArray, correct: NDArray) -> Iterator[NDArray]:
        """The probability of each answer, for one posterior draw after another."""
        step = max(len(self.draws["b0"]) // _SCORED_DRAWS, 1)
        for b0, b1 in zip(self.draws["b0"][::step], self.draws["b1"][::step], strict=True):
            wrong = (1 - self.chance) * special.ndtr(-b0[participant] - b1[participant] * x)
            yield np.where(correct, 1 - wrong, wrong)

    def predicted(self, x: NDArray, participant: NDArray) -> NDArray:
        """The probability of a correct answer, at each participant's median weights."""
        medians = {name: np.median(draws, 0, keepdims=True) for name, draws in self.draws.items()}
        return next(replace(self, draws=medians).likelihoods(x, participant, np.ones(len(x))))


def standardised_log(values: NDArray) -> NDArray:
    """The z-scored logarithm of absolute values. A 0 counts as half the smallest other value."""
    size = np.abs(values)
    logs = np.log(size.clip(min=size[size > 0].min() / 2 if size.any() else 1))
    return (logs - logs.mean()) / logs.std() if np.ptp(logs) > 1e-12 else np.zeros(len(logs))


def fit_probit(
    x: NDArray, participant: NDArray, correct: NDArray, chance: float, seed: int, draws: int = 1000
) -> Probit:
    """P(correct) = chance + (1 - chance) Phi(b0 + b1 x), for participants numbered from 0.

    Each trial is shared between the two nearest of 96 values of x, which interpolates its log
    likelihood. So a fit's time does not grow with the trials, and all metrics share one compiled
    sampler. Half the nodes are quantiles, so that an outlier cannot thin them where the trials are.
    """
    even = np.linspace(x.min() - 1e-3, x.max() + 1e-3, _NODES // 2)
    nodes = np.sort([*even, *np.quantile(x, np.linspace(0, 1, _NODES // 2))])
    below = np.searchsorted(nodes, x, side="right") - 1
    share = (x - nodes[below]) / (nodes[below + 1] - nodes[below])
    counts = np.zeros((2, participant.max() + 1, _NODES))
    np.add.at(counts, (correct, participant, below), 1 - share)
    np.add.at(counts, (correct, participant, below + 1), share)
    data = _Data(factor(participant, np.ones(len(x))), nodes, counts[1], counts[0], float(chance))
    return Probit(chance, *sample(_model, data, draws, seed))


def _model(data: _Data) -> None:
    b0, b1 = (_weights(name, data.participants)[:, None] for name in ("b0", "b1"))
    log_wrong = jnp.log1p(-data.chance) + jax.scipy.special.log_ndtr(-b0 - b1 * data.nodes)
    log_right = jnp.log(-jnp.expm1(jnp.minimum(log_wrong, -1e-7)))
    numpyro.factor("trials", data.wrong * log_wrong + data.right * log_right)


def _weights(name: str, participants: Factor) -> jax.Array:
    by_participant, sd = offsets(name, participants, _INFORMATION)
    # Weights ~ Normal(mu, sd), with mu integrated out of the prior on their mean.
    spread = jnp.sqrt(_PRIOR_SD**2 + sd**2 / len(by_participant))
    mean = numpyro.sample(f"{name}_mean", distributions.Normal(0, spread))
    return numpyro.deterministic(name, mean + by_participant)
