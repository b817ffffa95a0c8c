"""The Weibull psychometric function, in the parameters of Schütt et al. (2016)."""

import math
from types import ModuleType
from typing import Any

import numpy as np

_STEEPNESS = math.log(-math.log(0.05)) - math.log(-math.log(0.95))


def probability_wrong(
    log_intensity: Any, m: Any, width: Any, lapse: Any, chance: Any, xp: ModuleType = np
) -> Any:
    """1 - psi. The rise is half done at ln intensity `m`, and goes from 5% to 95% over `width`.

    `xp` is numpy or jax.numpy.
    """
    exponent = xp.minimum(_STEEPNESS * (log_intensity - m) / width, 5)  # the rise is over by 5
    return lapse + (1 - chance - lapse) * xp.exp(-math.log(2) * xp.exp(exponent))
