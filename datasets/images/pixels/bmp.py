"""BMP, through Pillow."""

import struct
from pathlib import Path

import numpy as np

from datasets.images.pixels.decoded import Decoded, from_samples, interpreted
from datasets.images.pixels.limits import MAX_PIXELS_AT_ONCE, check_size

FILE_HEADER_BYTES = 14
# Of BITMAPV5HEADER: its size, the kind of colour space, and the profile's offset and size.
V5_HEADER = struct.Struct("<I52x4s52xII4x")


def read(original: Path) -> Decoded:
    # Not `Image.open`, which has a limit on size of its own.
    from PIL.BmpImagePlugin import BmpImageFile

    with BmpImageFile(original) as bitmap:
        check_size(*bitmap.size, most_pixels=MAX_PIXELS_AT_ONCE)
        # Programs that know no alpha leave it at zero throughout.
        has_alpha = bitmap.mode == "RGBA" and bitmap.getchannel("A").getbbox()
        samples = np.asarray(bitmap.convert("RGBA" if has_alpha else "RGB"))
    return Decoded(interpreted(from_samples(samples), 3, _profile(original)))


def _profile(original: Path) -> bytes | None:
    with original.open("rb") as file:
        file.seek(FILE_HEADER_BYTES)
        header = file.read(V5_HEADER.size).ljust(V5_HEADER.size)
        header_bytes, space, offset, size = V5_HEADER.unpack(header)
        if header_bytes != V5_HEADER.size or space[::-1] != b"MBED":
            return None
        file.seek(FILE_HEADER_BYTES + offset)
        return file.read(size)
