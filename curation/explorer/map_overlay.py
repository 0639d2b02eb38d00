"""An image's material map in colour, with its legend."""

import colorsys
from dataclasses import dataclass

import numpy as np
import pyvips
from django.core.files.storage import default_storage

from curation.common.drawing import HUE_STEP, material_hue
from datasets.models import IN_STUDY, Material
from datasets.subsets import Subset
from ml.models import MaterialMap

SATURATION = 0.85
# Filled areas of neighbouring hues run together, so those differ in lightness too.
LIGHTNESSES = (0.5, 0.76, 0.3)


@dataclass(frozen=True)
class LegendEntry:
    material: Material
    colour: str
    share: float


def map_of(image_id: int, subset: Subset) -> MaterialMap | None:
    shown = subset.chosen_images.filter(subset.sight.maps, pk=image_id)
    return MaterialMap.objects.filter(image__in=shown).select_related("version").first()


def legend(material_map: MaterialMap) -> list[LegendEntry]:
    shares = material_map.shares.filter(IN_STUDY).select_related("material")
    return [
        LegendEntry(s.material, "#" + _rgb(s.material).hex(), s.share)
        for s in shares.order_by("-share")
    ]


def overlay_png(material_map: MaterialMap, materials: list[Material]) -> bytes:
    """These materials in the colours of their swatches; all else is clear."""
    with default_storage.open(material_map.file_name) as file:
        category_ids = pyvips.Image.new_from_buffer(file.read(), "").numpy()
    colours = np.zeros((2**16, 4), np.uint8)
    for material in materials:
        colours[material.category_id] = [*_rgb(material), 255]
    image = pyvips.Image.new_from_array(colours[category_ids], interpretation="srgb")
    return bytes(image.pngsave_buffer())


def _rgb(material: Material) -> bytes:
    hue = material_hue(material)
    lightness = LIGHTNESSES[hue // HUE_STEP % len(LIGHTNESSES)]
    return bytes(
        round(255 * part) for part in colorsys.hls_to_rgb(hue / 360, lightness, SATURATION)
    )
