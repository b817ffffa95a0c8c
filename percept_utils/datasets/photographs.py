"""Photographs that stand in for the papers' own."""

from pathlib import Path

from percept_utils import checks, images
from percept_utils.datasets.download import fetch

CREDIT = "Images: CID22 by Cloudinary (CC BY-SA 4.0) and textures by Nobiax (CC0), rescaled."
#: scikit-image installs these, so they need no download. The split is model-labelled.
SAMPLES = {"scenes": ("astronaut", "coffee", "chelsea"), "textures": ("brick", "grass", "gravel")}


def stand_ins(kind: str) -> dict[str, Path]:
    """The files of `things` or `stuff`, by name. The split between the two is model-labelled."""
    checks.one_of("kind", kind, ["things", "stuff"])
    return {
        f"nobiax_{path.parent.name}" if "nobiax" in path.parts[-5:] else f"cid22_{path.stem}": path
        for path in fetch(kind, "*.png")
    }


def sample_image(name: str, size: int = 350) -> images.Image:
    """One of six photographs that come with scikit-image, as a square colour image."""
    from skimage import data

    checks.one_of("sample image", name, [name for names in SAMPLES.values() for name in names])
    return images.colour(images.square(getattr(data, name)() / 255, size))
