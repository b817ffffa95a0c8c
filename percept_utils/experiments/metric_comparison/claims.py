"""Claims E9 to E12. The criteria are those of data/claims.csv."""

from collections.abc import Iterator

import pandas as pd

from percept_utils.experiments.metric_comparison import sets
from percept_utils.experiments.metric_comparison.analysis import PLAIN_ORACLE
from percept_utils.experiments.result import Result
from percept_utils.experiments.verdicts import Finding, counted, verdict
from percept_utils.metrics.distances.catalogue import COLOUR, NORMALISED, TABLE_1
from percept_utils.psychometrics.comparison import ORACLE

_BETTER_NORMALISED = ("spatial_coherence", "lgn")
_SPECTRAL = ("spectrum", "fourier_intercept", "fourier_slope")
_LGN_PARTS = ("contrast_energy", "spatial_coherence")


def better_forms(models: pd.DataFrame) -> pd.DataFrame:
    """One set's `models`, best first, with only the better of a `metric`'s two forms."""
    ranked = models.sort_values("elpd", ascending=False)
    return ranked.assign(metric=ranked["model"].str.removesuffix(NORMALISED)).drop_duplicates(
        "metric"
    )


def findings(results: list[Result]) -> Iterator[Finding]:
    for result in results:
        for name, models in result.tables["models"].groupby("set", sort=False):
            is_averaged = name == sets.PILOT and not result.settings["pilot_images"]
            subject = f"{name}, with stand-in images" if is_averaged else name
            table = result.tables["differences"]
            gaps = table[table["set"] == name].set_index(["first", "second"]).sort_index()
            papers = better_forms(models[models["model"].isin(TABLE_1)]).set_index("metric")
            yield from _forms(subject, gaps)
            if set(papers.index) >= {"ps_euclidean", "mse", "lgn", *_SPECTRAL, *_LGN_PARTS}:
                yield _ranks(subject, papers)
                yield _equals(subject, papers, gaps)
            if len(papers):  # an averaged metric cannot know the image, so neither does its oracle
                oracle = PLAIN_ORACLE if is_averaged else ORACLE
                leads = gaps.loc[oracle].loc[papers["model"]]
                ours = f"the {oracle} leads {leads.index[0]} by {_gap(leads.iloc[0])}"
                yield Finding("E11", subject, ours, verdict(all(_is_clear(leads))))


def _is_clear(gaps: pd.DataFrame | pd.Series) -> pd.Series:
    return gaps["difference"] > 2 * gaps["se"]


def _gap(row: pd.Series) -> str:
    return f"{row.difference:.0f} (SE {row.se:.0f}, by image {row.clustered_se:.0f})"


def _forms(subject: str, gaps: pd.DataFrame) -> Iterator[Finding]:
    agrees = {
        name: (gaps.loc[pair, "difference"] < 0) == (name in _BETTER_NORMALISED)
        for name in TABLE_1
        if (pair := (name, name + NORMALISED)) in gaps.index
    }
    if agrees:
        yield Finding("E9", subject, counted(agrees, "pairs"), verdict(*agrees.values()))


def _ranks(subject: str, papers: pd.DataFrame) -> Finding:
    order = list(papers.index)
    parts = [order[0] == "ps_euclidean"]
    if colours := set(order) & set(COLOUR):
        parts.append(set(order[-len(colours) :]) == colours)
    ours = (
        f"{order[0]} is best, ps_euclidean is number {order.index('ps_euclidean') + 1} of "
        f"{len(order)}, and {order[-2]} and {order[-1]} are worst"
    )
    return Finding("E10", subject, ours, verdict(*parts))


def _equals(subject: str, papers: pd.DataFrame, gaps: pd.DataFrame) -> Finding:
    def best(*names: str) -> str:
        return papers.loc[papers.index.isin(names), "model"].iloc[0]

    pairs = [(best(*_SPECTRAL), "mse"), (best("lgn"), best(*_LGN_PARTS))]
    ours = "; ".join(f"{' less '.join(pair)} is {_gap(gaps.loc[pair])}" for pair in pairs)
    return Finding("E12", subject, ours, verdict(*~_is_clear(gaps.loc[pairs])))
