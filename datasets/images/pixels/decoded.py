"""What every format's reader gives, and the two ways to make it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from numpy.typing import NDArray

from common.errors import Refusal
from datasets.images.pixels.limits import check_size

BANDS_LEFT_OUT = "Shown without their extra bands, which are not marked as transparency"
# A copy that stopped midway can end in zeros, which decode without a warning.
TAIL_BYTES, ENDS_IN_ZEROS = 64, "its picture ends in zeros"


class Damaged(Exception):
    """The text is the cause."""


@dataclass(frozen=True)
class Decoded:
    """Colour bands, then alpha if there is any. It may still fail, since libvips is lazy."""

    image: pyvips.Image
    # Headings of the import report under which the file belongs.
    notes: tuple[str, ...] = ()
    # The file counts its grey down from white, so bits that it leaves unused make it pale.
    is_zero_white: bool = False


# Raises Refusal for what it will not read. Any other error means that it could not.
Reader = Callable[[Path], Decoded]


def unread_format(name: str) -> Refusal:
    return Refusal(f"Its format, {name}, is not one that Impasto reads. Save it as TIFF or PNG.")


def read_with_vips(original: Path, *, loader: str, fail_on: str) -> Decoded:
    """libvips paints over whatever failure is milder than `fail_on`."""
    # Through a source, or libvips would read brackets in the file's name as options.
    source = pyvips.Source.new_from_file(os.fsencode(original))
    load = partial(getattr(pyvips.Image, f"{loader}_source"), source, fail_on=fail_on)
    image = load(access="sequential")
    check_size(image.width, image.height)
    is_turned = image.get_typeof("orientation") and image.get("orientation") > 1
    # Turning and stretching need the whole image at hand; libvips keeps a large one on disk.
    return Decoded(load(access="random") if is_turned or image.format == "ushort" else image)


def from_samples(samples: NDArray[Any], bits: int = 8) -> pyvips.Image:
    """H x W, or H x W x bands, of unsigned values that fill `bits`. They are not copied."""
    samples = np.ascontiguousarray(np.atleast_3d(samples))
    height, width, bands = samples.shape
    kind, top = ("uchar", 255) if samples.itemsize == 1 else ("ushort", 65535)
    image = pyvips.Image.new_from_memory(samples.data.cast("B"), width, height, bands, kind)
    return image if 2**bits - 1 == top else (image * (top / (2**bits - 1))).rint().cast(kind)


def interpreted(image: pyvips.Image, colour_bands: int, profile: bytes | None) -> pyvips.Image:
    """As grey, RGB or CMYK, for 1, 3 or 4 colour bands."""
    names = {1: ("b-w", "grey16"), 3: ("srgb", "rgb16"), 4: ("cmyk", "cmyk")}
    image = image.copy(interpretation=names[colour_bands][image.format == "ushort"])
    if profile:
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    return image


def unpremultiplied(image: pyvips.Image) -> pyvips.Image:
    top = 65535 if image.format == "ushort" else 255
    return image.unpremultiply(max_alpha=top).rint().cast(image.format)
