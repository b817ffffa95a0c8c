"""Image files to arrays. An image is a float array in [0, 1], H x W or H x W x 3."""

import io
from pathlib import Path

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike, NDArray
from PIL import ImageCms, ImageOps

from percept_utils.storage import StrPath

Image = NDArray[np.floating]

MAX_PIXELS = 80_000_000
SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
MID_GREY = 0.5
LUMA = (0.299, 0.587, 0.114)  # Rec. 601


def load(path: StrPath, size: int | None = None) -> Image:
    """Read a file as a viewer shows it: float32, H x W x 3, upright, in sRGB, over mid-grey.

    With `size`, the largest central square is scaled to that many pixels a side.
    """
    try:
        with PIL.Image.open(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
            image = check(_decode(ImageOps.exif_transpose(file)))
    except FileNotFoundError:
        raise
    except (OSError, ValueError, ImageCms.PyCMSError, PIL.Image.DecompressionBombError) as error:
        raise ValueError(f"Cannot read {path} as an image: {error}") from error
    return colour(image if size is None else square(image, size))


def _decode(picture: PIL.Image.Image) -> Image:
    if picture.mode == "F":
        return np.array(picture)
    if picture.mode.startswith("I"):  # Pillow's own conversion would clip 16 bits to white
        levels = np.asarray(picture)
        clear = levels == picture.info.get("transparency")
        return np.where(clear, MID_GREY, levels / 65535).astype(np.float32)
    rgba = np.asarray(picture.convert("RGBA"))
    rgb, opacity = rgba[..., :3], rgba[..., 3:] / np.float32(255)
    if profile := picture.info.get("icc_profile"):
        rgb = _to_srgb(picture, ImageCms.ImageCmsProfile(io.BytesIO(profile)))
    return rgb / np.float32(255) * opacity + MID_GREY * (1 - opacity)


def _to_srgb(picture: PIL.Image.Image, profile: ImageCms.ImageCmsProfile) -> NDArray[np.uint8]:
    # The profile's own colour space decides: editors leave RGB profiles on grey files.
    mode = {"GRAY": "L", "CMYK": "CMYK"}.get(profile.profile.xcolor_space.strip(), "RGB")
    opaque = picture if picture.mode == mode else picture.convert("RGBA").convert(mode)
    srgb = ImageCms.createProfile("sRGB")
    return np.asarray(ImageCms.profileToProfile(opaque, profile, srgb, outputMode="RGB"))


def save(image: ArrayLike, path: StrPath) -> None:
    """Write an 8-bit file, in the format that the suffix names."""
    PIL.Image.fromarray(np.rint(check(image) * 255).astype(np.uint8)).save(path)


def in_folder(folder: StrPath) -> list[Path]:
    """The image files in a folder and its subfolders, sorted, without hidden ones."""
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise FileNotFoundError(f"There is no folder {folder}.")
    paths = sorted(
        path
        for path in root.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(root).parts)
    )
    if not paths:
        raise ValueError(f"{folder} holds no image file ({', '.join(SUFFIXES)}).")
    return paths


def by_name(folder: StrPath) -> dict[str, Path]:
    """`in_folder`, by each file's path within the folder."""
    root = Path(str(folder)).expanduser()
    return {path.relative_to(root).as_posix(): path for path in in_folder(root)}


def check(image: ArrayLike) -> Image:
    """Return `image` as an array, or say why it is not an image."""
    array = np.asarray(image)
    if array.ndim < 2 or array.shape[2:] not in ((), (3,)) or array.size == 0:
        raise ValueError(f"An image is H x W or H x W x 3, but this has shape {array.shape}.")
    if array.dtype.kind != "f":
        raise ValueError(
            f"An image holds floats in [0, 1], but this holds {array.dtype}. "
            "Divide 8-bit values by 255."
        )
    low, high = array.min(), array.max()
    if np.isnan(low):
        raise ValueError("The image contains NaN.")
    if low < -1e-5 or high > 1 + 1e-5:  # leaves room for float32 round-off
        raise ValueError(
            f"An image has values in [0, 1], but this ranges from {low:g} to {high:g}. "
            "Divide 0-255 values by 255."
        )
    return array


def colour(image: Image) -> Image:
    """H x W x 3, with a grey image repeated in each channel."""
    return image if image.ndim == 3 else np.repeat(image[..., None], 3, axis=2)


def grey(image: Image) -> Image:
    """H x W: the luma of a colour image."""
    return image if image.ndim == 2 else image @ np.array(LUMA, image.dtype)


def square(image: Image, size: int) -> Image:
    """The largest central square, scaled to `size` px with a Lanczos filter."""
    if image.ndim == 3:
        return np.stack([square(image[..., channel], size) for channel in range(3)], axis=2)
    plane = PIL.Image.fromarray(image.astype(np.float32))
    return np.asarray(ImageOps.fit(plane, (size, size), PIL.Image.Resampling.LANCZOS)).clip(0, 1)
