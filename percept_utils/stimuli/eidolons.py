"""Single-scale Eidolons (Koenderink et al., 2017), as Mahncke et al. used them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from percept_utils import checks, images
from percept_utils.images import Image

_FAINTEST = 1e-5  # the gain below which a frequency is left out


def eidolon(
    image: ArrayLike,
    reach: float = 4,
    grain: float = 5,
    seed: int = 0,
    interpolation: str = "nearest",
) -> Image:
    """Move each pixel along a smooth random field. The result has the image's shape and type.

    `reach` is the SD of the displacements and `grain` the SD of the blur that smooths them, both
    in px. `nearest` makes no new colours; `bilinear` is smoother. Borders are mirrored.
    """
    image = images.check(image)
    checks.one_of("interpolation", interpolation, ["nearest", "bilinear"])
    rows, columns = displacement_field(image.shape[:2], reach, grain, seed)
    rows += np.arange(image.shape[0], dtype=np.float32)[:, None]
    columns += np.arange(image.shape[1], dtype=np.float32)
    if interpolation == "nearest":
        return _read(image, np.rint(rows), np.rint(columns))
    top, left = np.floor(rows), np.floor(columns)
    down, right = (
        a.reshape(image.shape[:2] + (1,) * (image.ndim - 2)) for a in (rows - top, columns - left)
    )
    upper, lower = (
        (1 - right) * _read(image, row, left) + right * _read(image, row, left + 1)
        for row in (top, top + 1)
    )
    return ((1 - down) * upper + down * lower).clip(0, 1).astype(image.dtype)


def displacement_field(
    shape: tuple[int, ...], reach: float, grain: float, seed: int = 0
) -> NDArray[np.float32]:
    """2 x H x W: vertical and horizontal displacements, each with mean 0 and SD `reach` px."""
    checks.number("reach (px)", reach, 0, 10_000)
    checks.number("grain (px)", grain, 0.01, 1000)
    checks.seed(seed)
    # The blur wraps around; a margin keeps opposite edges of the image unrelated.
    height, width = (fft.next_fast_len(side + int(5 * grain), real=True) for side in shape)
    down, across = _transfer(height, grain), _transfer(width, grain)[: width // 2 + 1]
    across = across[: np.count_nonzero(across > _FAINTEST)]
    # Real transforms drop the imaginary half of these columns, so the other half counts twice.
    across[2 * np.arange(len(across)) % width == 0] *= np.sqrt(2)
    # White noise is white in frequency too, so it is drawn there, where the blur passes it.
    noise = np.random.default_rng(seed).standard_normal((2, height, 2 * len(across)), np.float32)
    columns = fft.ifft(noise.view(np.complex64) * np.outer(down, across), axis=1)
    field = fft.irfft(columns[:, : shape[0]], width)[..., : shape[1]]
    field = field - field.mean(axis=(1, 2), keepdims=True)
    spread = field.std(axis=(1, 2), keepdims=True)
    return field * (np.float32(reach) / np.where(spread > 0, spread, 1))


def _transfer(size: int, sd: float) -> NDArray[np.float32]:
    """The gain, at each frequency, of a sampled Gaussian that wraps around."""
    offsets = np.arange(size) + size * np.array([[-2], [-1], [0], [1]])
    kernel = np.exp(-0.5 * (offsets / sd) ** 2).sum(axis=0)
    return fft.fft(kernel / kernel.sum()).real.astype(np.float32)


def _read(image: Image, rows: NDArray, columns: NDArray) -> Image:
    height, width = image.shape[:2]
    where = _mirror(rows, height) * width + _mirror(columns, width)
    return image.reshape(height * width, *image.shape[2:]).take(where, axis=0)


def _mirror(positions: NDArray, size: int) -> NDArray[np.intp]:
    there_and_back = np.concatenate([np.arange(size), np.arange(size)[::-1]])
    return there_and_back.take(positions.astype(np.intp), mode="wrap")
