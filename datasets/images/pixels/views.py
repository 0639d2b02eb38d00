"""What browsers are shown, all made from the full-size JPEG."""

from pathlib import Path

import pyvips

from datasets.images import tiles
from datasets.images.pixels.derivatives import FULL

THUMBNAIL = "thumbnail.jpg"
SMALL, SMALL_TYPE = "small.webp", "image/webp"
# A cell of the presence grid on a laptop, at two pixels to a point.
SMALL_WH = (536, 464)
TILE_FORMAT = ".jpg[Q=88,optimize_coding,keep=none]"
# Tiles take about 0.3.
MOST_BYTES_PER_PIXEL_SENT = 0.5


def make_views(folder: Path) -> None:
    """Write them beside the full-size image."""
    make_small(folder)
    full = str(folder / FULL)
    thumbnail = pyvips.Image.thumbnail(full, tiles.THUMBNAIL_SIZE, size="down")
    thumbnail.jpegsave(str(folder / THUMBNAIL), Q=82, optimize_coding=True, keep="none")
    image = pyvips.Image.new_from_file(full, access="sequential")
    if tiles.is_whole((image.width, image.height)):
        make_whole(folder)
        return
    image.dzsave(
        str(folder / "pyramid"),
        tile_size=tiles.TILE_SIZE,
        overlap=tiles.TILE_OVERLAP,
        depth="onetile",
        suffix=TILE_FORMAT,
    )
    (folder / "pyramid_files").rename(folder / "tiles")


def make_small(folder: Path) -> None:
    small = pyvips.Image.thumbnail(str(folder / FULL), SMALL_WH[0], height=SMALL_WH[1], size="down")
    # More effort takes twice as long, to save a twentieth.
    small.webpsave(str(folder / SMALL), Q=60, effort=2, keep="none")


def make_whole(folder: Path) -> None:
    """Unless the full-size JPEG is light enough to be sent in its place."""
    if not is_light(full := (folder / FULL).read_bytes()):
        (folder / tiles.WHOLE).parent.mkdir(exist_ok=True)
        (folder / tiles.WHOLE).write_bytes(level_of(full, 1).write_to_buffer(TILE_FORMAT))


def is_light(jpeg: bytes) -> bool:
    width, height = size_of(jpeg)
    return len(jpeg) <= MOST_BYTES_PER_PIXEL_SENT * width * height


def size_of(jpeg: bytes) -> tuple[int, int]:
    """Its beginning is enough."""
    header = pyvips.Image.jpegload_buffer(jpeg)
    return header.width, header.height


def level_of(jpeg: bytes, step: int) -> pyvips.Image:
    """Shrunk as a pyramid's levels are. It can be read once, from the top down."""
    image = pyvips.Image.jpegload_buffer(jpeg, access="sequential")
    return image.shrink(step, step, ceil=True) if step > 1 else image


def cut_tile(full: bytes, tile: tiles.Tile) -> bytes:
    area = (side // tile.step for side in (tile.x, tile.y, tile.width, tile.height))
    return bytes(level_of(full, tile.step).crop(*area).write_to_buffer(TILE_FORMAT))
