"""Writes the full-size JPEG from an original."""

import errno
import os
from functools import partial
from pathlib import Path

import pyvips

from common.errors import Refusal
from common.outages import is_outage
from datasets.images.pixels import plain_jpeg
from datasets.images.pixels.decoded import Decoded
from datasets.images.pixels.formats import readers_of
from datasets.images.pixels.limits import MAX_PIXELS, check_size

FULL = "full.jpg"
BLOCK_BYTES = 2**18

# Sensors of up to 14 bits are often saved in 16 without scaling, and look black.
MOST_BITS_STRETCHED = 14
STRETCHED = "Stretched to be seen, since their values fill only part of 16 bits"
# Hot pixels are far brighter than all others, few, and alone or in pairs.
HOT_FROM, MOST_HOT_SHARE, MOST_HOT_TOGETHER = 2**15, 0.001, 2


def make_full(
    original: Path, folder: Path, *, most_pixels: int = MAX_PIXELS, may_copy: bool = True
) -> tuple[tuple[int, int], tuple[str, ...]]:
    """Returns its (w, h), and the headings of the import report under which it belongs."""
    for read in readers_of(original):
        try:
            decoded = read(original)
            check_size(decoded.image.width, decoded.image.height, most_pixels=most_pixels)
            if not (may_copy and (plain := read_if_plain(original))):
                return _write_full(decoded, folder / FULL)
            # Only decoding all of it shows that it is sound.
            decoded.image.avg()
            (folder / FULL).write_bytes(plain)
            return (decoded.image.width, decoded.image.height), decoded.notes
        except (Refusal, MemoryError):
            raise
        # The decoders share no narrower base class.
        except Exception as error:
            if is_outage(error):
                raise
            # libvips gives only the system's words for it.
            if (no_room := os.strerror(errno.ENOSPC)) in str(error):
                raise OSError(errno.ENOSPC, no_room) from error
            failure = error
    raise _refusal(failure) from failure


def read_if_plain(original: Path) -> bytes | None:
    with original.open("rb") as file:
        return plain_jpeg.without_metadata(iter(partial(file.read, BLOCK_BYTES), b""))


def _write_full(decoded: Decoded, full: Path) -> tuple[tuple[int, int], tuple[str, ...]]:
    image, notes = decoded.image.autorot(), decoded.notes
    as_stored = _negative if decoded.is_zero_white else pyvips.Image.copy
    if image.format == "ushort" and (stretched := _stretched(as_stored(image))) is not None:
        image, notes = as_stored(stretched), (*notes, STRETCHED)
    _to_srgb(image).jpegsave(str(full), Q=95, subsample_mode="off", keep="none")
    return (image.width, image.height), notes


def _stretched(image: pyvips.Image) -> pyvips.Image | None:
    """From the fewest bits that hold its values, but for hot pixels. None if it is fine."""
    colour_bands = image.bands - image.hasalpha()
    ranges = _ranges(image)
    if (hot := _hot_pixels(image[:colour_bands])) is not None:
        ranges = _ranges(hot.ifthenelse([low for low, _ in ranges], image))
    colours = ranges[:colour_bands]
    bits = int(max(high for _, high in colours)).bit_length()
    is_plain = all(low == high for low, high in colours)
    # Little ink is a pale picture, not a dark one.
    if bits > MOST_BITS_STRETCHED or is_plain or image.interpretation == "cmyk":
        return None
    # An alpha band may have been left as narrow as the colours, or not.
    factors = [65535 / (2**bits - 1) if high < 2**bits else 1 for _, high in ranges]
    return (image * factors).rint().cast("ushort")


def _ranges(image: pyvips.Image) -> list[tuple[float, float]]:
    return [(low, high) for low, high, *_ in image.stats().tolist()[1:]]


def _hot_pixels(colours: pyvips.Image) -> pyvips.Image | None:
    """None if there are none, or if what is bright belongs to the picture."""
    hot = (colours >= HOT_FROM).bandor() & 1
    if not 0 < hot.avg() <= MOST_HOT_SHARE:
        return None
    # With a border, or one at the edge would count again for what lies beyond it.
    together = hot.embed(1, 1, hot.width + 2, hot.height + 2).conv([[1] * 3] * 3)
    return hot if together.max() <= MOST_HOT_TOGETHER else None


def _negative(grey: pyvips.Image) -> pyvips.Image:
    return grey ^ [65535, 0][: grey.bands]


def _to_srgb(image: pyvips.Image) -> pyvips.Image:
    if image.get_typeof("icc-profile-data"):
        image = image.icc_transform("srgb", embedded=True)
    image = image.colourspace("srgb")
    return image.flatten(background=255) if image.hasalpha() else image


def _refusal(error: Exception) -> Refusal:
    text = (error.detail or error.message) if isinstance(error, pyvips.Error) else str(error)
    cause = text.strip().partition("\n")[0].rpartition(": ")[2] or type(error).__name__
    if isinstance(error, NotImplementedError) or "support" in cause.lower():
        return Refusal(f"It uses a feature that Impasto cannot decode ({cause}). Save it as PNG.")
    return Refusal(f"The image is damaged or cut short ({cause}).")
