"""Models with their weights, from timm, torchvision or a file."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn


def from_timm(name: str, state: dict[str, Tensor] | None, trained: bool) -> nn.Module:
    import timm  # takes seconds, and the filter banks do without it

    if not timm.is_model(name):
        raise ValueError(f"timm has no model {name!r}. timm.list_pretrained() gives valid names.")
    try:
        overlay = None if state is None else {"state_dict": state}
        return timm.create_model(name, pretrained=trained, pretrained_cfg_overlay=overlay)
    except RuntimeError as error:
        raise ValueError(f"The weights do not fit timm/{name}: {_first_line(error)}") from error


def from_torchvision(name: str, state: dict[str, Tensor] | None, trained: bool) -> nn.Module:
    from torchvision import models

    weights = models.get_model_weights(name)["IMAGENET1K_V1"]
    # GoogLeNet's weights expect its own rescaling on top of the ImageNet normalisation.
    options = {"transform_input": True, "aux_logits": False, "init_weights": True}
    model = models.get_model(name, **(options if name == "googlenet" else {}))
    if trained:
        state = state or weights.get_state_dict(check_hash=True, weights_only=True)
        load_state(model, {key: v for key, v in state.items() if not key.startswith("aux")})
    model.pretrained_cfg = {"mean": weights.transforms().mean, "std": weights.transforms().std}
    return model


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    from safetensors.torch import load_file

    if not path.is_file():
        raise FileNotFoundError(f"There is no checkpoint {path}.")
    try:
        if path.suffix == ".safetensors":
            saved: Any = load_file(path)
        else:
            saved = torch.load(path, map_location="cpu", weights_only=True)
        state = saved.get("state_dict", saved)
        if not state:  # the libraries would take this for "no checkpoint", and download theirs
            raise ValueError
    except Exception as error:  # each format fails in its own way
        raise ValueError(f"{path} is not a state dict of plain tensors.") from error
    return {key.removeprefix("module."): value for key, value in state.items()}  # DataParallel's


def load_state(model: nn.Module, state: dict[str, Tensor]) -> None:
    try:
        model.load_state_dict(state)
    except RuntimeError as error:
        raise ValueError(f"The weights do not fit: {_first_line(error)}") from error


def _first_line(error: Exception) -> str:
    return " ".join(str(error).split())[:200]
