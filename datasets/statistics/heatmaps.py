"""Where in the picture a material's boxes lie, with every image stretched to one square."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from django.db.models import Case, F, IntegerField, When
from django.db.models.functions import Coalesce
from numpy.typing import NDArray

from common.raw_rows import number_blocks
from datasets.models import FineLabel, Origin
from datasets.subsets import Subset

CELLS = 32
ROUNDING_ERROR = 1e-10
SIDES = ("x", "width"), ("y", "height")
MAKINGS = 3
BY_PEOPLE, LABEL_BY_MODEL, BOX_BY_MODEL = range(MAKINGS)


@dataclass
class Layer:
    boxes: int = 0
    # Rows by columns: how many boxes cover the cell, counting parts of it.
    cover: NDArray[np.float64] = field(default_factory=lambda: np.zeros((CELLS, CELLS)))

    def include(self, other: "Layer") -> None:
        self.cover += other.cover
        self.boxes += other.boxes

    @property
    def shares(self) -> NDArray[np.float64]:
        return self.cover / self.boxes


@dataclass(frozen=True)
class Heatmap:
    material: str
    # Empty for the material as a whole.
    fine_label: str
    human: Layer
    model: Layer

    @property
    def layers(self) -> dict[str, Layer]:
        """Those that have boxes."""
        both = {"human": self.human, "model": self.model}
        return {source: layer for source, layer in both.items() if layer.boxes}

    def document(self) -> dict[str, object]:
        layers = {
            source: {"boxes": layer.boxes, "shares": layer.shares.round(3).tolist()}
            for source, layer in self.layers.items()
        }
        return {"material": self.material, "fine_label": self.fine_label or None, **layers}


def heatmaps(subset: Subset) -> list[Heatmap]:
    """For each material that has boxes, then each fine label. A model's count, reviewed or not."""
    layers: dict[tuple[int, int, bool], Layer] = defaultdict(Layer)
    for (material_id, label_id, made), part in _layers_by_kind(subset).items():
        layers[material_id, 0, made == BOX_BY_MODEL].include(part)
        if label_id:
            layers[material_id, label_id, made != BY_PEOPLE].include(part)

    materials = dict(subset.materials().values_list("id", "name"))
    places = {pk: place for place, pk in enumerate(materials)}
    fine = FineLabel.objects.filter(material__in=subset.materials())
    labels = sorted(fine.values_list("material", "id", "name"), key=lambda row: places[row[0]])
    found = []
    for material_id, label_id, name in [*((pk, 0, "") for pk in materials), *labels]:
        keys = [(material_id, label_id, is_model) for is_model in (False, True)]
        if any(key in layers for key in keys):
            found.append(Heatmap(materials[material_id], name, *(layers[key] for key in keys)))
    return found


def _layers_by_kind(subset: Subset) -> dict[tuple[int, ...], Layer]:
    """By material, fine label or 0, and what a model made of the region."""
    made = Case(
        When(origin=Origin.MODEL, then=BOX_BY_MODEL),
        When(fine_origin=Origin.MODEL, then=LABEL_BY_MODEL),
        default=BY_PEOPLE,
    )
    label = Coalesce("fine_label", 0, output_field=IntegerField()) * MAKINGS + made
    shares = (F(f"{axis}{end}") / F(f"image__{side}") for end in "01" for axis, side in SIDES)
    layers: dict[tuple[int, ...], Layer] = defaultdict(Layer)
    for block in number_blocks(subset.chosen_regions.order_by(), F("material"), label, *shares):
        kinds, groups = np.unique(block[:, 0] + 1j * block[:, 1], return_inverse=True)
        found, counts = covers(block[:, 2:], groups), np.bincount(groups).tolist()
        for kind, cover, count in zip(kinds.tolist(), found, counts, strict=True):
            layers[int(kind.real), *divmod(int(kind.imag), MAKINGS)].include(Layer(count, cover))
    return layers


def covers(boxes_xyxy: NDArray[np.float64], groups: NDArray[np.intp]) -> NDArray[np.float64]:
    """By group, for boxes in shares of their images. Running sums fill in what corners mark."""
    side = CELLS + 2
    parts, cells = np.modf(boxes_xyxy.T.clip(0, 1) * CELLS)
    # By near and far edge, and then by the two cells between which the edge lies.
    places = np.stack([cells, cells + 1], axis=1).astype(np.intp)
    weights = np.stack([1 - parts, parts], axis=1) * np.reshape([1, 1, -1, -1], (4, 1, 1))
    x, y = places[0::2].reshape(4, -1), places[1::2].reshape(4, -1)
    across, down = weights[0::2].reshape(4, -1), weights[1::2].reshape(4, -1)
    at = (groups * side + y[:, None]) * side + x
    marks = np.bincount(at.ravel(), (down[:, None] * across).ravel(), (groups.max() + 1) * side**2)
    sums = marks.reshape(-1, side, side).cumsum(axis=1).cumsum(axis=2)[:, :CELLS, :CELLS]
    return np.where(sums > ROUNDING_ERROR, sums, 0)
