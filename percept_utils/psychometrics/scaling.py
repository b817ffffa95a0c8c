"""Maximum-likelihood difference scaling."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

_PRIOR_SD = 10  # keeps the scale finite when every answer fits it


def difference_scale(quadruples: NDArray, second: NDArray, levels: int) -> NDArray:
    """The perceived size of levels 1 to `levels`, from 0 up, in SDs of the decision noise.

    Each trial shows two pairs of levels, and `second` says whether the second differed more.
    """
    ordered = np.sort(np.reshape(quadruples, (-1, 2, 2)), axis=2).reshape(-1, 4)
    design = np.array([1, -1, -1, 1]) @ np.eye(levels)[ordered - 1, 1:]
    design *= np.where(second, 1, -1)[:, None]

    def cost(scale: NDArray) -> tuple[float, NDArray]:
        z = design @ scale
        log_p = special.log_ndtr(z)
        slope = np.exp(-(z**2) / 2 - log_p) / np.sqrt(2 * np.pi)
        pull = scale / _PRIOR_SD**2
        return scale @ pull / 2 - log_p.sum(), pull - slope @ design

    return np.append(
        0, optimize.minimize(cost, np.zeros(levels - 1), jac=True, method="L-BFGS-B").x
    )
