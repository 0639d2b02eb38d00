"""JPEG. libjpeg warns alike of holes in the picture and of oddities that many cameras write."""

from pathlib import Path

import simplejpeg

from datasets.images.pixels.decoded import TAIL_BYTES, Damaged, Decoded, read_with_vips

# After each of these warnings libjpeg makes up the pixels that it lacks.
HOLES = ("premature end", "bad huffman code", "bad arithmetic code", "instead of rst")


def read_plain(original: Path) -> Decoded:
    with original.open("rb") as file:
        file.seek(max(0, original.stat().st_size - TAIL_BYTES))
        if not any(file.read()):
            return read_odd(original)
    return read_with_vips(original, loader="jpegload", fail_on="warning")


def read_odd(original: Path) -> Decoded:
    decoded = read_with_vips(original, loader="jpegload", fail_on="error")
    check_whole(original.read_bytes())
    return decoded


def check_whole(jpeg: bytes) -> None:
    """libvips cannot tell us: it keeps the warnings of all threads' files in one buffer."""
    try:
        has_inks = simplejpeg.decode_jpeg_header(jpeg)[2] in ("CMYK", "YCCK")
        simplejpeg.decode_jpeg(jpeg, "CMYK" if has_inks else "GRAY", min_height=1, min_width=1)
    except (ValueError, KeyError) as warning:
        if any(hole in str(warning).lower() for hole in HOLES):
            raise Damaged(warning) from None
