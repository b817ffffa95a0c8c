"""Metrics on VGG-16's activations, at the image's own size.

LPIPS and DISTS use the learned weights that come with torchmetrics, on our network: the library's
own calls would pass the reference through a second VGG-16 again for every pair.
"""

import functools
from collections.abc import Callable
from importlib import resources
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torchmetrics.functional.image.dists import L2pooling

from percept_utils import images, networks
from percept_utils.images import Image
from percept_utils.metrics.distances.catalogue import Measure
from percept_utils.metrics.distances.features import mirrored
from percept_utils.networks import Network
from percept_utils.networks.stages import Stage

MAX_PIXELS = 2048**2  # the reference's activations then take 10 GB
_BLOCK_ENDS = ("relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_3")
_SMALLEST_SIDE = 32


@functools.cache
def _vgg() -> Network:
    return networks.load("vgg16")


@functools.cache
def _l2_pooled_vgg() -> Network:
    """DISTS's network: the same convolutions, with a smooth root mean square for each maximum."""
    vgg, layers = _vgg(), []
    for name in vgg.layers[: vgg.layers.index("pool5")]:
        module = vgg.stages[name].module
        if isinstance(module, nn.Conv2d):
            channels = module.out_channels
        layers.append(L2pooling(channels=channels) if name.startswith("pool") else module)
    model = nn.Sequential(vgg.model[0], *layers)
    stages = [Stage(name, "relu", vgg.stages[name].module) for name in _BLOCK_ENDS]
    return Network("vgg16, L2-pooled", model, stages, vgg.weights_hash, is_known=True)


@functools.cache
def _weights(path: str) -> dict[str, Tensor]:
    with resources.files("torchmetrics.functional.image").joinpath(path).open("rb") as file:
        return torch.load(file, map_location=_vgg().device, weights_only=True)


class _Each:
    """Applies a function to each layer of one image as it passes: C x places, or units x 1."""

    def __init__(self, function: Callable[[str, Tensor], Any]) -> None:
        self.function = function
        self.found: dict[str, Any] = {}

    def add(self, layer: str, first: int, values: Tensor) -> None:
        self.found[layer] = self.function(layer, values[0].reshape(values.shape[1], -1))


def _read(
    network: Network, image: Image, layers: Any, function: Callable[[str, Tensor], Any]
) -> dict[str, Any]:
    if image.shape[0] * image.shape[1] > MAX_PIXELS:
        raise ValueError(
            f"Metrics on VGG-16 take up to {MAX_PIXELS:,} pixels. Scale the images down, as in "
            "images.load(path, size=1024)."
        )
    picture = images.colour(mirrored(image, _SMALLEST_SIDE))
    return network.reduce([picture], lambda: _Each(function), layers).found


def activations(reference: Image, _: Any, wanted: list[str]) -> Measure:
    """Dekel's mean absolute change over all stages, and LPIPS, from one pass."""
    layers = _vgg().layers if "dekel_l1" in wanted else _BLOCK_ENDS
    before = _read(_vgg(), reference, layers, lambda _, values: values.clone())
    weights = _weights("lpips_models/vgg.pth")

    def compare(layer: str, values: Tensor) -> tuple[float, float]:
        perceived = 0.0
        if "lpips" in wanted and layer in _BLOCK_ENDS:
            first, second = (v / (1e-8 + v.square().sum(0)).sqrt() for v in (before[layer], values))
            weight = weights[f"lin{_BLOCK_ENDS.index(layer)}.model.1.weight"].flatten()
            perceived = (weight @ first.sub_(second).square_().mean(1)).item()
        return (values - before[layer]).abs_().mean().item(), perceived

    def measure(image: Image) -> dict[str, float]:
        changes, perceived = np.transpose(list(_read(_vgg(), image, layers, compare).values()))
        return {"dekel_l1": changes.mean(), "lpips": perceived.sum()}

    return measure


def dists(reference: Image, *_: Any) -> Measure:
    network, layers = _l2_pooled_vgg(), ("data", *_BLOCK_ENDS)
    weights = _weights("dists_models/weights.pt")
    alpha, beta = (weights[name].flatten().double() for name in ("alpha", "beta"))

    def moments(_: str, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        centred = values - (mean := values.mean(1))[:, None]
        return mean, centred, centred.square().mean(1)

    before = _read(network, reference, layers, moments)

    def compare(layer: str, values: Tensor) -> Tensor:
        """For each channel, 1 less the similarity of texture, and 1 less that of structure."""
        (mean, centred, variance), other = before[layer], moments(layer, values)
        texture = (mean - other[0]) ** 2 / (mean**2 + other[0] ** 2 + 1e-6)
        structure = other[1].sub_(centred).square_().mean(1) / (variance + other[2] + 1e-6)
        return torch.stack([texture, structure])

    def measure(image: Image) -> dict[str, float]:
        parts = _read(network, image, layers, compare).values()
        texture, structure = torch.cat(list(parts), dim=1).double()
        return {"dists": ((alpha @ texture + beta @ structure) / (alpha.sum() + beta.sum())).item()}

    return measure
