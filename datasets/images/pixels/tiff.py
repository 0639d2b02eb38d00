"""A TIFF's first page. libvips streams the plain kinds, and tifffile decodes the rest."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pyvips

from common.errors import Refusal
from datasets.images.pixels import jpeg
from datasets.images.pixels.decoded import (
    BANDS_LEFT_OUT,
    Damaged,
    Decoded,
    from_samples,
    interpreted,
    read_with_vips,
    unpremultiplied,
    unread_format,
)
from datasets.images.pixels.limits import MAX_PIXELS_AT_ONCE, NO_STANDARD_RANGE, check_size

if TYPE_CHECKING:
    from tifffile import TiffPage

CAMERA_RAW = "camera raw"

# Values of the tags PhotometricInterpretation, Compression, ExtraSamples and SampleFormat.
WHITE_IS_ZERO, GREY, RGB, PALETTE, CMYK, YCBCR, CIE_LAB, ICC_LAB = 0, 1, 2, 3, 5, 6, 8, 9
COLOUR_BANDS = {WHITE_IS_ZERO: 1, GREY: 1, PALETTE: 1, CMYK: 4} | dict.fromkeys(
    (RGB, YCBCR, CIE_LAB, ICC_LAB), 3
)
SENSOR_DATA = (32803, 34892)
OLD_JPEG, JPEG = 6, 7
PREMULTIPLIED_ALPHA, ALPHA = 1, 2
UNSIGNED = 1

# A TIFF's Lab is relative to D50. The matrix takes its XYZ to linear sRGB, by Bradford's method.
D50 = (96.422, 100, 82.521)
D50_TO_SRGB = [[3.1339, -1.6169, -0.4906], [-0.9788, 1.9161, 0.0335], [0.0719, -0.2290, 1.4052]]


def read_plain(original: Path) -> Decoded:
    """Only at "warning" does libvips own up to a tile that it could not decode."""
    with _first_page(original) as page:
        if _misleads_vips(page):
            raise NotImplementedError
    return read_with_vips(original, loader="tiffload", fail_on="warning")


def read_any(original: Path) -> Decoded:
    with _first_page(original) as page:
        if _needs_pillow(page):
            return _read_with_pillow(original, page)
        image = _colours(page, _bands(page))
        image.set_type(pyvips.GValue.gint_type, "orientation", page.tags.valueof("Orientation", 1))
        notes = (BANDS_LEFT_OUT,) if _has_other_bands(page) else ()
        return Decoded(image, notes, is_zero_white=page.photometric == WHITE_IS_ZERO)


def is_misleading(file: IO[bytes]) -> bool:
    """Whether libvips could show it wrongly. False for a file that is no TIFF, or is refused."""
    # tifffile's own errors are ValueErrors.
    with suppress(Refusal, Damaged, ValueError), _first_page(file) as page:
        return _misleads_vips(page)
    return False


def _misleads_vips(page: "TiffPage") -> bool:
    may_be_pale = page.photometric == WHITE_IS_ZERO and page.bitspersample == 16
    is_lab = page.photometric in (CIE_LAB, ICC_LAB)
    return may_be_pale or is_lab or _has_other_bands(page) or _needs_pillow(page)


def _needs_pillow(page: "TiffPage") -> bool:
    return page.compression == OLD_JPEG or (page.photometric == YCBCR and page.compression != JPEG)


def _has_other_bands(page: "TiffPage") -> bool:
    return page.samplesperpixel > len(_bands_shown(page))


def _bands_shown(page: "TiffPage") -> list[int]:
    """The colours, and the first band that is marked as alpha."""
    colours = COLOUR_BANDS[page.photometric]
    extras = zip(range(colours, page.samplesperpixel), page.extrasamples, strict=False)
    alphas = [band for band, kind in extras if kind in (ALPHA, PREMULTIPLIED_ALPHA)]
    return [*range(colours), *alphas[:1]]


@contextmanager
def _first_page(original: Path | IO[bytes]) -> Iterator["TiffPage"]:
    import tifffile

    with tifffile.TiffFile(original) as file:
        if not file.pages:
            raise Damaged("its directory is missing")
        page = file.pages.first
        # A raw file's first page is only a small preview.
        if page.is_dng or any(
            part.keyframe.photometric in SENSOR_DATA for part in [page, *(page.pages or [])]
        ):
            raise unread_format(CAMERA_RAW)
        if page.photometric not in COLOUR_BANDS:
            raise unread_format(f"TIFF with {_name(page.photometric)} colours")
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            raise unread_format(f"TIFF with {_name(page.compression)} compression")
        if page.sampleformat != UNSIGNED or page.bitspersample > 16:
            raise Refusal(NO_STANDARD_RANGE)
        check_size(page.imagewidth, page.imagelength, page.samplesperpixel * page.imagedepth)
        check_size(page.tilewidth, page.tilelength, page.samplesperpixel * page.tiledepth)
        # Decoders leave such parts black.
        parts = list(zip(page.dataoffsets, page.databytecounts, strict=True))
        if len(parts) < np.prod(page.chunked) or not all(
            start and size and start < file.filehandle.size for start, size in parts
        ):
            raise Damaged("parts of it are missing")
        yield page


def _name(code: int) -> str:
    return getattr(code, "name", f"type {code}")


def _bands(page: "TiffPage") -> pyvips.Image:
    """Those that are shown, with a palette looked up. They are held on disk."""
    if page.compression == JPEG:
        tables = page.jpegtables[:-2] if page.jpegtables else b"\xff\xd8"
        for part in _parts(page):
            jpeg.check_whole(tables + part[2:])
    planes: Any = page.asarray(out="memmap", squeeze=False, maxworkers=1)[:, 0]
    planes = planes.astype(planes.dtype.newbyteorder("="), copy=False)
    is_indexed = page.photometric == PALETTE
    bits = 8 * planes.itemsize if is_indexed else page.bitspersample
    bands = [band for plane in planes for band in from_samples(plane, bits).bandsplit()]
    first, *others = (bands[number] for number in _bands_shown(page))
    if is_indexed and (palette := page.colormap) is not None:
        # Some programs write 8-bit colours into its 16-bit entries.
        colours = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
        first = first.maplut(from_samples(colours.T[None]))
    elif page.photometric == WHITE_IS_ZERO:
        first = first.invert()
    return first.bandjoin(others) if others else first


def _colours(page: "TiffPage", image: pyvips.Image) -> pyvips.Image:
    if page.photometric in (CIE_LAB, ICC_LAB):
        return interpreted(_from_lab(image, is_signed=page.photometric == CIE_LAB), 3, None)
    colours = 3 if page.photometric == PALETTE else COLOUR_BANDS[page.photometric]
    image = interpreted(image, colours, page.iccprofile)
    return unpremultiplied(image) if PREMULTIPLIED_ALPHA in page.extrasamples else image


def _from_lab(image: pyvips.Image, *, is_signed: bool) -> pyvips.Image:
    step, signed = (256, "short") if image.format == "ushort" else (1, "char")
    lightness = image[0] * (100 / (256 * step - 1))
    ab = image[1:3].copy(format=signed) / step if is_signed else image[1:3] / step - 128
    linear = (lightness.bandjoin(ab).Lab2XYZ(temp=D50) / 100).recomb(D50_TO_SRGB)
    rgb = linear.copy(interpretation="scrgb").colourspace("srgb")
    return rgb.bandjoin((image[3] / step).cast("uchar")) if image.bands > 3 else rgb


def _read_with_pillow(original: Path, page: "TiffPage") -> Decoded:
    """Its libtiff knows the JPEG of TIFF 6.0, and YCbCr outside a JPEG. It turns them upright."""
    from PIL.TiffImagePlugin import TiffImageFile

    check_size(page.imagewidth, page.imagelength, most_pixels=MAX_PIXELS_AT_ONCE)
    _check_parts(page)
    with TiffImageFile(original) as picture:
        samples = np.asarray(picture.convert("RGB"))
    return Decoded(interpreted(from_samples(samples), 3, page.iccprofile))


def _check_parts(page: "TiffPage") -> None:
    """When libtiff converts colours, it goes on past a strip that it could not decode."""
    from tifffile import TIFF

    if max(np.add(page.dataoffsets, page.databytecounts)) > page.parent.filehandle.size:
        raise Damaged("parts of it are missing")
    if page.compression != OLD_JPEG and page.compression in TIFF.IMAGE_COMPRESSIONS:
        raise unread_format(f"TIFF with YCbCr in {_name(page.compression)} compression")
    check = (
        jpeg.check_whole if page.compression == OLD_JPEG else TIFF.DECOMPRESSORS[page.compression]
    )
    for part in _parts(page):
        check(part)


def _parts(page: "TiffPage") -> Iterator[bytes]:
    """Its strips or tiles, still compressed."""
    read = page.parent.filehandle.read_segments(page.dataoffsets, page.databytecounts)
    return (data for data, _ in read if isinstance(data, bytes))
