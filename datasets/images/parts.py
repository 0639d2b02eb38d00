"""The parts of an image that search looks at, so that it also finds what is small."""

from itertools import product

from datasets.geometry import Box


def _overlapping(count: int, side: float) -> list[Box]:
    starts = [(1 - side) * step / (count - 1) for step in range(count)]
    return [(x, y, x + side, y + side) for y, x in product(starts, starts)]


# As shares of its width and height. The first is the whole.
PARTS: tuple[Box, ...] = ((0, 0, 1, 1), *_overlapping(2, 0.6), *_overlapping(3, 0.4))


def part_of(box_xyxy: Box, part: int) -> Box:
    (x0, y0, x1, y1), (left, top, right, bottom) = box_xyxy, PARTS[part]
    width, height = x1 - x0, y1 - y0
    return x0 + left * width, y0 + top * height, x0 + right * width, y0 + bottom * height
