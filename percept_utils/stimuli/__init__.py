"""Parameters and a seed to images."""

from percept_utils.stimuli.gratings import grating, random_gratings, sensitivity_chart
from percept_utils.stimuli.series import Series

__all__ = ["Series", "grating", "random_gratings", "sensitivity_chart"]
