"""Figures of the contrast experiment (Dekel, Figs. 3b, 10 and 11)."""

from collections.abc import Mapping

import matplotlib as mpl
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure

from percept_utils.plots import theme
from percept_utils.plots.theme import themed

# Blue for low contrast and red for high, as in the paper, and never too pale to see.
_CONTRAST_COLOURS = LinearSegmentedColormap.from_list(
    "contrast", ["#053061", theme.SKY, theme.ORANGE, "#A50026"]
)


@themed
def responses(layers: Mapping[str, pd.DataFrame], measure: str = "change") -> Figure:
    """Response against frequency, a line per contrast, for each titled part of `response`."""
    figure, axes = theme.panels(len(layers), height=2.3, sharex=True)
    every = pd.concat(layers.values())["contrast"]
    colours = ScalarMappable(LogNorm(every.min(), every.max()), _CONTRAST_COLOURS)
    for panel, (title, table) in zip(axes, layers.items(), strict=True):
        for contrast, line in table.groupby("contrast"):
            error = line[f"{measure}_se"].fillna(0)
            colour = colours.to_rgba(contrast)
            panel.errorbar(line["frequency"], line[measure], error, color=colour, linewidth=1)
        theme.log_axis(panel, "x", [1, 7, 75])
        panel.set(title=title, ylim=(0, None))
        panel.ticklabel_format(axis="y", style="plain")
    figure.supxlabel("Frequency (cycles an image)")
    figure.supylabel("Mean change (the layer's units)")
    bar = figure.colorbar(colours, ax=axes, label="Contrast", aspect=30, pad=0.02)
    theme.log_axis(bar.ax, "y")
    return figure


@themed
def noise_floor(measured: pd.DataFrame, expected: pd.DataFrame) -> Figure:
    """Both orders of averaging against `repeats`, a panel per layer, with the pixels' theory."""
    layers = measured.groupby("layer", sort=False)
    figure, axes = theme.panels(len(layers), height=2.6, sharex=True)
    orders = {"change": "average, then absolute (Eq. 4)", "absolute_change": "absolute first"}
    for panel, (layer, table) in zip(axes, layers, strict=True):
        for measure, label in orders.items():
            error = table[f"{measure}_se"]
            panel.errorbar(table["repeats"], table[measure], error, marker="o", label=label)
        if layer == "data":
            theory = panel.plot(expected["repeats"], expected[list(orders)], "k:")
            theory[0].set_label("closed form")
        theme.log_axis(panel, "x", table["repeats"].tolist())
        panel.set(title=layer, ylim=(0, 1.15 * table["absolute_change"].max()))
    figure.supxlabel("Gratings a cell")
    figure.supylabel("Mean change (the layer's units)")
    theme.shared_legend(figure, axes[0])
    return figure


@themed
def log_linearity(runs: Mapping[str, pd.DataFrame], linear: float) -> Figure:
    """R² on log contrast by layer, for runs of one architecture. `linear` is the null's R²."""
    figure, (axes,) = theme.panels(1, height=3.4)
    for label, table in runs.items():
        axes.errorbar(range(len(table)), table["r2"], table["r2_se"], marker="o", label=label)
    axes.axhline(linear, color=theme.GREY, linestyle=":", label="a linear response")
    theme.layer_axis(axes, table["layer"].tolist())
    axes.set(ylabel="R² on log contrast", ylim=(None, 1))
    theme.shared_legend(figure, axes, ncols=3)
    return figure


@themed
def contrast_response(layers: Mapping[str, pd.DataFrame]) -> Figure:
    """Response against contrast, a line per frequency."""
    figure, axes = theme.panels(len(layers), height=2.5, sharex=True)
    for panel, (title, table) in zip(axes, layers.items(), strict=True):
        lines = table.groupby("frequency")
        for index, (frequency, line) in enumerate(lines):
            style = {"color": mpl.colormaps["viridis"](index / len(lines)), "linewidth": 1}
            error = line["change_se"].fillna(0)
            panel.errorbar(line["contrast"], line["change"], error, label=f"{frequency:g}", **style)
        theme.log_axis(panel, "x")
        panel.set_title(title)
    figure.supxlabel("Contrast")
    figure.supylabel("Mean change (the layer's units)")
    labelled = axes[0].get_legend_handles_labels()
    figure.legend(*labelled, loc="outside right center", title="Cycles\nan image")
    return figure


@themed
def iso_output(layers: Mapping[str, pd.DataFrame], human: pd.DataFrame | None) -> Figure:
    """Iso-output curves: people's, then each titled table's over them in grey.

    A table has `curve`, `frequency` (cycles a degree) and `contrast`.
    """
    tables = dict(layers)
    if human is not None:
        human = human.assign(curve=human["standard"].rank(method="dense"), contrast=human["match"])
        tables = {"Human": human, **tables}
    figure, axes = theme.panels(len(tables), height=3.0, sharex=True, sharey=True)
    for panel, (title, table) in zip(axes, tables.items(), strict=True):
        if human is not None and table is not human:
            for _, line in human.groupby("curve"):
                panel.plot(line["frequency"], line["contrast"], color="0.85", linewidth=1)
        for curve, line in table.groupby("curve"):
            colour = _CONTRAST_COLOURS((curve - 1) / (table["curve"].max() - 1))
            panel.plot(line["frequency"], line["contrast"], "o-", color=colour)
        panel.set(title=title, xlim=(0.02, 80), ylim=(0.004, 1.1))
        theme.log_axis(panel, "x", [0.04, 0.2, 1, 5, 25])
        theme.log_axis(panel, "y")
    figure.supxlabel("Frequency (cycles a degree)")
    figure.supylabel("Contrast for equal output")
    return figure


@themed
def sensitivity(curves: Mapping[str, pd.DataFrame], human: pd.DataFrame | None) -> Figure:
    """Sensitivity against frequency in cycles a degree, for labelled models and for ModelFest."""
    figure, (axes,) = theme.panels(1, height=3.4)
    if human is not None:
        axes.plot(human["frequency"], human["sensitivity"], "ks-", label="people (ModelFest)")
    for label, table in curves.items():
        axes.plot(table["frequency"], table["sensitivity"], "o-", label=label)
    theme.log_axis(axes, "x", [0.03, 0.1, 0.3, 1, 3, 10, 30])
    theme.log_axis(axes, "y", [3, 10, 30, 100])
    axes.set(xlabel="Frequency (cycles a degree)", ylabel="Sensitivity (1 / contrast)")
    theme.shared_legend(figure, axes)
    return figure
