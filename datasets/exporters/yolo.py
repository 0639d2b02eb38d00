"""YOLO, in Ultralytics' layout: data.yaml, and a text file beside each image, by split."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import yaml

from datasets import masks
from datasets.exporters.base import (
    Counts,
    Dataset,
    Destination,
    Format,
    Table,
    copy_image,
    write_text,
)
from datasets.exporters.labelled import PlainRegion, labelled_images
from datasets.exporters.machine_work import MachineWork
from datasets.exporters.tables import write_table
from datasets.models import Material, Split

# A region's numbers, x and y in turn and from 0 to 1, given its image's width and height.
Shape = Callable[[PlainRegion, tuple[int, int]], Sequence[float]]

# The table that says what each file was called. Not “labels”, which YOLO's readers look for.
INDEX = "sources"

NO_TRAIN = "No train image was written, so no model can be trained on this export."
NO_VAL = "No val image was written, so data.yaml validates on train: its scores will be too high."


def export(dataset: Dataset, destination: Destination, *, shape_of: Shape) -> Counts:
    """YOLO takes what has no label for background, so an image where it may not be is left out."""
    materials, needs_outlines = list(dataset.subset.materials()), shape_of is _polygon
    classes = {material.pk: index for index, material in enumerate(materials)}
    counts = Counter(images=0, regions=0, images_left_out=0, regions_left_out=0)
    counts.update({f"{split}_images": 0 for split in Split.values})
    rows, machine_work = [], MachineWork()
    for image in labelled_images(dataset, with_outlines=needs_outlines):
        singles = [region for region in image.regions if not region.is_crowd]
        lacks_outline = needs_outlines and not all(region.outline for region in singles)
        if lacks_outline or not (singles or image.is_known_empty):
            counts.update(images_left_out=1, regions_left_out=len(image.regions))
            continue
        counts.update(regions=len(singles), regions_left_out=len(image.regions) - len(singles))
        counts.update(["images", f"{image.split}_images"])
        lines = [_line(classes[r.material_id], shape_of(r, image.size_wh)) for r in singles]
        name = f"{image.split}/{image.stem}"
        write_text(destination, labels := f"labels/{name}.txt", "".join(lines))
        rows.append((labels, f"images/{name}.jpg", image.source_name, image.split))
        for number, region in enumerate(singles, start=1):
            machine_work.add(labels, number, [region])
        if dataset.with_image_files:
            copy_image(image.sha256, destination, f"images/{name}.jpg")
    write_text(destination, "data.yaml", _data_yaml(materials, counts))
    write_table(Table(INDEX, ("labels", "image", "source_name", "split"), rows), destination)
    machine_work.write(destination)
    return dict(counts)


def _data_yaml(materials: Sequence[Material], counts: Counts) -> str:
    """Ultralytics stops at a folder that is not there, and cannot train without `val`."""
    folders = {s: f"images/{s}" if counts[f"{s}_images"] else None for s in Split.values}
    folders["val"] = folders["val"] or folders["train"]
    # Always quoted: readers of YAML differ on whether such names as 1e3 and 08 are numbers.
    quoted = (yaml.safe_dump(m.name, default_style='"', width=math.inf) for m in materials)
    return "".join(
        [
            *(f"# {remark}\n" for remark in _remarks(counts)),
            yaml.safe_dump(folders, sort_keys=False),
            "names:\n",
            *(f"  {index}: {name}" for index, name in enumerate(quoted)),
        ]
    )


def _remarks(counts: Counts) -> list[str]:
    if counts.get("train_images") == 0:
        return [NO_TRAIN]
    return [NO_VAL] if counts.get("val_images") == 0 else []


def _line(class_index: int, shape: Sequence[float]) -> str:
    return f"{class_index}{' %.7f' * len(shape)}\n" % tuple(shape)


def _box(region: PlainRegion, size_wh: tuple[int, int]) -> Sequence[float]:
    # Six places here make the centre exact in seven, so a reader gets these very edges back.
    x0, y0, x1, y1 = (
        round(min(edge / side, 1) * 1e6) / 1e6
        for edge, side in zip(region.box_xyxy, size_wh * 2, strict=True)
    )
    return (x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0


def _polygon(region: PlainRegion, size_wh: tuple[int, int]) -> Sequence[float]:
    assert region.outline
    corners = masks.single_polygon(region.outline.segmentation, size_wh)
    return list((corners / size_wh).ravel().tolist())


BOXES = Format(
    "yolo",
    "YOLO boxes",
    "A text file of boxes for each image, with data.yaml.",
    partial(export, shape_of=_box),
    omissions={
        "images_left_out": "with no label to write, and not known to be empty",
        "regions_left_out": "marked as a crowd",
    },
    remarks=_remarks,
)
SEGMENTS = Format(
    "yolo-seg",
    "YOLO segments",
    "The same, with a polygon for each outline.",
    partial(export, shape_of=_polygon),
    omissions={
        "images_left_out": "with an outline missing, or with no label and not known to be empty",
        "regions_left_out": "in such images, or marked as a crowd",
    },
    remarks=_remarks,
)
