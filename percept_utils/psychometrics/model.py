"""The hierarchical Weibull model (Mahncke et al., Fig. 3a)."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from numpy.typing import NDArray
from numpyro import distributions

from percept_utils import checks
from percept_utils.psychometrics.design import Design, design_of
from percept_utils.psychometrics.offsets import Factor, factor, offsets
from percept_utils.psychometrics.posterior import Fit
from percept_utils.psychometrics.sampling import sample
from percept_utils.psychometrics.weibull import probability_wrong

MAX_LAPSE = 0.2
# The prior mean of each curve parameter, and roughly what one trial tells about it.
_PRIOR_MEANS = {"m": 0.0, "log_width": 1.0}
_INFORMATION = {"m": 0.15, "log_width": 0.04, "lapse": 0.005}


class _Data(NamedTuple):
    conditions: Factor
    pairs: Factor
    images: dict[str, Factor]  # for each curve parameter
    participants: Factor
    participant_of_pair: NDArray
    pair_of_curve: NDArray
    image_of_curve: NDArray
    curve_of_cell: NDArray
    x: NDArray  # standardised ln intensity
    right: NDArray
    wrong: NDArray
    chance: float


def fit(
    trials: pd.DataFrame,
    chance: float = 0.5,
    seed: int = 0,
    conditions: Sequence[str] | None = None,
    draws: int = 1000,
) -> Fit:
    """Fit a threshold to each condition, with offsets for participants and images, and lapses.

    `trials` is as `read_trials` gives it: by default, every column but `intensity`, `correct`,
    `participant` and `image` is a condition. `chance` is the proportion correct by guessing.
    Each of four chains makes `draws` draws, or twice as many if that does not converge.
    """
    checks.number("chance", chance, 0, 0.75)
    checks.whole_number("draws", draws, 10, 100_000)
    checks.seed(seed)
    design = design_of(trials, conditions)
    cells = design.cells
    # Trials at intensity 0 are at chance whatever the parameters, so they get no weight.
    seen = (cells["intensity"] > 0).to_numpy()
    count, right = cells["trials"].to_numpy() * seen, cells["correct"].to_numpy() * seen
    # The priors are stated on a standardised axis, which makes the fit the same in any unit.
    x = np.log(cells["intensity"].where(seen, 1).to_numpy())
    centre = np.average(x, weights=count)
    spread = np.sqrt(np.average((x - centre) ** 2, weights=count))
    if spread < 1e-9:
        raise ValueError("A threshold needs at least two different intensities above 0.")

    curve = cells["curve"].to_numpy()
    pair_of_curve, image_of_curve = design.curves.to_numpy().T
    condition_of_pair, participant_of_pair = design.pairs.to_numpy().T
    pair = pair_of_curve[curve]
    data = _Data(
        conditions=factor(condition_of_pair[pair], count),
        pairs=factor(pair, count, group=condition_of_pair),
        images=_image_factors(design, count),
        participants=factor(participant_of_pair[pair], count),
        participant_of_pair=participant_of_pair,
        pair_of_curve=pair_of_curve,
        image_of_curve=image_of_curve,
        curve_of_cell=curve,
        x=(x - centre) / spread * seen,
        right=right.astype(float),
        wrong=(count - right).astype(float),
        chance=float(chance),
    )
    found, diagnostics = sample(_model, data, draws, seed)
    for name in found:
        if name.startswith("m_"):
            found[name] *= spread
    for level in ("condition", "pair"):
        found[f"m_{level}"] += centre
        found[f"log_width_{level}"] += np.log(spread)
    return Fit(design, chance, found, diagnostics)


def _image_factors(design: Design, count: NDArray) -> dict[str, Factor]:
    """An image that has only one intensity says nothing about width, so gets no offset in that."""
    image, sets = design.curves["image"].to_numpy()[design.cells["curve"]], design.image_sets()[1]
    has_slope = design.cells["intensity"].groupby(image).nunique().to_numpy() > 1
    alone = sets.max() + 1 + np.arange(len(sets))  # a group of one has the offset 0
    groups = np.unique(np.where(has_slope, sets, alone), return_inverse=True)[1]
    return {"m": factor(image, count, sets), "log_width": factor(image, count, groups)}


def _model(data: _Data) -> None:
    m, log_width = (_curve_parameter(name, data) for name in _PRIOR_MEANS)
    lapse = _lapses(data)[data.participant_of_pair][data.pair_of_curve]
    # One gather, since its gradient, a scatter, is the slowest step on the CPU.
    m, width, lapse = jnp.stack([m, jnp.exp(log_width), lapse], axis=1)[data.curve_of_cell].T
    wrong = probability_wrong(data.x, m, width, lapse, data.chance, jnp).clip(1e-12, 1 - 1e-6)
    numpyro.factor("trials", data.wrong * jnp.log(wrong) + data.right * jnp.log1p(-wrong))


def _curve_parameter(name: str, data: _Data) -> jax.Array:
    by_condition, sd = offsets(f"{name}_condition", data.conditions, _INFORMATION[name])
    by_pair, _ = offsets(f"{name}_pair", data.pairs, _INFORMATION[name])
    by_image, _ = offsets(f"{name}_image", data.images[name], _INFORMATION[name])
    # Conditions ~ Normal(mu, sd) with mu ~ Normal(prior mean, 1), and mu integrated out.
    spread = jnp.sqrt(1 + sd**2 / len(by_condition))
    mean = _PRIOR_MEANS[name] + numpyro.sample(f"{name}_mean", distributions.Normal(0, spread))
    conditions = numpyro.deterministic(f"{name}_condition", mean + by_condition)
    pairs = numpyro.deterministic(f"{name}_pair", conditions[data.pairs.group] + by_pair)
    images = numpyro.deterministic(f"{name}_image", by_image)
    return pairs[data.pair_of_curve] + images[data.image_of_curve]


def _lapses(data: _Data) -> jax.Array:
    """Logit-normal within (0, 0.2), about a typical rate that is Beta(1, 10) cut at 0.2."""
    logit = numpyro.sample("lapse_logit", distributions.Logistic(0, 1))
    numpyro.factor("lapse_prior", 9 * jnp.log1p(-MAX_LAPSE * jax.nn.sigmoid(logit)))
    by_participant, _ = offsets("lapse", data.participants, _INFORMATION["lapse"])
    return numpyro.deterministic("lapse", MAX_LAPSE * jax.nn.sigmoid(logit + by_participant))
