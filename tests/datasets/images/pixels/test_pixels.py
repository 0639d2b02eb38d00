import io

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms, ImageOps

from common.errors import Refusal
from datasets.images import files, pixels, tiles
from tests.support.pictures import ellipse_picture, iou, red_mask, save_picture

COLOUR = (200, 90, 40)


@pytest.fixture
def derive(tmp_path):
    def make(path):
        folder = tmp_path / "derived"
        folder.mkdir()
        size_wh, _ = pixels.make_full(path, folder)
        pixels.make_views(folder)
        return size_wh, folder

    return make


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_derivative_is_upright(tmp_path, derive, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = orientation, "A camera"
    path = tmp_path / f"turned.{suffix}"
    ellipse_picture((400, 200), (20, 10, 140, 70)).save(path, exif=exif, quality=95)
    upright = ImageOps.exif_transpose(Image.open(path))

    size_wh, folder = derive(path)
    assert size_wh == upright.size == ((200, 400) if orientation > 4 else (400, 200))
    for name in ("full.jpg", "thumbnail.jpg", "small.webp"):
        derivative = Image.open(folder / name)
        assert not derivative.getexif()
        assert iou(red_mask(derivative), red_mask(upright)) > 0.97


def sixteen_bit_tiff(path):
    image = (pyvips.Image.black(40, 30) + [257 * value for value in COLOUR]).cast("ushort")
    image.copy(interpretation="rgb16").tiffsave(str(path))


def sixteen_bit_grey(path):
    Image.fromarray(np.full((30, 40), 257 * 90, np.uint16)).save(path, "PNG")


def wide_gamut(path):
    image = (pyvips.Image.black(40, 30) + list(COLOUR)).cast("uchar").copy(interpretation="srgb")
    image.icc_transform("p3", input_profile="srgb").jpegsave(str(path), Q=100)
    assert abs(Image.open(path).getpixel((5, 5))[2] - COLOUR[2]) > 8


def cmyk(path):
    image = (pyvips.Image.black(40, 30) + list(COLOUR)).cast("uchar").copy(interpretation="srgb")
    image.icc_transform("cmyk", input_profile="srgb").jpegsave(str(path), Q=100)


def grey_with_a_colour_profile(path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.new("L", (40, 30), 90).save(path, "JPEG", icc_profile=profile)


def broken_profile(path):
    Image.new("RGB", (40, 30), COLOUR).save(path, "JPEG", icc_profile=b"not a profile" * 20)


@pytest.mark.parametrize(
    ("write", "expected", "tolerance"),
    [
        (sixteen_bit_tiff, COLOUR, 3),
        (sixteen_bit_grey, (90, 90, 90), 3),
        (wide_gamut, COLOUR, 3),
        (cmyk, COLOUR, 20),
        (grey_with_a_colour_profile, (90, 90, 90), 3),
        (broken_profile, COLOUR, 3),
        (lambda p: Image.new("RGB", (40, 30), COLOUR).quantize().save(p, "PNG"), COLOUR, 3),
        (lambda p: Image.new("RGBA", (40, 30), (*COLOUR, 0)).save(p, "PNG"), (255, 255, 255), 3),
        (lambda p: Image.new("LA", (40, 30), (90, 255)).save(p, "PNG"), (90, 90, 90), 3),
        (lambda p: Image.new("RGB", (40, 30), COLOUR).save(p, "GIF"), COLOUR, 30),
        (lambda p: Image.new("RGB", (40, 30), COLOUR).save(p, "AVIF"), COLOUR, 5),
    ],
)
def test_colours_arrive_in_srgb(tmp_path, derive, write, expected, tolerance):
    write(tmp_path / "original")
    full = Image.open(derive(tmp_path / "original")[1] / "full.jpg")
    assert full.mode == "RGB"
    assert full.getpixel((20, 15)) == pytest.approx(expected, abs=tolerance)


def cut_short(suffix):
    def write(path):
        noise = np.random.default_rng(0).integers(0, 255, (300, 300, 3), np.uint8)
        Image.fromarray(noise).save(path, suffix)
        path.write_bytes(path.read_bytes()[:20_000])

    return write


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (cut_short("JPEG"), "cut short"),
        (cut_short("PNG"), "cut short"),
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: Image.new("F", (9, 9), 0.5).save(path, "TIFF"), "8 or 16 bits"),
        (lambda path: path.write_text("<!DOCTYPE html><title>403</title>"), "web page"),
        (lambda path: path.write_text("1,2\n3,4\n"), "not a readable"),
        (
            lambda p: p.write_text(
                '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
            ),
            "SVG",
        ),
        (lambda path: save_picture(path, (66_000, 1), format="PNG"), "65,000 pixels a side"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, derive, write, cause):
    write(tmp_path / "bad.jpg")
    with pytest.raises(Refusal, match=cause):
        derive(tmp_path / "bad.jpg")


def test_brackets_in_a_name_are_not_options(tmp_path, derive):
    save_picture(tmp_path / "a.jpg", (50, 50))
    path = save_picture(tmp_path / "a.jpg[shrink=2]", (64, 32), format="JPEG")
    assert derive(path)[0] == (64, 32)


@pytest.mark.parametrize("size_wh", [(1, 1), (510, 40), (511, 40), (30, 1021), (2041, 1100)])
def test_the_tiles_that_pages_ask_for_are_the_tiles_that_exist(tmp_path, settings, size_wh):
    settings.MEDIA_ROOT = tmp_path / "files"
    files.store_image(save_picture(tmp_path / "a.png", size_wh), "abc")
    top, asked = tiles.top_level(size_wh), set()
    for steps_down in range(top + 1):
        for tile in tiles.tiles_covering(size_wh, (0, 0, *size_wh), size_wh[0] / 2**steps_down):
            content = files.read_file(files.derivative_name("abc", tile.name))
            width, height = Image.open(io.BytesIO(content)).size
            assert (width << steps_down, height << steps_down) == (tile.width, tile.height)
            asked.add(tile.name)
    assert asked == set(tiles.all_tiles(size_wh))
    stored = {"/".join(path.parts[-3:]) for path in tmp_path.glob("files/**/tiles/*/*.jpg")}
    assert stored == (set() if tiles.is_whole(size_wh) else asked)
