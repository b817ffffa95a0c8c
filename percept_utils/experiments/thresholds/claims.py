"""Claims E2 to E4, on real trials only. The criteria are those of data/claims.csv."""

from collections.abc import Iterator

import pandas as pd

from percept_utils.experiments.result import Result
from percept_utils.experiments.thresholds.analysis import diagnostics_of
from percept_utils.experiments.verdicts import NOT_TESTABLE, ORIGINAL, STAND_IN, Finding, verdict


def findings(results: list[Result]) -> Iterator[Finding]:
    for result in results:
        is_pilot = not result.settings["trials"]
        subject = "the lab's pilot trials, identity inferred" if is_pilot else "your trials"
        slopes = result.tables["slopes"]["slope"]
        ours = (
            f"{(slopes > 0).sum()} of {len(slopes)} slopes positive, {slopes.min():.2f} to "
            f"{slopes.max():.2f} in proportion correct a doubling"
        )
        yield Finding("E2", subject, ours, verdict(*slopes > 0), ORIGINAL if is_pilot else STAND_IN)

        # The paper's intervals are those of its main experiment, for which the pilot stands in.
        report = diagnostics_of(result.tables)
        for claim, steps in _steps(result.tables["contrasts"]).items():
            if not report.converged:
                yield Finding(claim, subject, f"the fit has not converged: {report}", NOT_TESTABLE)
            elif len(steps):
                rises = steps["lower"] > 0
                ours = (
                    f"{rises.sum()} of {len(steps)} 95% HDIs above 0 (lowest bound "
                    f"{steps['lower'].min():.2f}), ratios {steps['ratio'].min():.2f} to "
                    f"{steps['ratio'].max():.2f}"
                )
                yield Finding(claim, subject, ours, verdict(*rises))


def _steps(contrasts: pd.DataFrame) -> dict[str, pd.DataFrame]:
    if contrasts.empty:
        return {}
    is_to_textures = contrasts["from"].str.match("(?i)scene") & contrasts["to"].str.match("(?i)tex")
    is_to_next_grain = (contrasts["varied"].str.casefold() == "grain") & (
        contrasts["participants"] > 0
    )
    return {"E3": contrasts[is_to_textures], "E4": contrasts[is_to_next_grain]}
