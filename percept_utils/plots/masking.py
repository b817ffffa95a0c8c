"""Figures of the masking experiment (Dekel, Figs. 1, 4 and 5)."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from percept_utils.plots import theme
from percept_utils.plots.theme import themed

_SROCC = "SROCC, in the predicted direction"


@themed
def fits(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """People against the mean change, with the fitted line, for each titled part of `fits`."""
    figure, axes = theme.panels(len(panels), height=2.4)
    for panel, (title, table) in zip(axes, panels.items(), strict=True):
        is_scale = table["stratum"].nunique() > 1
        for stratum, rows in table.sort_values("change").groupby("stratum"):
            (points,) = panel.plot(
                rows["change"], rows["human"], "o", markersize=2.5, label=stratum
            )
            panel.plot(rows["change"], rows["predicted"], color=points.get_color(), linewidth=0.8)
            if "lower" in rows:
                panel.vlines(rows["change"], rows["lower"], rows["upper"], linewidth=0.8)
        panel.set(title=title, ylabel="Perceived difference" if is_scale else "Threshold (dB)")
        panel.xaxis.set_major_locator(ticker.MaxNLocator(3))
        if is_scale:
            panel.legend(fontsize=6, handletextpad=0, borderpad=0, labelspacing=0.2)
    figure.supxlabel("Mean L1 change")
    return figure


@themed
def scores(panels: Mapping[str, pd.DataFrame], names: str) -> Figure:
    """A row for each of `names`, with its SROCC and interval, for each titled part of `scores`."""
    every = pd.concat(panels.values())[names].unique()
    height = 0.8 + 0.22 * len(every)
    figure, axes = theme.panels(len(panels), height=height, sharex=True, sharey=True)
    for panel, (title, table) in zip(axes, panels.items(), strict=True):
        rows = table.set_index(names).reindex(every).reset_index()
        rows = rows.assign(lower=rows["srocc_lower"], upper=rows["srocc_upper"])
        theme.interval_rows(panel, rows[names], rows, "srocc", color=theme.BLUE)
        panel.axvline(0, color=theme.GREY, linewidth=0.6)
        panel.set(title=title)
    figure.supxlabel(_SROCC)
    return figure


@themed
def by_layer(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """A line for each scale, and the first's interval, for each titled part of `layer_scores`."""
    figure, axes = theme.panels(len(panels), columns=2, height=2.3, sharey=True)
    for panel, (title, table) in zip(axes, panels.items(), strict=True):
        for index, (scale, rows) in enumerate(table.groupby("scale", sort=False)):
            places = np.arange(len(rows))
            panel.plot(places, rows["srocc"], label=f"scale {scale}%")
            if index == 0:
                bounds = rows["srocc_lower"], rows["srocc_upper"]
                panel.fill_between(places, *bounds, alpha=0.15, linewidth=0)
        panel.axhline(0, color=theme.GREY, linewidth=0.6)
        theme.layer_axis(panel, list(rows["layer"]), most=20)
        panel.set(title=title)
    figure.supylabel(_SROCC)
    theme.shared_legend(figure, axes[0])
    return figure


@themed
def kernels(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """The best kernel of each layer, for each titled part of `kernel_scores`."""
    figure, axes = theme.panels(len(panels), columns=2, height=2.2, sharey=True)
    labels = {"in_sample": "in sample, as in the paper", "cross_validated": "cross-validated"}
    for panel, (title, table) in zip(axes, panels.items(), strict=True):
        for column, label in labels.items():
            panel.plot(table[column].clip(lower=-0.5).to_numpy(), marker="o", label=label)
        panel.axhline(0, color=theme.GREY, linewidth=0.6)
        theme.layer_axis(panel, list(table["layer"]), most=20)
        panel.set(title=title, ylim=(-0.55, 1.05))
    figure.supylabel("R² of the best kernel (-0.5 or above)")
    theme.shared_legend(figure, axes[0])
    return figure


@themed
def masking_curves(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """`human` and each `layer`'s `threshold` against `masker`; dotted, the unmasked threshold."""
    figure, axes = theme.panels(len(panels), height=2.8, sharey=True)
    for panel, (title, table) in zip(axes, panels.items(), strict=True):
        masked = table[np.isfinite(table["masker"])].sort_values("masker")
        for layer, rows in masked.groupby("layer", sort=False, observed=True):
            panel.plot(rows["masker"], rows["threshold"], label=layer)
        panel.plot(rows["masker"], rows["human"], "ko", label="people")
        for threshold in table.loc[np.isinf(table["masker"]), "human"].unique():
            panel.axhline(threshold, color=theme.GREY, linestyle=":")
        panel.set(title=title)
    figure.supxlabel("Masker's contrast (dB)")
    figure.supylabel("Threshold (dB)")
    theme.shared_legend(figure, axes[0])
    return figure


@themed
def agreement(changes: Mapping[str, pd.Series]) -> Figure:
    """Each network's mean change against each other's, a point for each patch."""
    pairs = list(combinations(changes, 2))
    figure, axes = theme.panels(len(pairs), columns=3, height=2.5)
    for panel, (first, second) in zip(axes, pairs, strict=True):
        panel.plot(changes[first], changes[second][changes[first].index], "o", markersize=2.5)
        panel.set(xlabel=f"Mean L1 change, {first}", ylabel=f"Mean L1 change, {second}")
    return figure


@themed
def residuals(table: pd.DataFrame) -> Figure:
    """A part of `fits`: the error against the masker's mean pixel value."""
    figure, (panel,) = theme.panels(1, height=2.6)
    for stratum, rows in table.groupby("stratum"):
        panel.plot(rows["mean_value"], rows["residual"], "o", label=stratum)
    panel.axhline(0, color=theme.GREY, linewidth=0.6)
    panel.set(xlabel="Mean pixel value under the target", ylabel="Predicted less human")
    if table["stratum"].nunique() > 1:
        theme.shared_legend(figure, panel)
    return figure
