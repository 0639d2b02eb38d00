"""Regions in the form in which pages draw them."""

from dataclasses import dataclass

from datasets import geometry, masks, tiles
from datasets.models import Material, Region

CROP_ASPECT = 4 / 3
CROP_WIDTH = 320
HUE_STEP = 24


def material_hue(material: Material) -> int:
    # Fifteen evenly spaced hues, in an order that keeps neighbours in the taxonomy far apart.
    return material.category_id * 4 % 15 * HUE_STEP


@dataclass(frozen=True)
class DrawnRegion:
    """The region needs its image, material, fine label and outline selected."""

    region: Region

    @property
    def hue(self) -> int:
        return material_hue(self.region.material)

    @property
    def box_path(self) -> str:
        x0, y0, x1, y1 = self.region.box_xyxy
        return f"M{x0} {y0}H{x1}V{y1}H{x0}Z"

    @property
    def points_path(self) -> str:
        return "".join(f"M{x} {y}h0" for x, y in self.region.extreme_points or [])

    @property
    def outline_path(self) -> str:
        outline = getattr(self.region, "outline", None)
        return masks.svg_path(outline.segmentation) if outline else ""

    @property
    def window(self) -> geometry.Box:
        return geometry.surroundings(self.region.box_xyxy, self.region.image.size_wh, CROP_ASPECT)

    @property
    def view_box(self) -> str:
        x0, y0, x1, y1 = self.window
        return f"{x0:.1f} {y0:.1f} {x1 - x0:.1f} {y1 - y0:.1f}"

    @property
    def tiles(self) -> list[tiles.Tile]:
        return tiles.tiles_covering(self.region.image.size_wh, self.window, CROP_WIDTH)


DRAWING_NEEDS = ("image", "material", "fine_label", "outline")
