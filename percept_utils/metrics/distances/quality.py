"""Image-quality models from other libraries, shifted so that equal images score 0."""

import functools
import math
from typing import Any

import torch

from percept_utils import images
from percept_utils.images import Image
from percept_utils.metrics.distances.catalogue import Measure
from percept_utils.metrics.distances.features import mirrored
from percept_utils.metrics.distances.tensors import as_batch, device
from percept_utils.viewing import Viewing

_BEST_JOD = 10


def similarity(reference: Image, _: Viewing, wanted: list[str]) -> Measure:
    from torchmetrics.functional import image as library

    indices: dict[str, tuple[Any, int]] = {  # each with the smallest side that it takes
        "ssim": (library.structural_similarity_index_measure, 11),
        "ms_ssim": (library.multiscale_structural_similarity_index_measure, 176),
    }

    def one(name: str, image: Image) -> float:
        index, least = indices[name]
        pair = (as_batch(mirrored(each, least)) for each in (image, reference))
        return 1 - index(*pair, data_range=1.0).item()

    return lambda image: {name: one(name, image) for name in wanted}


@functools.lru_cache(maxsize=2)
def _fovvideovdp(height: int, width: int, viewing: Viewing) -> tuple[Any, torch.Tensor]:
    """The model, with the image as the whole of a flat display, and the point of gaze in px."""
    try:
        import pyfvvdp
    except ImportError as error:
        raise ImportError(
            "The metric fovvideovdp needs pyfvvdp, whose licence is non-commercial: "
            "pip install pyfvvdp."
        ) from error
    tangent_a_pixel = 2 * math.tan(math.radians(0.5 / viewing.pixels_per_degree))
    degrees = 2 * math.degrees(math.atan(width / 2 * tangent_a_pixel))
    model = pyfvvdp.fvvdp(
        display_geometry=pyfvvdp.fvvdp_display_geometry((width, height), fov_horizontal=degrees),
        display_photometry=pyfvvdp.fvvdp_display_photo_eotf(
            viewing.peak_luminance, EOTF="gamma", gamma=viewing.gamma
        ),
        foveated=True,
        device=device(),
    )
    offset = math.tan(math.radians(viewing.eccentricity)) / tangent_a_pixel
    return model, torch.tensor([(width - 1) / 2 - offset, (height - 1) / 2])


def fovvideovdp(reference: Image, viewing: Viewing, *_: Any) -> Measure:
    def prepared(image: Image) -> torch.Tensor:
        return as_batch(images.colour(mirrored(image, 16)))[0]

    before = prepared(reference)
    model, gaze = _fovvideovdp(*before.shape[1:], viewing)

    @torch.no_grad()
    def measure(image: Image) -> dict[str, float]:
        quality, _ = model.predict(prepared(image), before, "CHW", fixation_point=gaze)
        return {"fovvideovdp": _BEST_JOD - quality.item()}

    return measure
