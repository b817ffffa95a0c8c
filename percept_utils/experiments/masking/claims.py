"""Claims M1 to M9. The criteria are those of data/claims.csv."""

from collections.abc import Iterator
from itertools import combinations

import pandas as pd
from scipy import stats

from percept_utils.experiments.masking.predictors import EARLY, HEADLINE, STATISTICS, in_table_5
from percept_utils.experiments.masking.sets import OWN
from percept_utils.experiments.result import Result
from percept_utils.experiments.verdicts import (
    NOT_REPLICATED,
    NOT_TESTABLE,
    PARTLY,
    Finding,
    is_baseline,
    verdict,
)

Runs = dict[str, Result]  # by network
_FEWEST_PATCHES = 100  # for the claims that need no people


def findings(results: list[Result]) -> Iterator[Finding]:
    yield Finding("M1", "Alam et al.", "their database is not available", NOT_TESTABLE)
    by_set: dict[str, Runs] = {}
    for result in sorted(results, key=lambda result: -result.provenance["stimuli"]):
        for name in result.tables["statistics"]["set"].unique():
            by_set.setdefault(name, {}).setdefault(result.network, result)
    for name, runs in by_set.items():
        trained = {network: run for network, run in runs.items() if not is_baseline(run)}
        scored = {n: run for n, run in runs.items() if not part(run, "scores", name).empty}
        for network, run in trained.items():
            if network in scored:
                yield from _against_people(name, run)
                yield from _against_models(name, run, _alike(run, scored))
            elif _has_enough_patches(name, run):
                yield _robust_without_people(name, run)
        yield from _agreement(name, trained)


def part(run: Result, table: str, name: str) -> pd.DataFrame:
    """One set's rows of a table, which are none if the run lacks it."""
    rows = run.tables.get(table, pd.DataFrame({"set": []}))
    return rows[rows["set"] == name]


def _alike(run: Result, others: Runs) -> Runs:
    def design(result: Result) -> list[object]:
        keys = ("patches", "kodak_patches", "items", "levels", "repeats")
        return [result.provenance["seed"], result.settings["scales"][0]] + [
            result.settings[key] for key in keys
        ]

    return {network: other for network, other in others.items() if design(other) == design(run)}


def _scores(run: Result, name: str) -> pd.DataFrame:
    return part(run, "scores", name).set_index("predictor")


def _listed(values: pd.Series | dict[str, float]) -> str:
    return ", ".join(f"{title} {value:.2f}" for title, value in values.items())


def _against_people(name: str, run: Result) -> Iterator[Finding]:
    subject, scores = f"{run.network}, {name}", _scores(run, name)
    own, rivals = scores.loc[HEADLINE], scores.loc[list(STATISTICS), "srocc"].abs()
    ours = (
        f"SROCC {own.srocc:.2f} (95% CI {own.srocc_lower:.2f} to {own.srocc_upper:.2f}), "
        f"R² {own.r2:.2f}, RMSE {own.rmse:.2f}; masker's contrast {rivals['RMS contrast']:.2f}"
    )
    holds = own.srocc >= 0.6 and own.srocc > rivals["RMS contrast"]
    yield Finding("M1", subject, ours, verdict(holds))
    ours = f"SROCC {own.srocc:.2f}, against {_listed(rivals)}"
    yield Finding("M2", subject, ours, verdict(all(own.srocc > rivals)))
    for best in [] if run.settings["layers"] else part(run, "best_layer", name).itertuples():
        ours = f"{best.layer}, at depth {best.depth:.0%}; held-out R² {best.cross_validated:.2f}"
        yield Finding("M3", subject, ours, verdict(0.2 <= best.depth <= 0.8))
    r2 = scores.loc[scores.index.map(in_table_5), "r2"]
    ours = f"R² {own.r2:.2f}, against {_listed(r2)}"
    yield Finding("M6", subject, ours, verdict(*((r2 - own.r2).abs() <= 0.05)))
    for test in part(run, "luminance", name).itertuples():
        yield Finding("M9", subject, f"r = {test.r:.2f}, p = {test.p:.3f}", verdict(test.p < 0.05))


def _against_models(name: str, run: Result, alike: Runs) -> Iterator[Finding]:
    subject = f"{run.network}, {name}"
    headline = pd.DataFrame({n: _scores(other, name).loc[HEADLINE] for n, other in alike.items()}).T
    own, family = headline.loc[run.network], run.network.partition("@")[0]
    wanted = [f"{family}:scrambled", "gabor", "steerable_pyramid"]
    if wanted[0] in alike:
        rivals = headline.loc[headline.index.isin(wanted), "srocc"].abs()
        ours = f"SROCC {own.srocc:.2f}, against {_listed(rivals)}"
        yield Finding("M4", subject, ours, verdict(all(own.srocc > rivals)))
    if f"{family}:untrained" in alike:
        r2 = headline.loc[[f"{family}:untrained", run.network], "r2"]
        yield Finding("M7", subject, f"needs checkpoints; R² {_listed(r2)}", NOT_TESTABLE)
    trained = headline.loc[[not is_baseline(other) for other in alike.values()]]
    if family.startswith("resnet") and len(trained) > 1 and EARLY in _scores(run, name).index:
        early = _scores(run, name).loc[EARLY, "r2"]
        ours = f"R² {_listed(trained['r2'])}; its {EARLY} {early:.2f}"
        yield Finding("M8", subject, ours, verdict(own.r2 <= trained["r2"].min(), early > own.r2))


def headline_changes(run: Result, name: str) -> pd.Series:
    rows = part(run, "predictions", name)
    return rows[rows["predictor"] == HEADLINE].set_index("item")["value"]


def _has_enough_patches(name: str, run: Result) -> bool:
    return name in ("kodak", OWN) and len(headline_changes(run, name)) >= _FEWEST_PATCHES


def _robust_without_people(name: str, run: Result) -> Finding:
    srocc = part(run, "robustness", name).set_index("predictor")["srocc"]
    srocc = srocc[srocc.index.map(in_table_5)]
    outcome = PARTLY if any(srocc >= 0.9) else NOT_REPLICATED
    return Finding("M6", f"{run.network}, {name}", f"SROCC with L1: {_listed(srocc)}", outcome)


def _agreement(name: str, trained: Runs) -> Iterator[Finding]:
    for first, second in combinations(trained.values(), 2):
        if _has_enough_patches(name, first) and _alike(first, {"": second}):
            changes = headline_changes(first, name).align(headline_changes(second, name), "inner")
            test = stats.pearsonr(*changes)
            r2, (lower, upper) = test.statistic**2, test.confidence_interval()
            ours = f"R² {r2:.2f} (95% CI of r {lower:.2f} to {upper:.2f})"
            subject = f"{first.network} and {second.network}, {name}"
            yield Finding("M5", subject, ours, verdict(r2 >= 0.8))
