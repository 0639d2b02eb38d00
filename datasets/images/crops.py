"""A small picture of a box in its surroundings, put together from what pages zoom into."""

import pyvips

from datasets import geometry
from datasets.images import tiles
from datasets.images.files import derivative_name, read_file
from datasets.images.pixels.views import level_of
from datasets.models import Image

CROP_WH = (440, 330)
BACKGROUND = [21, 20, 19]


def crop_window(box_xyxy: geometry.Box, size_wh: tuple[int, int]) -> geometry.Box:
    return geometry.surroundings(box_xyxy, size_wh, CROP_WH[0] / CROP_WH[1])


def crop_jpeg(image: Image, box_xyxy: geometry.Box) -> bytes:
    """Exactly `crop_window`, so that an outline drawn over it fits."""
    window = crop_window(box_xyxy, image.size_wh)
    covering = tiles.tiles_covering(image.size_wh, window, CROP_WH[0])
    first, step = covering[0], covering[0].step
    mosaic = (_cut if tiles.is_whole(image.size_wh) else _joined)(image, covering)

    zoom = CROP_WH[0] / (window[2] - window[0]) * step
    # libvips puts a pixel at its centre, and we at its corner.
    crop = mosaic.affine(
        (zoom, 0, 0, zoom),
        idx=(first.x - window[0]) / step + 0.5,
        idy=(first.y - window[1]) / step + 0.5,
        odx=-0.5,
        ody=-0.5,
        oarea=(0, 0, *CROP_WH),
        background=BACKGROUND,
    )
    return bytes(crop.jpegsave_buffer(Q=82, keep="none"))


def _cut(image: Image, covering: list[tiles.Tile]) -> pyvips.Image:
    first, last = covering[0], covering[-1]
    area = first.x, first.y, last.x + last.width - first.x, last.y + last.height - first.y
    level = level_of(read_file(derivative_name(image.sha256, tiles.WHOLE)), first.step)
    return level.crop(*(side // first.step for side in area)).copy_memory()


def _joined(image: Image, covering: list[tiles.Tile]) -> pyvips.Image:
    first, mosaic = covering[0], _read(image, covering[0])
    for tile in covering[1:]:
        place = (tile.x - first.x) // tile.step, (tile.y - first.y) // tile.step
        mosaic = mosaic.insert(_read(image, tile), *place, expand=True)
    return mosaic


def _read(image: Image, tile: tiles.Tile) -> pyvips.Image:
    return pyvips.Image.new_from_buffer(read_file(derivative_name(image.sha256, tile.name)), "")
