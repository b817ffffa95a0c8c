"""Claims X1 to X6. The criteria are those of data/claims.csv."""

from collections.abc import Iterator

import pandas as pd

from percept_utils.experiments.context.analysis import MEASURES
from percept_utils.experiments.context.measuring import CONFIGURATION
from percept_utils.experiments.result import Result
from percept_utils.experiments.verdicts import (
    NOT_REPLICATED,
    NOT_TESTABLE,
    PARTLY,
    Finding,
    is_baseline,
    largest_runs,
    verdict,
)

_DESIGN = ("sizes", "jitters", "locations", "samples", "units", "layouts")


def findings(results: list[Result]) -> Iterator[Finding]:
    task = results[0].provenance["experiment"]
    baselines = [result for result in results if is_baseline(result)]
    trained = [result for result in results if not is_baseline(result)]
    for result in largest_runs(trained):
        yield from _layouts(result) if task == "shape" else _order(task, result)
        yield from _depth(task, result)
        yield _against_baselines(
            task, [r for r in trained if r.network == result.network], baselines
        )


def _overall(result: Result) -> pd.DataFrame:
    return result.tables["counts"].query("context == ''").set_index("measure")


def _order(task: str, result: Result) -> Iterator[Finding]:
    counts = _overall(result)
    plain, corrected = (counts.loc[measure] for measure in MEASURES)
    ours = (
        f"{plain['count']} of {plain.of} (95% CI {plain.lower:.0%} to {plain.upper:.0%}, "
        f"{plain.ties} ties), {corrected['count']} after the shuffled control, "
        f"{result.settings['samples']} samples"
    )
    holds = all(counts["share"] >= 0.75)
    yield Finding("X1" if task == "segmentation" else "X2", result.network, ours, verdict(holds))


def _depth(task: str, result: Result) -> Iterator[Finding]:
    table = result.tables["stages"]
    easy = table.query("context == 'easy'").set_index("layer")[list(MEASURES)]
    hard = table.query("context != 'easy'").groupby("layer")[list(MEASURES)].mean()
    if len(easy) < 4 or result.settings["layers"]:
        return
    first_half, last_quarter = easy.index[: len(easy) // 2], easy.index[-(len(easy) // 4) :]
    (early_gap, late_gap), (early, late) = (
        (values.loc[first_half].mean(), values.loc[last_quarter].mean())
        for values in (easy - hard.loc[easy.index], (easy + hard.loc[easy.index]) / 2)
    )
    error = _gap_error(result, last_quarter)
    ours = (
        f"gap {early_gap.information:z.4f} bits early and {late_gap.information:.4f} late{error}, "
        f"information {early.information:.3f} and {late.information:.3f}"
    )
    holds = all(late_gap > early_gap) and all(late > early)
    yield Finding("X3", f"{result.network}, {task}", ours, verdict(holds))


def _gap_error(result: Result, stages: pd.Index) -> str:
    """The standard error of these stages' mean gap, over configurations if there are several."""
    rows, contexts = result.tables["layers"], result.tables["stages"]["context"]
    rows = rows[rows["layer"].isin(stages) & rows["context"].isin(contexts)]
    sides = rows.groupby([*CONFIGURATION, rows["context"] == "easy"])["information"].mean()
    gaps = sides.xs(True, level="context") - sides.xs(False, level="context")
    return f" (SE {gaps.sem():.4f})" if len(gaps) > 1 else ""


def _layouts(result: Result) -> Iterator[Finding]:
    counts = result.tables["counts"].query("context != ''")
    harder = (counts["share"] > 0.5).groupby(counts["measure"]).sum()
    ours = (
        f"{harder['information']} of {counts['context'].nunique()} layouts, {harder['corrected']} "
        f"after the shuffled control, {result.settings['samples']} samples"
    )
    yield Finding("X4", result.network, ours, PARTLY if all(harder >= 4) else NOT_REPLICATED)
    reason = "Weisstein and Harris's patterns and accuracies are not available"
    if "correlation" in result.tables:
        rows = result.tables["correlation"].itertuples()
        reason = "on your data, SROCC " + ", ".join(f"{r.srocc:.2f} ({r.data})" for r in rows)
    yield Finding("X6", result.network, reason, NOT_TESTABLE)


def _against_baselines(task: str, runs: list[Result], baselines: list[Result]) -> Finding:
    def design(result: Result) -> list[object]:
        return [result.settings.get(key) for key in _DESIGN]

    subject = f"{runs[0].network}, {task}"
    for run in sorted(runs, key=lambda result: -result.provenance["stimuli"]):
        if rivals := [other for other in baselines if design(other) == design(run)]:
            own, *others = (_overall(result).loc["information"] for result in [run, *rivals])
            listed = (f"{r.network} {o['count']}" for r, o in zip(rivals, others, strict=True))
            ours = f"{own['count']} of {own.of}, against {', '.join(listed)}"
            return Finding("X5", subject, ours, verdict(*(own.share > o.share for o in others)))
    return Finding("X5", subject, "needs a baseline with as many samples", NOT_TESTABLE)
