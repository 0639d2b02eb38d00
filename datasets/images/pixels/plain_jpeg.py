"""A JPEG that is upright and in sRGB already is its own full-size picture, less its metadata.

The answer rests on the file's bytes alone, so it is the same in every home.
"""

import re
import struct
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pyvips

# It is held in memory, and so is all of a progressive one's picture when that is decoded.
MOST_BYTES, MOST_PROGRESSIVE_PIXELS = 2**26, 16_000_000
# Of 255: how far a profile may move a colour, and still be sRGB. Makers' versions differ a little.
MOST_COLOUR_SHIFT = 2

START, END = b"\xff\xd8", b"\xff\xd9"
JFIF = b"\xff\xe0\0\x10JFIF\0\x01\x01\0\0\x01\0\x01\0\0"
SEQUENTIAL, PROGRESSIVE, HUFFMAN_TABLES, SCAN = (0xC0, 0xC1), 0xC2, 0xC4, 0xDA
FRAMES = (*SEQUENTIAL, PROGRESSIVE)
PICTURE = {*FRAMES, HUFFMAN_TABLES, SCAN, 0xDB, 0xDD}
EXIF, PROFILE, ADOBE = 0xE1, 0xE2, 0xEE
METADATA = {*range(0xE0, 0xF0), 0xFE}
# Of the three bands: 4:4:4, 4:2:2, 4:4:0 and 4:2:0, which every decoder reads.
USUAL_SAMPLINGS = {bytes([luma, 0x11, 0x11]) for luma in (0x11, 0x21, 0x12, 0x22)}
END_OF_SCAN = re.compile(rb"\xff[^\0\xd0-\xd7]")


class _NotPlain(Exception):
    pass


class _Reader:
    """Takes no more of a file than is asked for, since it may be fetched from a bucket."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self.blocks, self.data, self.at = blocks, bytearray(), 0

    def take(self, count: int) -> bytearray:
        while len(self.data) < self.at + count:
            self._read_more()
        self.at += count
        return self.data[self.at - count : self.at]

    def take_scan(self) -> bytearray:
        searched = self.at
        while not (end := END_OF_SCAN.search(self.data, searched)):
            searched = max(searched, len(self.data) - 1)
            self._read_more()
        return self.take(end.start() - self.at)

    def _read_more(self) -> None:
        if not (block := next(self.blocks, b"")[: MOST_BYTES - len(self.data)]):
            raise _NotPlain
        self.data += block


def without_metadata(blocks: Iterator[bytes]) -> bytes | None:
    """The same compressed pixels, and nothing else. None if the file must be encoded anew."""
    try:
        return b"".join(_picture(_Reader(blocks)))
    except (_NotPlain, pyvips.Error):
        return None


def _picture(file: _Reader) -> Iterator[bytes | bytearray]:
    """Metadata can lie between scans too, and other pictures or a video after the end."""
    if file.take(2) != START:
        raise _NotPlain
    yield START + JFIF
    kinds = set[int]()
    while (marker := file.take(2)) != END:
        kind, length = marker[1], file.take(2)
        if marker[0] != 0xFF or kind not in PICTURE | METADATA or int.from_bytes(length) < 2:
            raise _NotPlain
        content = file.take(int.from_bytes(length) - 2)
        if not _is_usual(kind, content):
            raise _NotPlain
        if kind == SCAN and SCAN not in kinds:
            # The frames of some cameras' videos leave their tables out.
            if HUFFMAN_TABLES not in kinds:
                raise _NotPlain
            if kinds & {EXIF, PROFILE} and not _is_upright_srgb(bytes(file.data[: file.at])):
                raise _NotPlain
        kinds.add(kind)
        if kind in PICTURE:
            yield marker + length + content
        if kind == SCAN:
            yield file.take_scan()
    if SCAN not in kinds or kinds.isdisjoint(FRAMES):
        raise _NotPlain
    yield END


def _is_usual(kind: int, content: bytearray) -> bool:
    """Three bands of eight bits, in YCbCr: under a JFIF header, decoders take them for that."""
    if kind == ADOBE and content.startswith(b"Adobe"):
        return content[11:12] == b"\x01"
    if kind not in FRAMES:
        return True
    if bytes(content[7::3]) not in USUAL_SAMPLINGS or content[6::3] == b"RGB":
        return False
    bits, height, width = struct.unpack_from(">BHH", content)
    return bool(bits == 8 and (kind in SEQUENTIAL or width * height <= MOST_PROGRESSIVE_PIXELS))


def _is_upright_srgb(header: bytes) -> bool:
    image = pyvips.Image.jpegload_buffer(header)
    if image.get_typeof("orientation") and image.get("orientation") > 1:
        return False
    return not image.get_typeof("icc-profile-data") or _is_srgb(image.get("icc-profile-data"))


@lru_cache(maxsize=16)
def _is_srgb(profile: bytes) -> bool:
    """By what it does to colours, since names mislead."""
    colours = (np.indices((18, 18, 18)) * 15).astype(np.uint8).reshape(3, 18, -1).transpose(1, 2, 0)
    image = pyvips.Image.new_from_array(colours).copy(interpretation="srgb")
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    shift = (image.icc_transform("srgb", embedded=True) - image).abs().max()
    return bool(shift <= MOST_COLOUR_SHIFT)
