"""Where a HEIF file keeps its coded pictures (ISO/IEC 14496-12: the meta, iinf and iloc boxes)."""

from collections.abc import Iterator
from io import BytesIO
from typing import IO

from datasets.images.pixels.iso_boxes import boxes, first_box

# An item's construction method, when its offsets count from the start of the file.
IN_THE_FILE = 0


def extents_of(file: memoryview, item_type: bytes) -> Iterator[tuple[int, int]]:
    """The start and length of each piece of each such item."""
    meta = first_box(file, b"meta")[4:]
    infos, locations = first_box(meta, b"iinf"), first_box(meta, b"iloc")
    if infos and locations:
        wanted = {item for item, kind in _types(infos) if kind == item_type}
        yield from (extent for item, extent in _extents(BytesIO(locations)) if item in wanted)


def _types(iinf: memoryview) -> Iterator[tuple[int, bytes]]:
    for info in boxes(iinf[8 if iinf[0] else 6 :], b"infe"):
        id_end = 8 if info[0] > 2 else 6
        yield int.from_bytes(info[4:id_end]), bytes(info[id_end + 2 : id_end + 6])


def _extents(iloc: IO[bytes]) -> Iterator[tuple[int, tuple[int, int]]]:
    version = iloc.read(4)[0]
    offset_size, length_size = divmod(_number(iloc, 1), 16)
    base_size, index_size = divmod(_number(iloc, 1), 16)
    id_size = 4 if version > 1 else 2
    for _ in range(_number(iloc, id_size)):
        item = _number(iloc, id_size)
        method = _number(iloc, 2) % 16 if version else IN_THE_FILE
        other_file, base = _number(iloc, 2), _number(iloc, base_size)
        for _ in range(_number(iloc, 2)):
            iloc.read(index_size if version else 0)
            start, length = base + _number(iloc, offset_size), _number(iloc, length_size)
            if length and method == IN_THE_FILE and not other_file:
                yield item, (start, length)


def _number(file: IO[bytes], size: int) -> int:
    return int.from_bytes(file.read(size))
