"""A JPEG that needs no conversion is not stored twice, and none of its metadata gets out."""

import io

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms

from datasets.images import files, tiles
from datasets.images.pixels import FULL
from datasets.images.pixels.plain_jpeg import without_metadata

SECRET = b"Taken at home"
NOISE = np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def jpeg(mode="RGB", orientation=1, **options):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = orientation, SECRET.decode()
    picture = Image.fromarray(NOISE).resize((640, 480)).convert(mode)
    picture.save(file := io.BytesIO(), "JPEG", exif=exif, comment=SECRET, xmp=SECRET, **options)
    return file.getvalue()


def wide_gamut():
    return pyvips.Image.new_from_array(NOISE).icc_transform("p3").jpegsave_buffer()


def in_blocks(content, size):
    return (content[at : at + size] for at in range(0, len(content), size))


def pixels_of(content):
    return np.asarray(Image.open(io.BytesIO(content)))


@pytest.mark.parametrize("block", [1, 1000, 2**20])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"progressive": True},
        {"subsampling": 0},
        {"icc_profile": SRGB},
        {"restart_marker_rows": 1},
    ],
)
def test_the_pixels_stay_and_all_else_goes(options, block):
    original = jpeg(**options)
    plain = without_metadata(in_blocks(original + SECRET + jpeg(), block))
    assert SECRET not in plain
    assert np.array_equal(pixels_of(plain), pixels_of(original))


@pytest.mark.parametrize(
    "make",
    [
        lambda: jpeg(orientation=6),
        lambda: jpeg("L"),
        lambda: jpeg("CMYK"),
        lambda: jpeg(keep_rgb=True),
        lambda: jpeg()[:-500],
        wide_gamut,
        lambda: b"",
    ],
)
def test_what_a_reader_might_show_otherwise_is_not_plain(make):
    assert without_metadata(iter([make()])) is None


def test_a_plain_painting_is_stored_once_and_shown_whole(tmp_path, settings):
    settings.MEDIA_ROOT = tmp_path / "files"
    (tmp_path / "a.jpg").write_bytes(original := jpeg())
    files.store_image(tmp_path / "a.jpg", "abc")

    stored = {path.name for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()}
    assert stored == {"abc", "thumbnail.jpg", "small.webp"}
    for name in FULL, tiles.WHOLE:
        shown = files.read_file(files.derivative_name("abc", name))
        assert SECRET not in shown
        assert np.array_equal(pixels_of(shown), pixels_of(original))
