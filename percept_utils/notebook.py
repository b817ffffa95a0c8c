"""What chapters show: figures with captions, tables and notices, alike in the book and on Colab."""

import base64
import html
import io
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd
from IPython.display import HTML, display
from matplotlib.figure import Figure

from percept_utils import experiments
from percept_utils.datasets import DataUnavailable
from percept_utils.experiments import Result

T = TypeVar("T")
_CSS_PIXELS_AN_INCH = 100


def figure(drawing: Figure, alt: str, caption: str) -> None:
    """Show a figure with its alternative text, and a caption that says what it rests on."""
    png = io.BytesIO()
    drawing.savefig(png, format="png", dpi="figure", facecolor="white")
    width = round(drawing.get_figwidth() * _CSS_PIXELS_AN_INCH)
    data = base64.b64encode(png.getvalue()).decode()
    # As HTML too, because the book's renderer drops the alternative text of a plain image.
    tag = f'<img src="data:image/png;base64,{data}" width="{width}" alt="{html.escape(alt)}">'
    display({"text/html": tag, "image/png": data}, raw=True)
    _block(caption, "font-size: 0.9em; margin: 0.3em 0 1em")


def say(text: str) -> None:
    """A paragraph of plain text, for sentences whose numbers come from results."""
    _block(text, "margin: 0.5em 0")


def notice(text: str) -> None:
    _block(text, "border-left: 5px solid #E69F00; background: #E69F0026; padding: 0.6em", "note")


def _block(text: str, style: str, role: str = "paragraph") -> None:
    # The classes keep MathJax away from dollar signs in users' names.
    attributes = f'role="{role}" class="tex2jax_ignore mathjax_ignore"'
    display(
        HTML(f'<p {attributes} style="{style}; overflow-wrap: anywhere">{html.escape(text)}</p>')
    )


def table(rows: pd.DataFrame, digits: int = 3) -> None:
    markup = rows.to_html(
        index=False, border=0, na_rep="", justify="left", float_format=f"{{:.{digits}g}}".format
    ).replace("<td>", '<td style="text-align: left">')
    display(
        HTML(f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">{markup}</div>')
    )


def describe(result: Result) -> str:
    """Whether a result is recorded or computed now, its network and its size."""
    made = result.provenance
    is_recorded = any(
        made == other.provenance for other in experiments.recorded(made["experiment"])
    )
    parts = ["recorded" if is_recorded else "computed now", made["network"]]
    parts.append(made["stimuli"] and f"{made['stimuli']:,} images")
    return ", ".join(filter(None, parts))


def run(experiment: str, **options: Any) -> Result:
    """`experiments.run`, or the recorded result under a notice if its data are out of reach."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", experiments.MissingDataWarning)
            return experiments.run(experiment, **options)
    except DataUnavailable as error:
        notice(f"The results below are recorded, not computed now. {error}")
        return experiments.recorded(experiment)[0]


def optional(load: Callable[[], T], otherwise: str) -> T | None:
    """Data from `load`, or None under a notice that says what the page shows `otherwise`."""
    try:
        return load()
    except DataUnavailable as error:
        notice(f"{otherwise} {error}")
        return None


def verdicts(results: list[Result]) -> None:
    """Each claim with its criterion and verdict, over the findings that it rests on."""
    found, criteria = experiments.findings(results), experiments.claims().set_index("claim")
    for row in experiments.scorecard(results).itertuples():
        _block(
            f"{row.claim}. {row.statement}: {row.verdict}", "font-weight: bold; margin: 1.2em 0 0"
        )
        published = f"Published: {row.published}. " if row.published else ""
        say(f"{published}Holds if: {criteria.loc[row.claim, 'criterion']}.")
        own = found[found["claim"] == row.claim].drop(columns="claim")
        table(own) if len(own) else say(f"Not testable: {row.ours}.")
