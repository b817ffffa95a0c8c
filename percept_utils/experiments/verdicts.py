"""From results to a verdict on each published claim."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from percept_utils import storage
from percept_utils.experiments.catalogue import NAMES, module_of
from percept_utils.experiments.result import Result, recorded

REPLICATED, PARTLY, NOT_REPLICATED = "replicated", "partly", "not replicated"
NOT_TESTABLE = "not testable"
ORIGINAL, STAND_IN, SIMULATED = "original data", "stand-in", "simulated"


@dataclass(frozen=True)
class Finding:
    claim: str
    subject: str  # the network or data set
    ours: str  # our figure or, if the claim is not testable, the reason
    verdict: str
    evidence: str = STAND_IN


def verdict(*parts: bool) -> str:
    """Replicated if every part of a claim holds, and partly if some do."""
    return REPLICATED if all(parts) else PARTLY if any(parts) else NOT_REPLICATED


def counted(holds: Mapping[str, bool] | pd.Series, things: str) -> str:
    """Such as "2 of 3 metrics; not mse"."""
    misses = [str(name) for name, held in holds.items() if not held]
    count = f"{len(holds) - len(misses)} of {len(holds)} {things}"
    return f"{count}; not {', '.join(misses)}" if misses else count


def largest_runs(results: Iterable[Result]) -> list[Result]:
    """For each network, the run with the most stimuli."""
    largest: dict[tuple[str, str], Result] = {}
    for result in sorted(results, key=lambda result: -result.provenance["stimuli"]):
        largest.setdefault((result.provenance["experiment"], result.network), result)
    return list(largest.values())


def is_control(result: Result) -> bool:
    return result.network.endswith((":scrambled", ":untrained"))


def is_baseline(result: Result) -> bool:
    """Whether its model has learned nothing."""
    return is_control(result) or result.network in ("gabor", "steerable_pyramid", "pixels")


def claims() -> pd.DataFrame:
    """Each claim's experiments, wording, published value, criterion and section of its chapter."""
    return pd.read_csv(storage.DATA / "claims.csv", keep_default_na=False)


def findings(results: Result | Iterable[Result] | None = None) -> pd.DataFrame:
    """A row for each claim and each network or data set. By default, of the recorded results."""
    results = _as_list(results)
    rows = []
    for name in NAMES:
        if own := [result for result in results if result.provenance["experiment"] == name]:
            rows += module_of(name, "claims").findings(own)
    table = pd.DataFrame(rows, columns=list(Finding.__dataclass_fields__))
    table.loc[table["evidence"] == SIMULATED, "verdict"] = NOT_TESTABLE
    order = pd.Index(claims()["claim"]).get_indexer
    return table.sort_values("claim", key=order, kind="stable", ignore_index=True)


def scorecard(results: Result | Iterable[Result] | None = None) -> pd.DataFrame:
    """A row per claim of these results' experiments: claim, published, ours, evidence, verdict.

    The verdict is "partly" where networks or data sets disagree; `findings` lists them singly.
    """
    chosen = _as_list(results)
    found, wanted = findings(chosen), claims()
    present = set(NAMES) if results is None else {r.provenance["experiment"] for r in chosen}
    wanted = wanted[[not present.isdisjoint(names.split()) for names in wanted["experiment"]]]
    rows = [
        {"claim": claim.claim, "statement": claim.statement, "published": claim.published}
        | _combine(found[found["claim"] == claim.claim])
        for claim in wanted.itertuples()
    ]
    columns = ["claim", "statement", "published", "ours", "evidence", "verdict"]
    return pd.DataFrame(rows, columns=columns)


def _as_list(results: Result | Iterable[Result] | None) -> list[Result]:
    if results is None:
        return [result for name in NAMES for result in recorded(name)]
    return [results] if isinstance(results, Result) else list(results)


def _combine(found: pd.DataFrame) -> dict[str, str]:
    if found.empty:
        reason = "these runs lack the layers, conditions or models that the claim is about"
        return {"ours": reason, "evidence": "none", "verdict": NOT_TESTABLE}
    tested = found[found["verdict"] != NOT_TESTABLE]
    shown = found if tested.empty else tested
    by_evidence = shown.groupby("evidence")["subject"].agg(", ".join)
    return {
        "ours": "; ".join(shown["subject"] + ": " + shown["ours"]),
        "evidence": "; ".join(f"{kind} ({names})" for kind, names in by_evidence.items()),
        "verdict": shown["verdict"].iloc[0] if shown["verdict"].nunique() == 1 else PARTLY,
    }
