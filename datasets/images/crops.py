"""A small picture of a box in its surroundings, put together from the pyramid's tiles."""

import pyvips

from datasets import geometry
from datasets.images import tiles
from datasets.images.files import derivative_name, read_file
from datasets.models import Image

CROP_WH = (440, 330)
BACKGROUND = [21, 20, 19]


def crop_window(box_xyxy: geometry.Box, size_wh: tuple[int, int]) -> geometry.Box:
    return geometry.surroundings(box_xyxy, size_wh, CROP_WH[0] / CROP_WH[1])


def crop_jpeg(image: Image, box_xyxy: geometry.Box) -> bytes:
    """Exactly `crop_window`, so that an outline drawn over it fits."""
    window = crop_window(box_xyxy, image.size_wh)
    covering = tiles.tiles_covering(image.size_wh, window, CROP_WH[0])
    first, mosaic = covering[0], _read(image, covering[0])
    step = first.width / mosaic.width
    for tile in covering[1:]:
        place = (tile.x - first.x) / step, (tile.y - first.y) / step
        mosaic = mosaic.insert(_read(image, tile), *map(round, place), expand=True)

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


def _read(image: Image, tile: tiles.Tile) -> pyvips.Image:
    return pyvips.Image.new_from_buffer(read_file(derivative_name(image.sha256, tile.name)), "")
