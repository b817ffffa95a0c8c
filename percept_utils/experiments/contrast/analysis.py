"""Log-linearity, and the inversion of responses to contrasts that can be set beside people's."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import boxcox

from percept_utils import datasets
from percept_utils.experiments.contrast.measure import Settings
from percept_utils.experiments.curves import correlation, first_crossing, interpolate, safe_log
from percept_utils.experiments.definition import Tables

STANDARD_FREQUENCY = 5.0  # c/deg, in Georgeson & Sullivan
_EXPONENTS = np.linspace(-3, 3, 601)
_BOOTSTRAPS = 1000


def analyse(tables: Tables, settings: Settings, seed: int) -> Iterator[tuple[str, pd.DataFrame]]:
    if len(settings.contrasts) < 3 or len(settings.frequencies) < 2:
        return
    response = tables["response"]
    yield "log_linearity", log_linearity(response)
    grids = {layer: grid(response, layer) for layer in response["layer"].unique()}
    yield "iso_output", _stack({layer: iso_output(g) for layer, g in grids.items()}, ["layer"])
    human = datasets.contrast_matching()
    predictions = {
        (layer, alignment): predict_matches(curves, human, degrees)
        for layer, curves in grids.items()
        for alignment, degrees in image_degrees(curves, human).items()
    }
    scores = {key: score_matches(table, human, seed) for key, table in predictions.items()}
    yield "matches", _stack(predictions, ["layer", "alignment"])
    yield "matching", _stack(scores, ["layer", "alignment"])


def _stack(parts: dict[Any, pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    return pd.concat(parts, names=keys).reset_index(keys).reset_index(drop=True)


def grid(response: pd.DataFrame, layer: str, measure: str = "change") -> pd.DataFrame:
    """One layer's response, with contrast down the rows and frequency along the columns."""
    rows = response[response["layer"] == layer]
    return rows.pivot(index="contrast", columns="frequency", values=measure)


def _r2(x: NDArray, y: NDArray) -> NDArray:
    return correlation(x, y) ** 2


def log_linearity(response: pd.DataFrame) -> pd.DataFrame:
    """For each layer, R² on log contrast, averaged over frequencies, with its SE over them.

    `exponent` is the p for which a + b (c^p - 1) / p fits best, with a and b free at each
    frequency: 1 is a linear response and 0 a logarithmic one.
    """
    rows = []
    for layer, kind in response[["layer", "kind"]].drop_duplicates().itertuples(index=False):
        curves = grid(response, layer)
        contrasts, values = curves.index.to_numpy(), curves.to_numpy().T
        r2 = _r2(np.log(contrasts), values)
        fits = _r2(boxcox(contrasts, _EXPONENTS[:, None, None]), values).mean(1)
        rows.append(
            {
                "layer": layer,
                "kind": kind,
                "r2": r2.mean(),
                "r2_se": r2.std(ddof=1) / np.sqrt(len(r2)),
                "exponent": np.nan if np.isnan(fits).all() else _EXPONENTS[np.nanargmax(fits)],
                "r2_absolute": _r2(
                    np.log(contrasts), grid(response, layer, "absolute_change").to_numpy().T
                ).mean(),
            }
        )
    return pd.DataFrame(rows)


def _log(curves: pd.DataFrame) -> NDArray:
    return safe_log(curves.to_numpy())


def _log_curve(curves: pd.DataFrame, frequency: float) -> NDArray:
    """Log response at each contrast, interpolated in log frequency; NaN outside the grid."""
    known = np.log(curves.columns.to_numpy(float))
    return np.array([interpolate(np.log(frequency), known, row) for row in _log(curves)])


def _contrast_for(curves: pd.DataFrame, frequency: float, log_output: float) -> float:
    """The lowest contrast at which the response rises through an output, or NaN."""
    curve, log_contrasts = _log_curve(curves, frequency), np.log(curves.index.to_numpy())
    return float(np.exp(first_crossing(log_output, log_contrasts, curve)))


def iso_output(curves: pd.DataFrame) -> pd.DataFrame:
    """The contrast that gives a set output at each frequency; NaN outside the grid.

    Curve n has the largest output that the n-th contrast gives at any frequency.
    """
    outputs = _log(curves).max(axis=1)
    return pd.DataFrame(
        {"curve": number, "frequency": f, "contrast": _contrast_for(curves, f, output)}
        for number, output in enumerate(outputs, start=1)
        for f in curves.columns
    )


def image_degrees(curves: pd.DataFrame, human: pd.DataFrame) -> dict[str, float]:
    """The image's width in degrees, which turns cycles a degree into cycles an image.

    `minima` is the paper's alignment: the minima of the two lowest curves coincide. `ranges` is
    exploratory: the two highest frequencies coincide.
    """
    lowest = human[human["standard"] == human["standard"].min()]
    return {
        "minima": curves.iloc[0].idxmax() / lowest.loc[lowest["match"].idxmin(), "frequency"],
        "ranges": curves.columns.max() / human["frequency"].max(),
    }


def predict_matches(curves: pd.DataFrame, human: pd.DataFrame, degrees: float) -> pd.DataFrame:
    """For each human match, the contrast that gives the layer the same output as the standard.

    `curve` numbers the standards from the lowest. Points outside the grid are NaN.
    """
    at_standard = _log_curve(curves, STANDARD_FREQUENCY * degrees)
    log_contrasts = np.log(curves.index.to_numpy())
    predicted = [
        _contrast_for(curves, f * degrees, interpolate(np.log(c), log_contrasts, at_standard))
        for c, f in zip(human["standard"], human["frequency"], strict=True)
    ]
    return pd.DataFrame(
        {
            "image_degrees": degrees,
            "curve": human["standard"].rank(method="dense").astype(int),
            "frequency": human["frequency"],
            "contrast": predicted,
        }
    )


def score_matches(prediction: pd.DataFrame, human: pd.DataFrame, seed: int) -> pd.DataFrame:
    """R² in log contrast with its 95% bootstrap interval, and that of "match = standard"."""
    kept = prediction["contrast"].notna()
    scores = dict.fromkeys(["r2", "lower", "upper", "r2_null"], np.nan)
    if kept.sum() > 2:
        predicted = np.log(prediction["contrast"][kept].to_numpy())
        match, standard = np.log(human.loc[kept, ["match", "standard"]].to_numpy().T)
        picks = np.random.default_rng(seed).integers(len(match), size=(_BOOTSTRAPS, len(match)))
        lower, upper = pd.Series(_r2(predicted[picks], match[picks])).quantile([0.025, 0.975])
        values = [_r2(predicted, match), lower, upper, _r2(standard, match)]
        scores = dict(zip(scores, map(float, values), strict=True))
    degrees = prediction["image_degrees"].iloc[0]
    return pd.DataFrame([{"image_degrees": degrees, "points": int(kept.sum()), **scores}])
