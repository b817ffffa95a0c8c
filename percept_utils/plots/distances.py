"""Figures of image metrics, alone and against people (Mahncke et al., Figs. 5 to 7)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from percept_utils.plots import theme
from percept_utils.plots.theme import themed
from percept_utils.tables import label

_SHARES = LinearSegmentedColormap.from_list("shares", [theme.BLUE, "#BBBBBB", theme.GREEN])
_DASHES = [":", "--", "-"]


@themed
def means(table: pd.DataFrame, across: str, lines: str | None = None) -> Figure:
    """A panel per metric, of `mean` and `se` against `across`, for up to three of `lines`."""
    metrics = table.groupby("metric", sort=False)
    figure, axes = theme.panels(len(metrics), height=1.6, sharex=True)
    for panel, (metric, own) in zip(axes, metrics, strict=True):
        for kind, rows in own.groupby("image_condition"):
            parts = list(rows.groupby(lines)) if lines else [("", rows)]
            for (level, line), dash in zip(parts, _DASHES[-len(parts) :], strict=True):
                name = f"{kind}, {lines} {label(level)}" if lines else kind
                style = {"ls": dash, "lw": 1, "ms": 2.5, **theme.IMAGE_CONDITIONS[str(kind)]}
                error = line["se"].fillna(0)
                panel.errorbar(
                    line[across], line["mean"], error, label=name, elinewidth=0.5, **style
                )
        panel.set(ylim=(0, None), xticks=own[across].unique())
        panel.set_title(metric, size=9)
        panel.yaxis.set_major_locator(ticker.MaxNLocator(3))
        panel.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    figure.supxlabel(f"{across.capitalize()} (px)")
    figure.supylabel("Mean distance (the metric's units)")
    theme.shared_legend(figure, axes[0], ncols=2 if not lines else 3, handlelength=3)
    return figure


@themed
def variants(table: pd.DataFrame) -> Figure:
    """For each metric and variant, the `ratio` of its values to the headline's, and their SROCC."""
    names = table["metric"].unique()
    figure, axes = theme.panels(2, height=0.8 + 0.2 * len(names), sharey=True)
    for (variant, rows), marker in zip(table.groupby("variant"), "os", strict=False):
        for panel, column in zip(axes, ("ratio", "srocc"), strict=True):
            panel.plot(rows[column], range(len(rows)), marker, label=variant)
    for panel, title in zip(
        axes, ("Mean, relative to as shown", "SROCC with as shown"), strict=True
    ):
        panel.axvline(1, color=theme.GREY, linestyle=":")
        panel.grid(axis="y", color="0.92")
        panel.set_xlabel(title)
    theme.log_axis(axes[0], "x")
    axes[0].set_yticks(range(len(names)), names, fontsize=8)
    axes[0].set_ylim(len(names) - 0.4, -0.6)
    theme.shared_legend(figure, axes[0])
    return figure


@themed
def fits(bins: pd.DataFrame, share: str) -> Figure:
    """Binned accuracy along each model's metric, coloured by `easy_share`, named `share`."""
    models = bins.groupby("model", sort=False)
    figure, axes = theme.panels(len(models), height=1.7, sharex=True, sharey=True)
    colours = ScalarMappable(Normalize(0, 1), _SHARES)
    for panel, (model, rows) in zip(axes, models, strict=True):
        panel.plot(rows["x"], rows["predicted"], color="black", linewidth=0.8)
        area = 6 + 20 * rows["trials"] / bins["trials"].max()
        panel.scatter(rows["x"], rows["observed"], area, colours.to_rgba(rows["easy_share"]))
        panel.set_title(model, size=8)
    figure.supxlabel("The metric's logarithm (z-score)")
    figure.supylabel("Proportion correct")
    figure.colorbar(colours, ax=axes, label=f"Share of {share}", aspect=30, pad=0.02)
    return figure


@themed
def differences(table: pd.DataFrame, title: str) -> Figure:
    """A row per `model`: its `difference` with both standard errors and, if given, its `b1`."""
    figure, axes = theme.panels(1 + ("b1" in table), height=0.8 + 0.2 * len(table), sharey=True)
    gap, places = table["difference"], range(len(table))
    wide = gap - table["clustered_se"], gap + table["clustered_se"]
    axes[0].hlines(places, *wide, color=theme.ORANGE, linewidth=4, label="SE, clustered by image")
    rows = table.assign(lower=gap - table["se"], upper=gap + table["se"])
    theme.interval_rows(axes[0], table["model"], rows, "difference", color=theme.BLUE)
    axes[0].plot([], [], "o-", color=theme.BLUE, label="SE over trials")
    axes[0].set_xlabel(title)
    for panel in axes[1:]:
        theme.interval_rows(panel, table["model"], table, "b1", color=theme.BLUE)
        panel.set_xlabel("Weight b1, with its 90% HDI")
    for panel in axes:
        panel.axvline(0, color=theme.GREY, linestyle=":")
        panel.grid(axis="y", color="0.92")
        panel.set_axisbelow(True)
    theme.shared_legend(figure, axes[0])
    return figure


@themed
def surface(table: pd.DataFrame) -> Figure:
    """`log_likelihood` against `exponent`, a line for each `frequency`."""
    figure, (axes,) = theme.panels(1, height=3.2)
    for frequency, rows in table.sort_values("exponent").groupby("frequency"):
        axes.plot(rows["exponent"], rows["log_likelihood"], "o-", label=f"{label(frequency)} c/deg")
    axes.set(xlabel="Exponent of the surround", ylabel="Log-likelihood of the training trials")
    theme.shared_legend(figure, axes, ncols=7)
    return figure


@themed
def shares(table: pd.DataFrame, names: str, title: str, marks: list[float]) -> Figure:
    """A row for each of the column `names`: its `share`, with the interval."""
    figure, (axes,) = theme.panels(1, height=0.6 + 0.2 * len(table))
    theme.interval_rows(axes, table[names], table, "share", color=theme.BLUE)
    for mark in marks:
        axes.axvline(mark, color=theme.GREY, linestyle=":")
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.set_xlabel(title)
    return figure


@themed
def letter_curves(table: pd.DataFrame, models: Mapping[str, str]) -> Figure:
    """`observed` accuracy by amplitude in each cell, under each of `models`: {column: label}."""
    cells = table.groupby(["flanked", "frequency"])
    figure, axes = theme.panels(len(cells), 6, height=1.8, sharex=True, sharey=True)
    for panel, ((flanked, frequency), rows) in zip(axes, cells, strict=True):
        for column, name in models.items():
            panel.plot(rows["intensity"], rows[column], label=name)
        error = np.sqrt(rows["observed"] * (1 - rows["observed"]) / rows["trials"])
        panel.errorbar(rows["intensity"], rows["observed"], error, fmt="k.", lw=0.6, label="people")
        panel.set_title(f"{flanked}\n{frequency:g} c/deg", size=8)
        theme.log_axis(panel, "x", [0.3, 1, 3])
    figure.supxlabel("Amplitude of the warp (px)")
    figure.supylabel("Proportion correct")
    theme.shared_legend(figure, axes[0])
    return figure
