"""The deep-zoom pyramid. Level 0 fits in one tile; each level doubles, up to the full size."""

import math
from dataclasses import dataclass
from itertools import product

from datasets.geometry import Box

TILE_SIZE = 510
TILE_OVERLAP = 1


@dataclass(frozen=True)
class Tile:
    name: str
    # Where it lies in the full-size image.
    x: float
    y: float
    width: float
    height: float


def top_level(size_wh: tuple[int, int]) -> int:
    return max(0, math.ceil(math.log2(max(size_wh) / TILE_SIZE)))


def tile_names(size_wh: tuple[int, int]) -> list[str]:
    top = top_level(size_wh)
    return [
        _name(level, column, row)
        for level in range(top + 1)
        for column, row in product(
            *(range(math.ceil(side / (TILE_SIZE << (top - level)))) for side in size_wh)
        )
    ]


def describe_pyramid(size_wh: tuple[int, int]) -> dict[str, int]:
    """What a viewer needs in order to ask for tiles."""
    return {
        "width": size_wh[0],
        "height": size_wh[1],
        "tile_size": TILE_SIZE,
        "tile_overlap": TILE_OVERLAP,
        "top_level": top_level(size_wh),
    }


def tiles_covering(size_wh: tuple[int, int], window_xyxy: Box, shown_width: int) -> list[Tile]:
    """The coarsest tiles that show the window at least `shown_width` pixels wide."""
    x0, y0, x1, y1 = window_xyxy
    top = top_level(size_wh)
    steps_down = min(top, max(0, math.floor(math.log2((x1 - x0) / shown_width))))
    scale = 2**steps_down

    def spans(start: float, end: float, full: int) -> list[tuple[int, int, int]]:
        last_pixel = math.ceil(full / scale)
        first, last = (int(min(max(at / scale, 0), last_pixel - 1)) for at in (start, end))
        return [
            (
                index,
                max(index * TILE_SIZE - TILE_OVERLAP, 0) * scale,
                min((index + 1) * TILE_SIZE + TILE_OVERLAP, last_pixel) * scale,
            )
            for index in range(first // TILE_SIZE, last // TILE_SIZE + 1)
        ]

    return [
        Tile(_name(top - steps_down, column, row), left, up, right - left, down - up)
        for column, left, right in spans(x0, x1, size_wh[0])
        for row, up, down in spans(y0, y1, size_wh[1])
    ]


def _name(level: int, column: int, row: int) -> str:
    return f"tiles/{level}/{column}_{row}.jpg"
