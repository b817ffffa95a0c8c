"""Figures of the things-and-stuff experiment (Mahncke et al., Fig. 1)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from percept_utils.plots import theme
from percept_utils.plots.theme import themed


@themed
def maps(planes: Mapping[str, NDArray], label: str, columns: int = 3) -> Figure:
    """Titled maps on one colour scale, which is centred on 0 if any value is negative."""
    figure, axes = theme.panels(len(planes), columns, height=0.86 * theme.WIDTH / columns)
    figure.set_layout_engine("compressed")  # keeps the colour bar beside the maps
    every = np.concatenate([plane.ravel() for plane in planes.values()])
    top = np.quantile(np.abs(every), 0.995)
    style = {"cmap": "RdBu_r", "vmin": -top} if every.min() < 0 else {"cmap": "magma", "vmin": 0}
    for panel, (title, plane) in zip(axes, planes.items(), strict=True):
        shown = panel.imshow(plane, vmax=top, **style)
        panel.set_title(title)
        panel.set_axis_off()
    figure.colorbar(shown, ax=axes, label=label, aspect=30, pad=0.02)
    return figure


@themed
def scatter(images: pd.DataFrame, classifier: pd.DataFrame) -> Figure:
    """Each image's SC and CE, by the folder that it came from, and the classifier's boundary."""
    figure, (axes,) = theme.panels(1, height=4.2)
    for kind, style in zip(["things", "stuff"], theme.IMAGE_CONDITIONS.values(), strict=True):
        own = images[images["kind"] == kind]
        label = f"{kind} ({len(own)})"
        axes.plot(own["spatial_coherence"], own["contrast_energy"], ls="", label=label, **style)
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    (line,) = classifier.itertuples()
    x, y = np.meshgrid(axes.get_xlim(), axes.get_ylim())
    side = line.intercept + line.spatial_coherence_weight * x + line.contrast_energy_weight * y
    axes.contour(x, y, side, [0], colors="black", linewidths=1)
    axes.contourf(x, y, side, [0, np.inf], colors=theme.GREEN, alpha=0.08)
    axes.set(xlabel="Spatial coherence (SC)", ylabel="Contrast energy (CE)")
    theme.shared_legend(figure, axes)
    return figure
