"""WebP. libwebp decodes the zeros that a stopped copy leaves as if they were the picture."""

import struct
from io import SEEK_CUR
from pathlib import Path

import pyvips

from datasets.images.pixels.decoded import (
    ENDS_IN_ZEROS,
    TAIL_BYTES,
    Damaged,
    Decoded,
    read_with_vips,
)

RIFF_HEADER_BYTES = 12
CHUNK = struct.Struct("<4sI")


def read(original: Path) -> Decoded:
    """A plain area can be coded as zeros too, but then the picture needs all of them."""
    decoded = read_with_vips(original, loader="webpload", fail_on="warning")
    kind, payload = _picture_chunk(original)
    if payload.endswith(bytes(TAIL_BYTES)) and _is_whole(kind, payload[: -TAIL_BYTES // 2]):
        raise Damaged(ENDS_IN_ZEROS)
    return decoded


def _picture_chunk(original: Path) -> tuple[bytes, bytes]:
    """Empty for an animation."""
    with original.open("rb") as file:
        file.seek(RIFF_HEADER_BYTES)
        while len(header := file.read(CHUNK.size)) == CHUNK.size and any(header):
            kind, size = CHUNK.unpack(header)
            if kind in (b"VP8 ", b"VP8L"):
                return kind, file.read(size)
            file.seek(size + size % 2, SEEK_CUR)
    return b"", b""


def _is_whole(kind: bytes, payload: bytes) -> bool:
    body = b"WEBP" + CHUNK.pack(kind, len(payload)) + payload + bytes(len(payload) % 2)
    try:
        pyvips.Image.webpload_buffer(CHUNK.pack(b"RIFF", len(body)) + body, fail_on="warning").avg()
    except pyvips.Error:
        return False
    return True
