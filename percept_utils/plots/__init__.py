"""Tables to figures. Nothing is computed here."""

from percept_utils.plots import (
    context,
    contrast,
    distances,
    graphs,
    image_statistics,
    masking,
    thresholds,
)
from percept_utils.plots.pictures import gallery

__all__ = [
    "context",
    "contrast",
    "distances",
    "gallery",
    "graphs",
    "image_statistics",
    "masking",
    "thresholds",
]
