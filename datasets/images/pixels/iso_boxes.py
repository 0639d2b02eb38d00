"""The boxes of which JPEG 2000 and HEIF files are made (ISO/IEC 14496-12, section 4.2)."""

from collections.abc import Iterator


def boxes(data: memoryview, kind: bytes) -> Iterator[memoryview]:
    """The contents of each of that type. The last may be cut short."""
    while len(data) >= 8:
        length, start = int.from_bytes(data[:4]), 8
        if length == 1:
            length, start = int.from_bytes(data[8:16]), 16
        end = max(length or len(data), start)
        if data[4:8] == kind:
            yield data[start:end]
        data = data[end:]


def first_box(data: memoryview, kind: bytes) -> memoryview:
    """Empty if there is none."""
    return next(boxes(data, kind), memoryview(b""))
