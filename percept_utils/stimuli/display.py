"""An image as Mahncke et al.'s observers saw it (their Fig. 2b)."""

import numpy as np
from numpy.typing import ArrayLike

from percept_utils import checks, images
from percept_utils.images import MID_GREY, Image
from percept_utils.viewing import Viewing


def aperture(image: ArrayLike, viewing: Viewing | None = None, sd: float = 1.25) -> Image:
    """Blend into mid-grey by a Gaussian of `sd` deg, cut at the largest circle that fits."""
    image = images.check(image)
    checks.number("sd (deg)", sd, 0.001, 1000)
    rows, columns = (np.arange(side) - (side - 1) / 2 for side in image.shape[:2])
    radius = np.hypot(rows[:, None], columns)
    weight = np.exp(-0.5 * (radius / (sd * (viewing or Viewing()).pixels_per_degree)) ** 2)
    weight[radius > min(image.shape[:2]) / 2] = 0
    weight = weight if image.ndim == 2 else weight[..., None]
    return (MID_GREY + weight * (image - MID_GREY)).astype(image.dtype)


def beside_fixation(image: ArrayLike, viewing: Viewing | None = None) -> Image:
    """The image in its aperture on a grey strip, with a fixation cross at the right distance."""
    viewing = viewing or Viewing()
    picture = images.colour(aperture(image, viewing))
    height, width = picture.shape[:2]
    cross = round(width / 2 - viewing.eccentricity * viewing.pixels_per_degree)
    arm = max(round(0.15 * viewing.pixels_per_degree), 1)
    left, right = max(6 * arm - cross, 0), max(cross + 6 * arm - width, 0)
    strip = np.pad(picture, [(0, 0), (left, right), (0, 0)], constant_values=MID_GREY)
    row, column = height // 2, cross + left
    strip[row - 1 : row + 1, column - arm : column + arm] = 0
    strip[row - arm : row + arm, column - 1 : column + 1] = 0
    return strip
