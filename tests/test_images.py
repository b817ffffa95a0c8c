import numpy as np
import PIL.Image
import pytest
from PIL import ImageCms

from percept_utils import images

RGB = np.random.default_rng(0).integers(0, 256, (6, 10, 3), dtype=np.uint8)


@pytest.fixture
def reloaded(tmp_path):
    def through_a_file(picture, suffix=".png", **options):
        picture.save(tmp_path / f"image{suffix}", **options)
        image = images.load(tmp_path / f"image{suffix}")
        assert (image.dtype, image.ndim, image.shape[2]) == (np.float32, 3, 3)
        return image

    return through_a_file


def test_plain_colour_and_palette(reloaded):
    picture = PIL.Image.fromarray(RGB)
    np.testing.assert_allclose(reloaded(picture), RGB / 255, atol=1e-6)
    np.testing.assert_allclose(reloaded(picture.quantize(256), ".gif"), RGB / 255, atol=1e-6)


def test_exif_rotation_is_applied(reloaded):
    stored = np.zeros((16, 32), np.uint8)
    stored[:, :16] = 255
    exif = PIL.Image.Exif()
    exif[0x0112] = 6  # shown turned clockwise, so the left half is on top
    image = reloaded(PIL.Image.fromarray(stored), ".jpg", exif=exif, quality=100)
    np.testing.assert_allclose(image[..., 0], np.rot90(stored, -1) / 255, atol=0.02)


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk_red_is_red(reloaded, suffix):
    image = reloaded(PIL.Image.new("CMYK", (8, 8), (0, 255, 255, 0)), suffix)
    np.testing.assert_allclose(image[4, 4], [1, 0, 0], atol=0.02)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_16_bit_grey_keeps_its_levels(reloaded, suffix):
    levels = np.array([[0, 1, 300, 32768, 65535]], np.uint16)
    image = reloaded(PIL.Image.fromarray(levels), suffix)
    np.testing.assert_allclose(image[..., 1], levels / 65535, atol=1e-7)


def test_transparency_lies_over_mid_grey(reloaded):
    rgba = np.array([[[255, 0, 0, 0], [255, 0, 0, 51], [255, 0, 0, 255]]], np.uint8)
    expected = [[0.5, 0.5, 0.5], [0.6, 0.4, 0.4], [1, 0, 0]]
    np.testing.assert_allclose(reloaded(PIL.Image.fromarray(rgba))[0], expected, atol=1e-6)
    assert (reloaded(PIL.Image.new("P", (2, 2)), transparency=0) == 0.5).all()
    assert (reloaded(PIL.Image.new("LA", (2, 2))) == 0.5).all()


@pytest.mark.parametrize("mode", ["RGB", "L", "RGBA"])
def test_an_srgb_profile_changes_nothing(reloaded, mode):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    picture = PIL.Image.fromarray(RGB).convert(mode)
    np.testing.assert_allclose(
        reloaded(picture, icc_profile=profile), reloaded(picture), atol=0.005
    )


def test_size_takes_the_central_square(tmp_path):
    image = np.zeros((20, 60))
    image[:, 10:50] = 1
    images.save(image, tmp_path / "wide.png")
    np.testing.assert_allclose(images.load(tmp_path / "wide.png", 7), np.ones((7, 7, 3)), atol=1e-5)


def test_a_damaged_file_is_named(tmp_path):
    PIL.Image.fromarray(RGB).save(tmp_path / "cut.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:80])
    (tmp_path / "text.jpg").write_text("not an image")
    for name in ("cut.png", "text.jpg"):
        with pytest.raises(ValueError, match=name):
            images.load(tmp_path / name)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (RGB.astype(float), "from [0-9]+ to 2[0-9][0-9]"),
        (RGB, "uint8"),
        (np.full((4, 4), np.nan), "NaN"),
        (np.zeros((3, 8, 8)), r"\(3, 8, 8\)"),
    ],
)
def test_what_is_no_image_is_refused(array, cause):
    with pytest.raises(ValueError, match=cause):
        images.check(array)
