"""Networks with their learning removed. Both functions draw from torch's random state."""

import torch
from torch import nn

_CALIBRATION_IMAGES = 8
_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d)


def reinitialise(model: nn.Module) -> None:
    """Give every parameter the value that its layer starts training from."""
    for module in model.modules():
        reset = getattr(module, "reset_parameters", getattr(module, "_reset_parameters", None))
        if reset:
            reset()
        else:  # a bare parameter, such as a position embedding
            for parameter in module.parameters(recurse=False):
                nn.init.normal_(parameter, std=0.02)


def scramble(model: nn.Module) -> None:
    """Permute each layer's weights, and its biases. Batch norms then need `recalibrate`."""
    for module in model.modules():
        channels = torch.randperm(module.num_features) if isinstance(module, _NORMS) else None
        for parameter in module.parameters(recurse=False):
            order = channels
            if order is None:
                order = torch.randperm(parameter.numel(), dtype=torch.int32)
            parameter.data = parameter.data.flatten().index_select(0, order).view(parameter.shape)


def recalibrate(model: nn.Module) -> None:
    """Measure each batch norm's running statistics again, on 1/f noise.

    The stored ones describe the trained filters. With any others, activations vanish or explode
    with depth, and the control would differ from the network in more than its learning.
    """
    norms = [module for module in model.modules() if isinstance(module, _NORMS)]
    if not norms:
        return
    frequency = torch.hypot(torch.fft.fftfreq(224)[:, None], torch.fft.rfftfreq(224))
    frequency[0, 0] = torch.inf
    white = torch.randn(_CALIBRATION_IMAGES, 3, 224, 224)
    pink = torch.fft.irfft2(torch.fft.rfft2(white) / frequency)
    for norm in norms:
        norm.momentum = 1.0
        norm.train()
    with torch.no_grad():
        model((0.5 + 0.2 * pink / pink.std()).clamp(0, 1))
    model.eval()
