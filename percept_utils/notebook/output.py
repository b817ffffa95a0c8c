"""Figures with captions, tables and notices, alike in the book and on Colab."""

import base64
import html
import io

import pandas as pd
from IPython.display import HTML, display
from matplotlib.figure import Figure

from percept_utils.plots.theme import TABLES
from percept_utils.tables import as_csv

_CSS_PIXELS_AN_INCH = 100


def figure(drawing: Figure, alt: str, caption: str, csv: bool = True) -> None:
    """Show a figure with its alternative text, and a caption that says what it rests on.

    The caption links to the figure's tables. Turn `csv` off if they hold other people's data.
    """
    png = io.BytesIO()
    drawing.savefig(png, format="png", dpi="figure", facecolor="white")
    width = round(drawing.get_figwidth() * _CSS_PIXELS_AN_INCH)
    data = base64.b64encode(png.getvalue()).decode()
    # As HTML too, because the book's renderer drops the alternative text of a plain image.
    tag = f'<img src="data:image/png;base64,{data}" width="{width}" alt="{html.escape(alt)}">'
    display({"text/html": tag, "image/png": data}, raw=True)
    downloads = "".join(map(_download, TABLES.get(drawing, []) if csv else []))
    _block(caption, "font-size: 0.9em; margin: 0.3em 0 1em", markup=downloads)


def _download(rows: pd.DataFrame) -> str:
    data = base64.b64encode(as_csv(rows).encode()).decode()
    size = f"{len(rows):,} row{'s' * (len(rows) != 1)}"
    return f' <a download="table.csv" href="data:text/csv;base64,{data}">[CSV, {size}]</a>'


def say(text: str) -> None:
    """A paragraph of plain text, for sentences whose numbers come from results."""
    _block(text, "margin: 0.5em 0")


def heading(text: str, link: str = "") -> None:
    markup = link and f' <a href="{html.escape(link)}">Figure</a>'
    _block(text, "font-weight: bold; margin: 1.2em 0 0", markup=markup)


def notice(text: str) -> None:
    _block(text, "border-left: 5px solid #E69F00; background: #E69F0026; padding: 0.6em", "note")


def _block(text: str, style: str, role: str = "paragraph", markup: str = "") -> None:
    # The classes keep MathJax away from dollar signs in users' names.
    attributes = f'role="{role}" class="tex2jax_ignore mathjax_ignore"'
    content = html.escape(text) + markup
    display(HTML(f'<p {attributes} style="{style}; overflow-wrap: anywhere">{content}</p>'))


def table(rows: pd.DataFrame, digits: int = 3) -> None:
    markup = rows.to_html(
        index=False, border=0, na_rep="", justify="left", float_format=f"{{:.{digits}g}}".format
    ).replace("<td>", '<td style="text-align: left">')
    display(
        HTML(f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">{markup}</div>')
    )
