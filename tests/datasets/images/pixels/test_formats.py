import io
import struct

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms

from common.errors import Refusal
from datasets.images import pixels
from datasets.images.pixels.decoded import BANDS_LEFT_OUT
from datasets.images.pixels.derivatives import STRETCHED

_y, _x = np.mgrid[:64, :96]
RGB = np.dstack([60 + 2 * _x, 40 + 3 * _y, 200 - _x - _y]).astype(np.uint8)
GREY = RGB[..., 0]
HALF_CLEAR = np.where(_x < 48, 255, 0).astype(np.uint8)
ON_WHITE = np.where(HALF_CLEAR[..., None], RGB, 255)
NOISE = np.random.default_rng(0).integers(0, 255, (128, 128, 3), np.uint8)
P3 = pyvips.Image.profile_load("p3")
IN_P3 = (
    pyvips.Image.new_from_array(RGB, interpretation="srgb")
    .icc_transform("p3", input_profile="srgb")
    .numpy()
)
TURNED = [(274, "H", 1, 6)]


def tiff(samples, **options):
    tifffile.imwrite(file := io.BytesIO(), samples, **options)
    return file.getvalue()


def pillow(samples, kind, **options):
    picture = Image.fromarray(samples) if isinstance(samples, np.ndarray) else samples
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def heic(samples, **options):
    pillow_heif.from_pillow(Image.fromarray(samples)).save(file := io.BytesIO(), **options)
    return file.getvalue()


def in_bits(samples, bits):
    return np.rint(samples / 255 * (2**bits - 1)).astype(np.uint16)


def lab():
    profiles = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    return ImageCms.buildTransform(*profiles, "RGB", "LAB").apply(Image.fromarray(RGB))


def sixteen_bit_lab():
    samples = tifffile.imread(io.BytesIO(pillow(lab(), "TIFF")))
    return tiff(samples.astype(np.uint16) << 8, photometric="cielab")


def ycbcr(samples):
    return pillow(Image.fromarray(samples).convert("YCbCr"), "TIFF", compression="tiff_lzw")


def holed_ycbcr():
    data = ycbcr(NOISE)
    return data[:9000] + b"\xff" * 9000 + data[18000:]


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


def jp2_with_profile():
    data = pillow(IN_P3, "JPEG2000")
    header, colour = data.index(b"jp2h") - 4, data.index(b"colr") - 4
    box = struct.pack(">I4s3B", 11 + len(P3), b"colr", 2, 0, 0) + P3
    size = struct.pack(">I", int.from_bytes(data[header : header + 4]) + len(box) - 15)
    return data[:header] + size + data[header + 4 : colour] + box + data[colour + 15 :]


def bmp_v5(samples, profile=b""):
    rows, masks = samples[::-1, :, [2, 1, 0, 3]].tobytes(), (0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    header = struct.pack("<IiiHHI20x4I", 124, 96, 64, 1, 32, 3, *masks)
    space = b"DEBM" if profile else b"BGRs"
    header += struct.pack("<4s52xII4x", space, 124 + len(rows), len(profile))
    return struct.pack("<2s8xI", b"BM", 138) + header + rows + profile


def ultra_hdr():
    image = pyvips.Image.new_from_array(RGB, interpretation="srgb").colourspace("scrgb")
    return image.uhdrsave_buffer(Q=95)


def retagged(data, **tags):
    file = io.BytesIO(data)
    with tifffile.TiffFile(file) as opened:
        for name, value in tags.items():
            opened.pages.first.tags[name].overwrite(value)
    return file.getvalue()


def old_jpeg():
    """A whole JPEG stream, which the tags JPEGInterchangeFormat and its length point to."""
    stream = pillow(RGB, "JPEG", quality=95, subsampling=0)
    tags = [(513, "I", 1, 0), (514, "I", 1, len(stream))]
    data = tiff(RGB, photometric="ycbcr", subsampling=(1, 1), extratags=tags)
    data = retagged(data, Compression=6, StripByteCounts=len(stream))
    start = tifffile.TiffFile(io.BytesIO(data)).pages.first.dataoffsets[0]
    return retagged(data, JPEGInterchangeFormat=start)[:start] + stream


def palette(**options):
    colours = np.zeros((3, 256), np.uint16)
    colours[:] = np.arange(255, -1, -1) * 257
    return tiff(255 - GREY, colormap=colours, **options)


@pytest.fixture
def show(tmp_path):
    def read(data):
        (tmp_path / "original").write_bytes(data)
        _, notes = pixels.make_full(tmp_path / "original", tmp_path)
        return np.asarray(Image.open(tmp_path / pixels.FULL)).astype(int), notes

    return read


def assert_alike(shown, expected):
    assert shown.shape[:2] == expected.shape[:2]
    assert np.abs(shown - np.atleast_3d(expected)).mean() < 2.5


RGBA = np.dstack([RGB, HALF_CLEAR])
PLAIN = {
    "zstd": (lambda: tiff(RGB, compression="zstd"), RGB),
    "zstd tiles": (lambda: tiff(RGB, compression="zstd", tile=(32, 32), predictor=True), RGB),
    "lzma": (lambda: tiff(RGB, compression="lzma"), RGB),
    "JPEG 2000 in TIFF": (lambda: tiff(RGB, compression="jpeg2000", tile=(32, 32)), RGB),
    "JPEG in TIFF": (lambda: tiff(RGB, compression="jpeg"), RGB),
    "old JPEG": (old_jpeg, RGB),
    "planar tiles": (
        lambda: tiff(np.moveaxis(RGB, 2, 0), photometric="rgb", tile=(32, 32)),
        RGB,
    ),
    "12 bits": (lambda: tiff(in_bits(RGB, 12), bitspersample=12), RGB),
    "big-endian": (lambda: tiff(in_bits(RGB, 16), byteorder=">", compression="zstd"), RGB),
    "YCbCr": (lambda: ycbcr(RGB), RGB),
    "Lab": (lambda: pillow(lab(), "TIFF"), RGB),
    "16-bit Lab": (sixteen_bit_lab, RGB),
    "zstd palette": (lambda: palette(compression="zstd"), GREY),
    "zstd negative": (lambda: tiff(~GREY, photometric="miniswhite", compression="zstd"), GREY),
    "zstd bilevel": (
        lambda: tiff(HALF_CLEAR > 0, photometric="minisblack", compression="zstd"),
        HALF_CLEAR,
    ),
    "zstd turned": (lambda: tiff(RGB, compression="zstd", extratags=TURNED), np.rot90(RGB, -1)),
    "zstd in P3": (lambda: tiff(IN_P3, compression="zstd", iccprofile=P3), RGB),
    "TIFF alpha": (lambda: tiff(RGBA, extrasamples=["unassalpha"]), ON_WHITE),
    "zstd premultiplied": (
        lambda: tiff(
            np.dstack([RGB // 2, np.full_like(GREY, 128)]),
            extrasamples=["assocalpha"],
            compression="zstd",
        ),
        RGB // 2 + 127,
    ),
    "JPEG with zeros after it": (lambda: pillow(RGB, "JPEG", quality=95) + bytes(500), RGB),
    "JPEG with padding": (
        lambda: pillow(RGB, "JPEG", quality=95).replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
        RGB,
    ),
    "HEIC": (lambda: heic(RGB, quality=95), RGB),
    "HEIC turned": (lambda: heic(RGB, quality=95, exif=exif(6)), np.rot90(RGB, -1)),
    "HEIC in P3": (lambda: heic(IN_P3, quality=95, icc_profile=P3), RGB),
    "HEIC in P3 by number": (lambda: heic(IN_P3, quality=95, color_primaries=12), RGB),
    "HEIC alpha": (lambda: heic(RGBA, quality=95), ON_WHITE),
    "HEIC of odd width": (lambda: heic(RGB[:, :91], quality=95), RGB[:, :91]),
    "JP2": (lambda: pillow(RGB, "JPEG2000"), RGB),
    "J2K": (lambda: pillow(GREY, "JPEG2000", no_jp2=True), GREY),
    "JP2 of 12 bits": (lambda: imagecodecs.jpeg2k_encode(in_bits(RGB, 12), bitspersample=12), RGB),
    "JP2 of 16 bits": (lambda: imagecodecs.jpeg2k_encode(in_bits(RGB, 16)), RGB),
    "JP2 in P3": (jp2_with_profile, RGB),
    "JP2 alpha": (lambda: pillow(RGBA, "JPEG2000"), ON_WHITE),
    "BMP": (lambda: pillow(RGB, "BMP"), RGB),
    "BMP palette": (lambda: pillow(GREY, "BMP"), GREY),
    "BMP alpha": (lambda: bmp_v5(RGBA), ON_WHITE),
    "BMP in P3 with unused alpha": (lambda: bmp_v5(np.dstack([IN_P3, 0 * GREY]), P3), RGB),
    "a dark picture of 8 bits": (lambda: pillow(GREY // 16, "PNG"), GREY // 16),
    "a plain dark one of 16": (lambda: tiff(np.full(GREY.shape, 1000, np.uint16)), 0 * GREY + 3),
}


@pytest.mark.parametrize(("write", "expected"), PLAIN.values(), ids=PLAIN)
def test_the_picture_is_what_was_saved(show, write, expected):
    shown, notes = show(write())
    assert_alike(shown, expected)
    assert notes == ()


def test_ultra_hdr_shows_its_ordinary_picture(show):
    data = ultra_hdr()
    assert pyvips.Image.new_from_buffer(data, "").get("vips-loader").startswith("uhdr")
    plain = pyvips.Image.jpegload_buffer(data).icc_transform("srgb", embedded=True)
    assert_alike(show(data)[0], plain.numpy())


@pytest.mark.parametrize("bits", [8, 10, 12, 14])
@pytest.mark.parametrize(
    ("write", "samples"),
    [
        (imagecodecs.png_encode, GREY),
        (tiff, RGB),
        (imagecodecs.jpeg2k_encode, RGB),
        (lambda grey: imagecodecs.png_encode(np.dstack([grey, 0 * grey + 65535])), GREY),
    ],
)
def test_few_bits_in_sixteen_are_stretched_and_noted(show, write, samples, bits):
    shown, notes = show(write(in_bits(samples, bits)))
    assert_alike(shown, samples)
    assert notes == (STRETCHED,)


@pytest.mark.parametrize(
    ("bands", "extras", "expected"),
    [
        ([RGB, HALF_CLEAR], ["unspecified"], RGB),
        ([GREY, HALF_CLEAR], ["unspecified"], GREY),
        ([RGB, ~HALF_CLEAR, HALF_CLEAR], ["unspecified", "unassalpha"], ON_WHITE),
        ([RGB, HALF_CLEAR, ~HALF_CLEAR], ["unassalpha", "unspecified"], ON_WHITE),
    ],
)
def test_only_alpha_is_alpha(show, bands, extras, expected):
    photometric = "rgb" if bands[0] is RGB else "minisblack"
    shown, notes = show(tiff(np.dstack(bands), photometric=photometric, extrasamples=extras))
    assert_alike(shown, expected)
    assert notes == (BANDS_LEFT_OUT,)


WHOLE = {
    **{kind: lambda kind=kind: pillow(NOISE, kind) for kind in ("JPEG", "PNG", "GIF", "JPEG2000")},
    **{
        f"{compression} {list(layout)}": lambda c=compression, layout=layout: tiff(
            NOISE // 16, compression=c, **layout
        )
        for compression in ("lzw", "zlib", "jpeg", "zstd", "lzma")
        for layout in ({"rowsperstrip": 64}, {"tile": (64, 64)})
    },
}


@pytest.mark.parametrize("kind", WHOLE)
def test_a_failure_to_decode_never_becomes_pixels(show, kind):
    data = WHOLE[kind]()
    kept = data[: len(data) * 5 // 8]
    # To deflate and zstd, zeros can be valid data.
    padded = [] if kind.startswith("z") else [kept.ljust(len(data), b"\0")]
    for damaged in (kept, kept + data[-2:], *padded):
        with pytest.raises(Refusal, match="damaged or cut short"):
            show(damaged)


def jpeg_strip_that_ends_early():
    data = tiff(NOISE, compression="jpeg")
    return data[:-2000] + b"\xff\xd9" * 1000


def huge_bmp():
    data = pillow(RGB, "BMP")
    return data[:18] + struct.pack("<ii", 20_000, 20_000) + data[26:]


def huge_j2k():
    data = pillow(RGB, "JPEG2000", no_jp2=True)
    return data[:8] + struct.pack(">II", 20_000, 20_000) + data[16:]


REFUSED = {
    "cut HEIC": (lambda: heic(NOISE)[:2000], "damaged"),
    "holed YCbCr": (holed_ycbcr, "damaged"),
    "cut BMP": (lambda: pillow(RGB, "BMP")[:5000], "damaged"),
    "cut old JPEG": (lambda: old_jpeg()[:-300], "damaged"),
    "cut TIFF directory": (lambda: pillow(RGB, "TIFF", compression="tiff_lzw")[:500], "damaged"),
    "a strip that ends early": (jpeg_strip_that_ends_early, "damaged"),
    "a strip never written": (lambda: retagged(tiff(RGB), StripByteCounts=0), "parts of it"),
    "compression": (lambda: retagged(tiff(RGB), Compression=34661), "TIFF with JBIG compression"),
    "12-bit JPEG": (
        lambda: imagecodecs.jpeg8_encode(in_bits(RGB, 12), bitspersample=12),
        "cannot decode .*12",
    ),
    "DNG": (lambda: tiff(RGB, extratags=[(50706, "B", 4, (1, 4, 0, 0))]), "camera raw"),
    "JPEG XL": (lambda: imagecodecs.jpegxl_encode(RGB), "JPEG XL"),
    "PSD": (lambda: b"8BPS\0\1" + bytes(40), "Photoshop"),
    "PDF": (lambda: pillow(RGB, "PDF"), "PDF"),
    "huge BMP": (huge_bmp, "250 megapixels"),
    "huge JPEG 2000": (huge_j2k, "250 megapixels"),
    "huge TIFF": (
        lambda: retagged(tiff(RGB, compression="zstd"), ImageWidth=60_000, ImageLength=60_000),
        "1,000 megapixels",
    ),
}


@pytest.mark.parametrize(("write", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_is_refused_is_refused_by_its_true_name(show, write, cause):
    with pytest.raises(Refusal, match=cause):
        show(write())


def test_hot_pixels_do_not_hide_twelve_bits(show):
    samples = in_bits(GREY, 12)
    samples[0, 0] = samples[30, 30] = 65535
    shown, notes = show(tiff(samples))
    assert_alike(shown, GREY)
    assert notes == (STRETCHED,)
    assert shown[30, 30].min() > 240


@pytest.mark.parametrize("light", [[[65535] * 2] * 2, [[20000, 65535], [0, 0]]])
def test_a_small_light_in_a_dark_picture_is_no_hot_pixel(show, light):
    samples = in_bits(GREY, 12)
    samples[30:32, 30:32] = light
    shown, notes = show(tiff(samples))
    assert_alike(shown, samples >> 8)
    assert notes == ()


@pytest.mark.parametrize(("bits", "expected"), [(12, (STRETCHED,)), (16, ())])
def test_white_is_zero_is_stretched_from_white(show, bits, expected):
    shown, notes = show(tiff(in_bits(255 - GREY, bits), photometric="miniswhite"))
    assert_alike(shown, GREY)
    assert notes == expected


STOPPABLE = {
    "HEIC": lambda samples: heic(samples, quality=95),
    "lossless HEIC": lambda samples: heic(samples, quality=-1, chroma=444),
    "WebP": lambda samples: pillow(samples, "WEBP", quality=95, method=0),
    "lossless WebP": lambda samples: pillow(samples, "WEBP", lossless=True),
}


@pytest.mark.parametrize("write", STOPPABLE.values(), ids=STOPPABLE)
def test_a_stopped_copy_is_refused_and_padding_is_not(show, write):
    data = write(RGB + NOISE[:64, :96] // 64 * (NOISE[64:, :96] // 64))
    assert np.array_equal(show(data + bytes(300))[0], show(data)[0])
    with pytest.raises(Refusal, match="damaged"):
        show(data[: len(data) // 2].ljust(len(data), b"\0"))


def test_zeros_in_a_heic_that_belong_to_no_picture_are_harmless(show):
    assert_alike(show(heic(RGB, quality=95, exif=exif(1) + bytes(300)))[0], RGB)


@pytest.mark.parametrize("is_lossless", [False, True])
def test_a_webp_whose_plain_part_is_coded_as_zeros_is_sound(show, is_lossless):
    samples = np.full((1600, 1600, 3), 128, np.uint8)
    samples[:128, :128] = NOISE
    data = pillow(samples, "WEBP", lossless=is_lossless, quality=100, method=0)
    assert data.endswith(bytes(64))
    assert_alike(show(data)[0], samples)
