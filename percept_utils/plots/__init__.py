"""Tables to figures. Nothing is computed here."""

from percept_utils.plots import context, contrast, image_statistics, masking, thresholds
from percept_utils.plots.pictures import gallery

__all__ = ["context", "contrast", "gallery", "image_statistics", "masking", "thresholds"]
