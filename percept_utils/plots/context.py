"""Figures of the context tasks (Dekel, Figs. 2d-h and 7 to 9)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from percept_utils.plots import theme
from percept_utils.plots.theme import themed
from percept_utils.tables import label

_MEASURES = {"information": "the paper's estimate", "corrected": "less the shuffled control"}


@themed
def unit(values: NDArray, labels: NDArray, names: list[str], edges: NDArray) -> Figure:
    """One unit's value for each sample, a row per class, with the edges of its bins."""
    figure, (axes,) = theme.panels(1, height=0.8 + 0.25 * len(names))
    axes.plot(values, labels, "|", color=theme.BLUE, markersize=10)
    axes.vlines(edges, -0.5, len(names) - 0.5, color=theme.GREY, linestyle=":", linewidth=1)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="The unit's value", ylim=(len(names) - 0.5, -0.5))
    return figure


@themed
def stages(table: pd.DataFrame) -> Figure:
    """Information by stage in each context and, below, how far each hard one falls short."""
    figure, (top, bottom) = theme.panels(2, columns=1, height=2.3, sharex=True)
    easy = table[table["context"] == "easy"]
    x = np.arange(len(easy))
    top.errorbar(x, easy["information"], easy["se"], marker="o", color="black", label="easy")
    top.plot(x, easy["shuffled"], ":", color=theme.GREY, label="easy, labels shuffled")
    hard = table[table["context"] != "easy"].groupby("context", sort=False)
    for index, (name, rows) in enumerate(hard):
        colour = theme.PALETTE[index % len(theme.PALETTE)]
        top.errorbar(x, rows["information"], rows["se"], color=colour, linewidth=1, label=name)
        bottom.errorbar(x, rows["gap"], rows["gap_se"], color=colour, linewidth=1, marker=".")
    bottom.axhline(0, color=theme.GREY, linewidth=0.8)
    theme.layer_axis(bottom, easy["layer"].tolist())
    top.set(ylabel="Information (bits a unit)", ylim=(0, None))
    bottom.set_ylabel("Easy less hard (bits)")
    theme.shared_legend(figure, top)
    return figure


@themed
def pairs(runs: Mapping[str, pd.DataFrame], by: str) -> Figure:
    """Hard against easy, a point per configuration, coloured by the column `by`."""
    figure, axes = theme.panels(len(runs), height=2.3 if len(runs) > 1 else 3.8)
    for panel, (title, table) in zip(axes, runs.items(), strict=True):
        for level, rows in table.groupby(by, sort=False):
            name = f"size {label(level)} px" if by == "size" else level
            panel.plot(rows["easy"], rows["hard"], ".", markersize=4, alpha=0.8, label=name)
        both = table[["easy", "hard"]].to_numpy()
        margin = 0.05 * np.ptp(both) + 1e-4
        ends = both.min() - margin, both.max() + margin
        panel.plot(ends, ends, "--", color=theme.GREY, linewidth=0.8)
        panel.set(xlim=ends, ylim=ends, aspect="equal")
        panel.set_title(title, size=8)
        panel.locator_params(nbins=4)
    figure.supxlabel("Information, easy (bits a unit)")
    figure.supylabel("Information, hard")
    theme.shared_legend(figure, axes[0], markerscale=2, ncols=6)
    return figure


@themed
def counts(table: pd.DataFrame, names: str, criterion: float) -> Figure:
    """The share of configurations with easy above hard, a row for each of the column `names`."""
    height = 0.9 + 0.3 * table[names].nunique()
    figure, axes = theme.panels(len(_MEASURES), height=height, sharey=True)
    for panel, (measure, title) in zip(axes, _MEASURES.items(), strict=True):
        rows = table[table["measure"] == measure]
        theme.interval_rows(panel, rows[names], rows, "share", color=theme.BLUE)
        for place, row in enumerate(rows.to_dict("records")):
            ties = f", {row['ties']} tied" if row["ties"] else ""
            panel.text(1.04, place, f"{row['count']} of {row['of']}{ties}", va="center", size=7)
        panel.axvline(criterion, color=theme.GREY, linestyle=":")
        panel.set(title=title, xlim=(-0.02, 1.02))
    figure.supxlabel("Share of configurations in which easy carries more information than hard")
    return figure


@themed
def spacing(table: pd.DataFrame) -> Figure:
    """The information that flankers remove, against their distance in font sizes and in px."""
    figure, axes = theme.panels(2, height=2.8, sharey=True)
    for size, rows in table.sort_values("spacing").groupby("size"):
        for panel, unit_px in zip(axes, (1, size), strict=True):
            x, name = rows["spacing"] * unit_px, f"font size {label(size)} px"
            panel.errorbar(x, rows["gap"], rows["gap_se"], marker="o", label=name)
    for panel, units in zip(axes, ("font sizes", "px"), strict=True):
        panel.axhline(0, color=theme.GREY, linewidth=0.8)
        panel.set_xlabel(f"Spacing, centre to centre ({units})")
    axes[0].set_ylabel("Alone less flanked (bits a unit)")
    theme.shared_legend(figure, axes[0])
    return figure
