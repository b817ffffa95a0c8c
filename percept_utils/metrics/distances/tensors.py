"""Images as torch sees them."""

import numpy as np
import torch
from torch import Tensor

from percept_utils.images import Image


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def as_batch(image: Image) -> Tensor:
    """1 x C x H x W in float32, on the GPU if there is one."""
    return (
        torch.tensor(np.atleast_3d(image), dtype=torch.float32).permute(2, 0, 1)[None].to(device())
    )
