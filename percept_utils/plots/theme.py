"""The one look that all figures share."""

import functools
import math
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec

import matplotlib as mpl
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with any common colour vision can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#666666"
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, "black"]
IMAGE_CONDITIONS = {  # as in Mahncke et al.
    "scenes": {"color": GREEN, "marker": "o"},
    "textures": {"color": BLUE, "marker": "^"},
}
WIDTH = 8.0  # inches, shown at 100 px each

#: The tables that each figure was drawn from, which a chapter offers as CSV.
TABLES: weakref.WeakKeyDictionary[Figure, list[pd.DataFrame]] = weakref.WeakKeyDictionary()
P = ParamSpec("P")

_styled = mpl.rc_context(
    {
        "axes.prop_cycle": mpl.cycler(color=PALETTE),  # type: ignore[attr-defined]
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 10,
        "font.size": 9,
        "figure.labelsize": 9,
        "legend.fontsize": 8,
        "legend.frameon": False,
        "lines.linewidth": 1.3,
        "lines.markersize": 3.5,
        "text.parse_math": False,  # users' labels are text, whatever dollar signs they hold
    }
)


def themed(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Decorates each function that draws."""

    @functools.wraps(draw)
    def drawn(*arguments: P.args, **options: P.kwargs) -> Figure:
        figure = _styled(draw)(*arguments, **options)
        found = map(_as_table, [*arguments, *options.values()])
        TABLES[figure] = [table for table in found if table is not None]
        return figure

    return drawn


def _as_table(argument: object) -> pd.DataFrame | None:
    parts = list(argument.values()) if isinstance(argument, Mapping) else []
    if isinstance(argument, Mapping) and all(isinstance(part, pd.DataFrame) for part in parts):
        return pd.concat(argument, names=["panel"]).reset_index("panel")
    if parts and all(isinstance(part, pd.Series) for part in parts):
        return pd.DataFrame(argument).reset_index()
    return argument if isinstance(argument, pd.DataFrame) else None


def panels(count: int, columns: int = 4, height: float = 2.4, **shared: Any) -> tuple[Figure, Any]:
    """A figure of the page's width, and a flat list of `count` axes, `height` inches a row."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((WIDTH, height * rows + 0.3), dpi=160, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for index, spare in enumerate(axes[count:], start=count):
        spare.remove()
        axes[index - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def log_axis(axes: Axes, which: str, ticks: Sequence[float] | None = None) -> None:
    """A logarithmic "x" or "y" axis, labelled with plain numbers."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = sorted(axis.get_view_interval())
    if ticks is not None:
        axis.set_ticks(ticks)
    elif high < 100 * low:  # decades alone would leave one or two numbers
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 30 * low else (1, 3)))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(ticker.NullFormatter())


def layer_axis(axes: Axes, layers: Sequence[str], most: int = 40) -> None:
    """Name the stages along x, or every few of them if there are more than `most`."""
    positions = range(len(layers) - 1, -1, -math.ceil(len(layers) / most))
    axes.set_xticks(positions, [layers[i] for i in positions], rotation=90, fontsize=7)


def interval_rows(
    axes: Axes, names: pd.Series, table: pd.DataFrame, value: str, **style: Any
) -> None:
    """A named row for each of the table's, from the top: its `value`, `lower` and `upper`."""
    rows = range(len(table))
    axes.hlines(rows, table["lower"], table["upper"], **style)
    axes.plot(table[value], rows, "o", **style)
    axes.set_yticks(rows, names, fontsize=8)
    axes.set_ylim(len(table) - 0.4, -0.6)


def shared_legend(figure: Figure, axes: Axes, **options: Any) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", **{"ncols": 5} | options)
