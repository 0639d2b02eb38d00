"""An image's material map in colour, with its legend."""

import colorsys
from dataclasses import dataclass

import numpy as np
import pyvips
from django.core.files.storage import default_storage

from curation.drawing import material_hue
from datasets.models import Image, Material
from ml.models import MaterialMap

SATURATION, LIGHTNESS = 0.75, 0.52


@dataclass(frozen=True)
class LegendEntry:
    material: Material
    hue: int
    share: float


def map_of(image: Image) -> MaterialMap | None:
    return MaterialMap.objects.filter(image=image).select_related("version").first()


def legend(material_map: MaterialMap) -> list[LegendEntry]:
    shares = material_map.shares.filter(material__retired=False).select_related("material")
    return [
        LegendEntry(s.material, material_hue(s.material), s.share)
        for s in shares.order_by("-share")
    ]


def overlay_png(material_map: MaterialMap, materials: list[Material]) -> bytes:
    """These materials in the colours of their swatches; all else is clear."""
    with default_storage.open(material_map.file_name) as file:
        category_ids = pyvips.Image.new_from_buffer(file.read(), "").numpy()
    colours = np.zeros((2**16, 4), np.uint8)
    for material in materials:
        rgb = colorsys.hls_to_rgb(material_hue(material) / 360, LIGHTNESS, SATURATION)
        colours[material.category_id] = [*(round(255 * part) for part in rgb), 255]
    image = pyvips.Image.new_from_array(colours[category_ids], interpretation="srgb")
    return bytes(image.pngsave_buffer())
