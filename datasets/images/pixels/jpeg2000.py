"""JPEG 2000 (ISO 15444-1), boxed or bare, through OpenJPEG, which also applies its profile."""

import os
import struct
import threading
from pathlib import Path

from common.errors import Refusal
from datasets.images.pixels.decoded import (
    BANDS_LEFT_OUT,
    Damaged,
    Decoded,
    from_samples,
    interpreted,
)
from datasets.images.pixels.iso_boxes import first_box
from datasets.images.pixels.limits import MAX_PIXELS_AT_ONCE, NO_STANDARD_RANGE, check_size

START, END = b"\xff\x4f\xff\x51", b"\xff\xd9"
# The SIZ segment: right, bottom, left, top, the number of components, and the first one's depth.
SIZE = struct.Struct(">8xIIII16xHB")
SIGNED = 0x80
ENUMERATED_CMYK = b"\0\0\0\x0c"
OPACITY = (1, 2)

# OpenJPEG needs some 16 bytes for a pixel, so all cores share one picture.
_one_at_a_time = threading.Lock()


def read(original: Path) -> Decoded:
    import imagecodecs

    data = original.read_bytes()
    whole, is_bare = memoryview(data), data.startswith(START)
    stream = whole if is_bare else first_box(whole, b"jp2c")
    # OpenJPEG decodes as far as it can, and says nothing of the rest.
    if not bytes(stream[-64:]).rstrip(b"\0").endswith(END):
        raise Damaged("its data has no end")
    right, bottom, left, top, components, depth = SIZE.unpack_from(stream)
    check_size(right - left, bottom - top, components, most_pixels=MAX_PIXELS_AT_ONCE)
    header = memoryview(b"") if is_bare else first_box(whole, b"jp2h")
    if palette := first_box(header, b"pclr"):
        depth = palette[3]
    if depth & SIGNED or depth >= 16:
        raise Refusal(NO_STANDARD_RANGE)
    with _one_at_a_time:
        samples = imagecodecs.jpeg2k_decode(data, numthreads=os.cpu_count())

    image = from_samples(samples, depth + 1)
    is_cmyk = first_box(header, b"colr")[3:7] == ENUMERATED_CMYK
    colours = 4 if is_cmyk else 3 if image.bands >= 3 else 1
    channels = struct.iter_unpack(">HHH", first_box(header, b"cdef")[2:])
    kept = colours + any(kind in OPACITY for _, kind, _ in channels)
    notes = (BANDS_LEFT_OUT,) if image.bands > kept else ()
    return Decoded(interpreted(image[:kept], colours, None), notes)
