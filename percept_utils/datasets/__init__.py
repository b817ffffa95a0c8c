"""Published data sets, as local files and as tables."""

from percept_utils.datasets.contrast import contrast_matching, modelfest
from percept_utils.datasets.download import DataUnavailable, fetch

__all__ = ["DataUnavailable", "contrast_matching", "fetch", "modelfest"]
