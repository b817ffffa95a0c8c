"""Metrics on plenoptic's steerable pyramid, of luma."""

import functools
from itertools import product
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from plenoptic.models import PortillaSimoncelli
from plenoptic.process import SteerablePyramidFreq
from scipy import sparse

from percept_utils import images
from percept_utils.images import Image
from percept_utils.metrics.distances.catalogue import Measure
from percept_utils.metrics.distances.features import mirrored, norms
from percept_utils.metrics.distances.tensors import as_batch, device
from percept_utils.viewing import Viewing

_SCALES = 4
_CORRELATION_WIDTH = 9  # the default of plenoptic 1.0, which the paper used
_SMALLEST_SIDE = 160  # px; the coarsest scale must be wider than that
_WINDOW_SCALING = 0.5  # a window's radial width at half height, over its eccentricity
_FOVEA = 0.5  # deg; windows stop shrinking here


@functools.lru_cache(maxsize=2)
def _texture_model(shape: tuple[int, int]) -> PortillaSimoncelli:
    return PortillaSimoncelli(shape, _SCALES, spatial_corr_width=_CORRELATION_WIDTH).to(device())


@torch.no_grad()
def _texture_statistics(image: Image) -> NDArray:
    batch = as_batch(mirrored(images.grey(image), _SMALLEST_SIDE, 2**_SCALES))
    statistics = _texture_model(tuple(batch.shape[2:]))(batch)
    # A flat image has no correlations.
    return statistics.nan_to_num(0, 0, 0).cpu().numpy().ravel().astype(float)


def texture(reference: Image, *_: Any) -> Measure:
    """Portilla and Simoncelli's (2000) statistics."""
    before = _texture_statistics(reference)

    def measure(image: Image) -> dict[str, float]:
        after = _texture_statistics(image)
        first, second = (vector / (np.linalg.norm(vector) or 1) for vector in (before, after))
        one_less_cosine = float(np.sum((first - second) ** 2) / 2)  # exact even when it is tiny
        return norms("ps_euclidean", before, after) | {"ps_cosine": one_less_cosine}

    return measure


@functools.lru_cache(maxsize=2)
def _pyramid(shape: tuple[int, int]) -> SteerablePyramidFreq:
    return SteerablePyramidFreq(shape, _SCALES, is_complex=True, downsample=False).to(device())


@functools.lru_cache(maxsize=2)
def pooling_windows(shape: tuple[int, int], viewing: Viewing) -> tuple[sparse.csr_array, NDArray]:
    """Windows x pixels, each row summing to 1, and the share of each window that is in the image.

    Windows are squared cosines in log eccentricity and in angle, twice as long as they are wide.
    """
    down, across = (
        (np.arange(side) - (side - 1) / 2) / viewing.pixels_per_degree for side in shape
    )
    place = (viewing.eccentricity + across + 1j * down[:, None]).ravel()
    eccentricity = np.abs(place).clip(min=_FOVEA)
    spokes = round(2 * np.pi / (_WINDOW_SCALING / 2))
    radial = np.log(eccentricity / _FOVEA) / _WINDOW_SCALING
    angular = np.angle(place) / (2 * np.pi) * spokes
    weights, windows = [], []
    for step in product([0, 1], [0, 1]):
        ring, spoke = np.floor(radial) + step[0], np.floor(angular) + step[1]
        weights.append(
            (np.cos(np.pi / 2 * (radial - ring)) * np.cos(np.pi / 2 * (angular - spoke))) ** 2
        )
        windows.append((ring * spokes + spoke % spokes).astype(int))
    where = np.concatenate(windows), np.tile(np.arange(place.size), 4)
    matrix = sparse.csr_array((np.concatenate(weights), where))
    matrix = matrix[np.flatnonzero(matrix.sum(axis=1) > 1e-9)]
    covered = matrix @ eccentricity**-2.0
    return sparse.diags_array(1 / matrix.sum(axis=1)) @ matrix, covered / covered.sum()


def peripheral(reference: Image, viewing: Viewing, *_: Any) -> Measure:
    """Luma and each band's RMS energy in windows that grow with eccentricity: their RMS change."""
    height, width = reference.shape[:2]
    windows, shares = pooling_windows((height, width), viewing)

    @torch.no_grad()
    def pooled(image: Image) -> NDArray:
        luma = images.grey(image)
        batch = as_batch(mirrored(luma, 2 ** (_SCALES + 2), 2))
        bands = _pyramid(tuple(batch.shape[2:]))(batch)
        planes = torch.cat([bands[scale][0, 0, :, :height, :width] for scale in range(_SCALES)])
        energy = (planes.real**2 + planes.imag**2).flatten(1).T.cpu().numpy()
        return np.column_stack([windows @ luma.ravel(), np.sqrt(windows @ energy)])

    before = pooled(reference)
    return lambda image: {
        "pooled_pyramid": float(np.sqrt(shares @ np.mean((pooled(image) - before) ** 2, axis=1)))
    }
