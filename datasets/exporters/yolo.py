"""YOLO, in Ultralytics' layout: data.yaml, and a text file beside each image, by split."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import yaml
from numpy.typing import NDArray

from datasets import masks
from datasets.exporters.base import Counts, Dataset, Destination, Format, copy_image, write_text
from datasets.models import Region, Split

# A region's numbers, in pixels, as (x, y) rows; None if this kind of label cannot say it.
Shape = Callable[[Region], NDArray[np.float64] | None]

NOT_BACKGROUND = "with no label to write, and not known to be empty"


def export(dataset: Dataset, destination: Destination, *, shape_of: Shape) -> Counts:
    """YOLO takes an image with no labels for background, so one that may not be is left out."""
    materials = list(dataset.subset.materials())
    classes = {material.pk: index for index, material in enumerate(materials)}
    counts = Counter(images=0, regions=0, images_left_out=0, regions_left_out=0)
    for item in dataset.labelled_images(with_outlines=shape_of is _polygon):
        lines = [
            _line(classes[region.material_id], shape / item.image.size_wh)
            for region in item.regions
            if not region.is_crowd and (shape := shape_of(region)) is not None
        ]
        counts.update(regions=len(lines), regions_left_out=len(item.regions) - len(lines))
        if not lines and not item.is_known_empty(len(materials)):
            counts["images_left_out"] += 1
            continue
        counts["images"] += 1
        name = f"{item.image.split}/{item.stem}"
        write_text(destination, f"labels/{name}.txt", "".join(lines))
        if dataset.with_image_files:
            copy_image(item.image.sha256, destination, f"images/{name}.jpg")

    document: dict[str, object] = {split: f"images/{split}" for split in Split.values}
    document["names"] = {index: material.name for index, material in enumerate(materials)}
    write_text(destination, "data.yaml", yaml.safe_dump(document, sort_keys=False))
    return dict(counts)


def _line(class_index: int, shape: NDArray[np.float64]) -> str:
    numbers = " ".join(f"{number:.6f}" for number in shape.clip(0, 1).ravel().tolist())
    return f"{class_index} {numbers}\n"


def _box(region: Region) -> NDArray[np.float64]:
    x0, y0, x1, y1 = region.box_xyxy
    return np.array([[(x0 + x1) / 2, (y0 + y1) / 2], [x1 - x0, y1 - y0]])


def _polygon(region: Region) -> NDArray[np.float64] | None:
    """One line holds one polygon, so each further part or hole hangs on a seam of no width."""
    if not (outline := getattr(region, "outline", None)):
        return None
    trunk, *others = sorted(masks.boundaries(outline.segmentation), key=len, reverse=True)
    if not others:
        return trunk.astype(float)
    detours = []
    for loop in others:
        start = _nearest(loop, trunk[_nearest(trunk, loop[0])])
        at = _nearest(trunk, loop[start])
        detours.append((at, np.concatenate([loop[start:], loop[: start + 1], trunk[[at]]])))
    after = np.concatenate([np.full(len(points), at + 1) for at, points in detours])
    points = np.concatenate([points for _, points in detours])
    return np.insert(trunk.astype(float), after, points, axis=0)


def _nearest(points: NDArray[np.float64], to: NDArray[np.float64]) -> int:
    return int(np.square(points - to).sum(axis=1).argmin())


BOXES = Format(
    "yolo",
    "YOLO boxes",
    "A text file of boxes for each image, with data.yaml.",
    partial(export, shape_of=_box),
    omissions={"images_left_out": NOT_BACKGROUND, "regions_left_out": "marked as a crowd"},
)
SEGMENTS = Format(
    "yolo-seg",
    "YOLO segments",
    "The same, with a polygon for each outline.",
    partial(export, shape_of=_polygon),
    omissions={
        "images_left_out": NOT_BACKGROUND,
        "regions_left_out": "marked as a crowd or with no outline",
    },
)
