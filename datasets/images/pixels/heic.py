"""HEIC, through libheif. The libvips that PyPI offers has no decoder for it."""

from pathlib import Path

import numpy as np
import pyvips

from datasets.images.pixels.decoded import (
    ENDS_IN_ZEROS,
    TAIL_BYTES,
    Damaged,
    Decoded,
    from_samples,
    interpreted,
    unpremultiplied,
)
from datasets.images.pixels.heif_items import extents_of
from datasets.images.pixels.limits import MAX_PIXELS_AT_ONCE, check_size

# Among the colour primaries of ITU-T H.273.
DISPLAY_P3 = 12


def read(original: Path) -> Decoded:
    """The primary image. libheif turns it as the file says, so EXIF must not turn it again."""
    import pillow_heif

    data = original.read_bytes()
    heif = pillow_heif.open_heif(data, convert_hdr_to_8bit=True)
    check_size(*heif.size, most_pixels=MAX_PIXELS_AT_ONCE)
    _check_whole(memoryview(data))
    profile = heif.info.get("icc_profile")
    if not profile and heif.info.get("nclx_profile", {}).get("color_primaries") == DISPLAY_P3:
        profile = pyvips.Image.profile_load("p3")
    image = from_samples(np.asarray(heif))
    image = interpreted(image, 3 if image.bands >= 3 else 1, profile)
    return Decoded(unpremultiplied(image) if heif.premultiplied_alpha else image)


def _check_whole(file: memoryview) -> None:
    """HEVC escapes every run of three zero bytes, so a sound picture or tile has none."""
    for start, length in extents_of(file, b"hvc1"):
        if not any(file[start + max(0, length - TAIL_BYTES) : start + length]):
            raise Damaged(ENDS_IN_ZEROS)
