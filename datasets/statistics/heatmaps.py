"""Where in the picture a material's boxes lie, with every image stretched to one square."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datasets.models import FineLabel, Origin
from datasets.subsets import Subset

CELLS = 32
BOXES_PER_CHUNK = 20_000


@dataclass
class Layer:
    boxes: int = 0
    # Rows by columns: how many boxes cover the cell, counting parts of it.
    cover: NDArray[np.float64] = field(default_factory=lambda: np.zeros((CELLS, CELLS)))

    def add(self, boxes_xyxy: NDArray[np.float64]) -> None:
        """In shares of their images' width and height."""
        x0, y0, x1, y1 = boxes_xyxy.T[..., None] * CELLS - np.arange(CELLS)
        self.cover += (y1.clip(0, 1) - y0.clip(0, 1)).T @ (x1.clip(0, 1) - x0.clip(0, 1))
        self.boxes += len(boxes_xyxy)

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
    layers: dict[tuple[int, int | None, bool], Layer] = defaultdict(Layer)
    for (material_id, label_id, origin, label_origin), part in _layers_by_kind(subset).items():
        layers[material_id, None, origin == Origin.MODEL].include(part)
        if label_id:
            layers[material_id, label_id, Origin.MODEL in (origin, label_origin)].include(part)

    found = []
    for material in subset.materials().prefetch_related("fine_labels"):
        labels: list[FineLabel | None] = [None, *material.fine_labels.all()]
        for label in labels:
            keys = [
                (material.pk, label.pk if label else None, is_model) for is_model in (False, True)
            ]
            if any(key in layers for key in keys):
                name = label.name if label else ""
                found.append(Heatmap(material.name, name, *(layers[key] for key in keys)))
    return sorted(found, key=lambda heatmap: bool(heatmap.fine_label))


def _layers_by_kind(subset: Subset) -> dict[tuple[Any, ...], Layer]:
    """By material, fine label, and the origins of the box and of that label."""
    kind = ("material", "fine_label", "origin", "fine_origin")
    numbers = ("x0", "y0", "x1", "y1", "image__width", "image__height")
    rows = subset.chosen_regions.values_list(*kind, *numbers).iterator(BOXES_PER_CHUNK)
    layers: dict[tuple[Any, ...], Layer] = defaultdict(Layer)
    while chunk := list(islice(rows, BOXES_PER_CHUNK)):
        groups = defaultdict(list)
        for row in chunk:
            groups[row[:4]].append(row[4:])
        for key, group in groups.items():
            boxes = np.array(group)
            layers[key].add(boxes[:, :4] / np.tile(boxes[:, 4:], 2))
    return layers
