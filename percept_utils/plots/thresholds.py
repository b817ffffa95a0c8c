"""Figures of psychometric fits (Mahncke et al., Figs. 3a, 4 and 8).

`by` names the condition that is told apart by colour, and `across` the other one.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from percept_utils.plots import theme
from percept_utils.plots.theme import themed
from percept_utils.tables import label


def _styled(table: pd.DataFrame, by: str | None) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    for index, (level, rows) in enumerate(table.groupby(by) if by else [(None, table)]):
        plain = {"color": theme.PALETTE[index % len(theme.PALETTE)], "marker": "o"}
        yield rows, {"label": level, **theme.IMAGE_CONDITIONS.get(str(level), plain)}


@themed
def curves(
    fitted: pd.DataFrame,
    observed: pd.DataFrame,
    by: str | None = "image_condition",
    across: str | None = "grain",
    intensity: str = "Reach (px)",
) -> Figure:
    """`Fit.curves` with their bands, under the points of `Fit.predictive_check`."""
    levels = list(fitted[across].unique()) if across else [None]
    figure, axes = theme.panels(len(levels), 5, height=2.7, sharex=True, sharey=True)
    most = observed["trials"].max()
    for (lines, style), (points, _) in zip(_styled(fitted, by), _styled(observed, by), strict=True):
        for panel, level in zip(axes, levels, strict=True):
            line, dots = (t[t[across] == level] if across else t for t in (lines, points))
            colour = {"color": style["color"]}
            panel.plot(line["intensity"], line["predicted"], **colour)
            band = line["intensity"], line["lower"], line["upper"]
            panel.fill_between(*band, alpha=0.2, linewidth=0, **colour)
            bars = dots["intensity"], dots["observed_lower"], dots["observed_upper"]
            panel.vlines(*bars, linewidth=0.8, **colour)
            area = 6 + 30 * dots["trials"] / most
            panel.scatter(dots["intensity"], dots["observed"], area, **style)
            panel.set_title(f"{across} {label(level)}" if across else "")
            theme.log_axis(panel, "x")
    figure.supxlabel(intensity)
    figure.supylabel("Proportion correct")
    if by:
        theme.shared_legend(figure, axes[0])
    return figure


@themed
def by_condition(
    thresholds: pd.DataFrame, by: str | None = "image_condition", across: str = "grain"
) -> Figure:
    """`Fit.thresholds` with their intervals, and the `truth` if the table has one."""
    figure, (axes,) = theme.panels(1, height=3.0)
    for rows, style in _styled(thresholds, by):
        axes.plot(rows[across], rows["threshold"], markersize=5, **style)
        axes.vlines(rows[across], rows["lower"], rows["upper"], color=style["color"])
    if "truth" in thresholds:
        axes.plot(thresholds[across], thresholds["truth"], "k_", markersize=14, label="truth")
    axes.set(xlabel="Grain (px)" if across == "grain" else across, ylim=(0, None))
    axes.set(ylabel="Threshold reach (px)" if across == "grain" else "Threshold")
    axes.set_xticks(thresholds[across].unique())
    theme.shared_legend(figure, axes)
    return figure


def _steps(table: pd.DataFrame) -> pd.Series:
    """Such as "grain 3: scenes to textures" and "scenes: grain 3 to 5"."""
    steps = table["at"] + ": " + table["varied"] + " " + table["from"] + " to " + table["to"]
    return steps.str.replace("image_condition ", "")


@themed
def contrasts(steps: pd.DataFrame) -> Figure:
    """Each difference between thresholds, with its interval."""
    figure, (axes,) = theme.panels(1, height=0.5 + 0.24 * len(steps))
    theme.interval_rows(axes, _steps(steps), steps, "difference", color=theme.BLUE)
    axes.axvline(0, color=theme.GREY, linestyle=":")
    axes.set_xlabel("Rise in threshold (px of reach)")
    return figure


@themed
def predictive_check(check: pd.DataFrame, by: str | None = "image_condition") -> Figure:
    """Observed proportions against the model's, with the range that the model expects."""
    figure, (axes,) = theme.panels(1, height=3.6)
    for rows, style in _styled(check, by):
        bars = rows["observed"], rows["predicted_lower"], rows["predicted_upper"]
        axes.vlines(*bars, color=style["color"], linewidth=0.8)
        axes.plot(rows["observed"], rows["predicted"], linestyle="", **style)
    axes.axline((1, 1), slope=1, color=theme.GREY, linestyle=":")
    axes.set(xlabel="Observed proportion correct", ylabel="Predicted proportion correct")
    theme.shared_legend(figure, axes)
    return figure


@themed
def image_effects(effects: pd.DataFrame) -> Figure:
    """The factor by which each image multiplies thresholds."""
    figure, (axes,) = theme.panels(1, height=0.5 + 0.16 * len(effects))
    theme.interval_rows(axes, effects["image"], effects, "factor", color=theme.BLUE)
    axes.axvline(1, color=theme.GREY, linestyle=":")
    theme.log_axis(axes, "x")
    axes.set_xlabel("Threshold, relative to the average image of its kind")
    return figure


@themed
def participants(accuracy: pd.DataFrame, people: pd.DataFrame, chance: float) -> Figure:
    """Each participant's accuracy by intensity, with the excluded ones apart."""
    figure, axes = theme.panels(2, height=2.6, sharey=True)
    for panel, excluded in zip(axes, [False, True], strict=True):
        names = people.loc[people["excluded"] == excluded, "participant"]
        for _, line in accuracy[accuracy["participant"].isin(names)].groupby("participant"):
            colour = theme.RED if excluded else theme.GREY
            panel.plot(line["intensity"], line["observed"], "o-", color=colour, alpha=0.6)
        panel.axhline(chance, color="black", linestyle=":")
        panel.set_title(f"{'excluded' if excluded else 'kept'} ({len(names)})")
        theme.log_axis(panel, "x", np.unique(accuracy["intensity"]).tolist())
    figure.supxlabel("Reach (px)")
    figure.supylabel("Proportion correct")
    return figure


@themed
def recovery(thresholds: pd.DataFrame) -> Figure:
    """Estimates over the truth, with 90% intervals, a panel for each size of cohort."""
    sizes = thresholds.groupby("size")
    figure, axes = theme.panels(len(sizes), height=2.8, sharey=True)
    for panel, (size, table) in zip(axes, sizes, strict=True):
        for rows, style in _styled(table, "image_condition"):
            ratios = rows[["threshold", "lower_90", "upper_90"]].div(rows["truth"], axis=0)
            bars = rows["truth"], ratios["lower_90"], ratios["upper_90"]
            panel.vlines(*bars, color=style["color"], linewidth=0.6, alpha=0.6)
            panel.plot(rows["truth"], ratios["threshold"], linestyle="", **style)
        panel.axhline(1, color="black", linestyle=":")
        panel.set_title(f"{size} simulated participants")
    figure.supxlabel("True threshold (px of reach)")
    figure.supylabel("Estimate / truth")
    theme.shared_legend(figure, axes[0])
    return figure


@themed
def power(table: pd.DataFrame) -> Figure:
    """The share of cohorts in which each step's interval lay above 0."""
    sizes = table.groupby("size")
    height = 0.8 + 0.22 * len(table) / len(sizes)
    figure, axes = theme.panels(len(sizes), height=height, sharex=True, sharey=True)
    for panel, (size, rows) in zip(axes, sizes, strict=True):
        theme.interval_rows(panel, _steps(rows), rows, "share", color=theme.BLUE)
        panel.set(title=f"{size} simulated participants", xlim=(0, 1.03))
    figure.supxlabel("Share of cohorts with the 95% HDI above 0")
    return figure
