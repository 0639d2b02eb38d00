"""The deep-zoom pyramid. Level 0 fits in one tile; each level doubles, up to the full size.

A modest picture has no tiles in storage. Pages zoom into it whole, which is fewer bytes than its
tiles, and a program that asks for one of those has it cut then.
"""

import math
from dataclasses import dataclass

from datasets.geometry import Box

TILE_SIZE = 510
TILE_OVERLAP = 1
THUMBNAIL_SIZE = 720
WHOLE = "tiles/whole.jpg"
MOST_PIXELS_WHOLE, LONGEST_SIDE_WHOLE = 2_500_000, 4 * TILE_SIZE


@dataclass(frozen=True)
class Tile:
    name: str
    # Where it lies in the full-size image.
    x: int
    y: int
    width: int
    height: int
    # The full-size image's pixels to one of its own.
    step: int


def top_level(size_wh: tuple[int, int]) -> int:
    return max(0, math.ceil(math.log2(max(size_wh) / TILE_SIZE)))


def is_whole(size_wh: tuple[int, int]) -> bool:
    return size_wh[0] * size_wh[1] <= MOST_PIXELS_WHOLE and max(size_wh) <= LONGEST_SIDE_WHOLE


def all_tiles(size_wh: tuple[int, int]) -> dict[str, Tile]:
    return {
        tile.name: tile
        for steps_down in range(top_level(size_wh) + 1)
        for tile in _covering(size_wh, (0, 0, *size_wh), steps_down)
    }


def describe_pyramid(size_wh: tuple[int, int]) -> dict[str, int]:
    """What a viewer needs in order to ask for tiles."""
    return {
        "width": size_wh[0],
        "height": size_wh[1],
        "tile_size": TILE_SIZE,
        "tile_overlap": TILE_OVERLAP,
        "top_level": top_level(size_wh),
        "is_whole": is_whole(size_wh),
        "thumbnail_size": THUMBNAIL_SIZE,
    }


def tiles_covering(size_wh: tuple[int, int], window_xyxy: Box, shown_width: int) -> list[Tile]:
    """The coarsest tiles that show the window at least `shown_width` pixels wide."""
    x0, _, x1, _ = window_xyxy
    steps_down = min(top_level(size_wh), max(0, math.floor(math.log2((x1 - x0) / shown_width))))
    return _covering(size_wh, window_xyxy, steps_down)


def _covering(size_wh: tuple[int, int], window_xyxy: Box, steps_down: int) -> list[Tile]:
    x0, y0, x1, y1 = window_xyxy
    level = top_level(size_wh) - steps_down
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
        Tile(f"tiles/{level}/{column}_{row}.jpg", left, up, right - left, down - up, scale)
        for column, left, right in spans(x0, x1, size_wh[0])
        for row, up, down in spans(y0, y1, size_wh[1])
    ]
