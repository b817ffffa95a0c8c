"""The stages of each family of networks, under names that do not change."""

from collections import OrderedDict
from collections.abc import Iterable
from typing import Any

from torch import nn

from percept_utils.networks.stages import Stage, kind_of

Layout = tuple[nn.Module, list[Stage]]


def vgg(model: Any) -> Layout:
    layers, block, depth = [], 1, 0
    for module in model.features:
        kind = kind_of(module)
        depth += kind == "conv"
        layers.append((f"pool{block}" if kind == "pool" else f"{kind}{block}_{depth}", module))
        if kind == "pool":
            block, depth = block + 1, 0
    return _chain(layers, 7, [model.pre_logits.fc1, model.pre_logits.fc2, model.head.fc])


def alexnet(model: Any) -> Layout:
    layers, depth = [], 0
    for module in model.features:
        depth += kind_of(module) == "conv"
        layers.append((f"{kind_of(module)}{depth}", module))
    return _chain(layers, 6, [part for part in model.classifier if isinstance(part, nn.Linear)])


def _chain(features: list[tuple[str, nn.Module]], side: int, classifier: Iterable[Any]) -> Layout:
    """Join the convolutional part to fc6, fc7 and fc8.

    timm holds fc6 and fc7 as convolutions, which would repack 400 MB of weights on every pass.
    """
    head: list[tuple[str, nn.Module]] = []
    for number, source in enumerate(classifier, start=6):
        weight = source.weight.flatten(1)
        linear = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
        linear.weight, linear.bias = nn.Parameter(weight), source.bias
        head += [(f"fc{number}", linear), (f"relu{number}", nn.ReLU(inplace=True))]
    head.pop()
    flatten = ("flatten", nn.Sequential(nn.AdaptiveAvgPool2d(side), nn.Flatten()))
    stages = [Stage(name, kind_of(module), module) for name, module in features + head]
    return nn.Sequential(OrderedDict([*features, flatten, *head])), stages


def resnet(model: Any) -> Layout:
    stages = [*_rectified("conv1", "relu1", model.act1), Stage("pool1", "pool", model.maxpool)]
    for group, blocks in enumerate([model.layer1, model.layer2, model.layer3, model.layer4], 2):
        for number, block in enumerate(blocks, start=1):
            last_relu = block.act3 if hasattr(block, "act3") else block.act2
            stages += _rectified(f"res{group}_{number}", f"relu{group}_{number}", last_relu)
    return model, [*stages, Stage("pool5", "pool", model.global_pool), Stage("fc", "fc", model.fc)]


def _rectified(before: str, after: str, relu: nn.Module) -> list[Stage]:
    return [Stage(before, "conv", relu, at_input=True), Stage(after, "relu", relu)]


def inception(model: Any) -> Layout:
    """GoogLeNet (torchvision) and Inception v3 (timm): the stem, then each mixed block."""
    stages: list[Stage] = []
    convolutions = pools = 0
    for name, module in model.named_children():
        if hasattr(module, "bn"):
            convolutions += 1
            # timm's batch norm has the ReLU inside it; torchvision's ReLU is no module at all.
            inner = getattr(module.bn, "act", None)
            stages += [
                Stage(f"conv{convolutions}", "conv", inner or module.bn, inner is not None),
                Stage(f"relu{convolutions}", "relu", module),
            ]
        elif kind_of(module) == "pool":
            pools += 1
            stages.append(Stage(f"pool{pools}", "pool", module))
        elif name.lower().startswith(("mixed", "inception")):
            stages.append(Stage(f"mixed{name[-2:]}", "block", module))
    return model, [*stages, Stage("fc", "fc", model.fc)]


def vit(model: Any) -> Layout:
    blocks = [Stage(f"block{n}", "block", block) for n, block in enumerate(model.blocks, start=1)]
    embedding = Stage("patch_embed", "conv", model.patch_embed)
    return model, [embedding, *blocks, Stage("fc", "fc", model.head)]
