"""Claims C1 to C5. The criteria are those of data/claims.csv."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from percept_utils.experiments.contrast.analysis import grid
from percept_utils.experiments.result import Result
from percept_utils.experiments.verdicts import (
    NOT_TESTABLE,
    Finding,
    is_control,
    largest_runs,
    verdict,
)

_SCRAMBLES = 3
_PUBLISHED_MATCHING = {"prob": 0.94, "first": 0.96}


def findings(results: list[Result]) -> Iterator[Finding]:
    usable = [r for r in results if "prob" in set(r.tables["response"]["layer"])]
    trained = [result for result in usable if not is_control(result)]
    for result in largest_runs(trained):
        curves = grid(result.tables["response"], "prob")
        yield from _band_pass(result.network, curves)
        yield from _constancy(result.network, curves)
        if "log_linearity" in result.tables:
            yield from _log_linear(result)
            yield _scrambled(result.network, usable)
            yield _matching(result)


def _band_pass(network: str, curves: pd.DataFrame) -> Iterator[Finding]:
    peaks = curves[curves.index <= 4 / 128].idxmax(axis=1)
    if len(peaks) and len(curves.columns) > 2:
        ours = f"peaks at {', '.join(f'{peak:g}' for peak in peaks)} cycles an image"
        yield Finding("C1", network, ours, verdict(not peaks.isin(curves.columns[[0, -1]]).any()))


def _constancy(network: str, curves: pd.DataFrame) -> Iterator[Finding]:
    if {1 / 128, 1} <= set(curves.index) and len(curves.columns) > 2:
        low, high = (curves.std(axis=1) / curves.mean(axis=1))[[1 / 128, 1]]
        ours = f"coefficient of variation {high:.2f} at contrast 1, {low:.2f} at 1/128"
        yield Finding("C2", network, ours, verdict(high < low / 2))


def _log_linear(result: Result) -> Iterator[Finding]:
    table = result.tables["log_linearity"].set_index("layer")
    prob, convolutions = table.loc["prob"], table.loc[table["kind"] == "conv", "r2"]
    if len(convolutions):
        median = convolutions.median()
        ours = (
            f"R² {prob.r2:.3f} (SE {prob.r2_se:.3f}), median convolution {median:.3f}, "
            f"exponent {prob.exponent:.2f}"
        )
        holds = prob.r2 >= 0.93 and prob.r2 > median and abs(round(prob.exponent, 2)) <= 0.3
        yield Finding("C3", result.network, ours, verdict(holds))


def _scrambled(network: str, results: list[Result]) -> Finding:
    def design(result: Result) -> list[object]:
        return [result.settings[key] for key in ("contrasts", "frequencies", "repeats")]

    def r2(result: Result) -> float:
        return result.tables["log_linearity"].set_index("layer").loc["prob", "r2"]

    for trained in sorted(results, key=lambda result: -result.provenance["stimuli"]):
        if trained.network != network or "log_linearity" not in trained.tables:
            continue
        controls = {
            control.provenance["weights_hash"]: r2(control)
            for control in results
            if control.network == f"{network}:scrambled" and design(control) == design(trained)
        }
        if len(controls) >= _SCRAMBLES:
            values = np.array(list(controls.values()))
            ours = (
                f"R² {values.mean():.3f} scrambled ({values.min():.3f} to {values.max():.3f}), "
                f"{r2(trained):.3f} trained, {trained.settings['repeats']} gratings a cell"
            )
            return Finding("C4", network, ours, verdict(r2(trained) - values.mean() >= 0.15))
    return Finding("C4", network, "needs three scrambles of the same size", NOT_TESTABLE)


def _matching(result: Result) -> Finding:
    if "matching" not in result.tables:
        return Finding("C5", result.network, "the human matches were out of reach", NOT_TESTABLE)
    table = result.tables["matching"].query("alignment == 'minima'").set_index("layer")
    first = next(layer for layer in table.index if layer != "data")
    texts, parts = [], []
    for layer, published in zip(["prob", first], _PUBLISHED_MATCHING.values(), strict=True):
        row = table.loc[layer]
        parts.append(abs(row.r2 - published) <= 0.10 and row.r2 > row.r2_null)
        texts.append(
            f"{layer} has the standard outside its grid"
            if np.isnan(row.r2)
            else f"{layer} R² {row.r2:.2f} (95% CI {row.lower:.2f} to {row.upper:.2f}, "
            f"null {row.r2_null:.2f})"
        )
    return Finding("C5", result.network, ", ".join(texts), verdict(*parts))
