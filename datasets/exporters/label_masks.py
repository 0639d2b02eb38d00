"""A PNG for each image, whose pixels are category ids. What no outline covers is to be ignored."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from math import ceil, floor
from typing import Any

import cv2
import numpy as np
import pyvips
from numpy.typing import NDArray

from common.errors import Refusal
from common.scratch import scratch_folder
from datasets import masks
from datasets.exporters.base import (
    Counts,
    Dataset,
    Destination,
    Format,
    Table,
    copy_image,
    exported_file_name,
)
from datasets.exporters.labelled import LabelledImage, in_threads, labelled_images
from datasets.exporters.machine_work import MachineWork
from datasets.exporters.tables import write_table

INDEX = "masks"
STRIP_PIXELS = 8_000_000
QUICK_PNG = (cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE, cv2.IMWRITE_PNG_COMPRESSION, 2)
# By the ignore value: NumPy's type, and libvips' format and interpretation.
DEPTHS = {255: (np.uint8, "uchar", "b-w"), 65535: (np.uint16, "ushort", "grey16")}


def export(dataset: Dataset, destination: Destination) -> Counts:
    materials = list(dataset.subset.materials())
    category_ids = {material.pk: material.category_id for material in materials}
    ignore = next((value for value in DEPTHS if value > max(category_ids.values())), None)
    if ignore is None:
        raise Refusal("A PNG mask cannot hold a category id above 65,534. Export COCO instead.")

    counts, rows = Counter(images=0, regions=0, regions_left_out=0), []
    machine_work = MachineWork()
    draw = partial(_png, category_ids=category_ids, ignore=ignore)
    for image, png in in_threads(draw, labelled_images(dataset, with_outlines=True)):
        with destination.open(mask_name := f"masks/{image.stem}.png") as file:
            file.write(png)
        image_name = exported_file_name(image.pk, image.source_name)
        if dataset.with_image_files:
            copy_image(image.sha256, destination, image_name)
        rows.append((mask_name, image_name, image.source_name, image.split))
        outlined = [region for region in image.regions if region.outline]
        for pk in sorted({region.material_id for region in outlined}):
            its = [region for region in outlined if region.material_id == pk]
            machine_work.add(mask_name, category_ids[pk], its)
        left_out = len(image.regions) - len(outlined)
        counts.update(images=1, regions=len(outlined), regions_left_out=left_out)

    values = [*((m.category_id, m.name) for m in materials), (ignore, "ignore")]
    write_table(Table("mask_values", ("value", "name"), values), destination)
    write_table(Table(INDEX, ("mask", "image", "source_name", "split"), rows), destination)
    machine_work.write(destination)
    return dict(counts)


def _png(image: LabelledImage, category_ids: dict[int, int], ignore: int) -> bytes:
    strips = _strips(image, category_ids, ignore)
    if image.size_wh[1] <= _strip_rows(image):
        return cv2.imencode(".png", next(strips), QUICK_PNG)[1].tobytes()
    # Through a file of raw rows, so that memory does not grow with the image.
    _, band_format, interpretation = DEPTHS[ignore]
    with scratch_folder() as scratch:
        with (raw := scratch / "raw").open("wb") as file:
            file.writelines(strip.tobytes() for strip in strips)
        options = {"format": band_format, "interpretation": interpretation}
        mask = pyvips.Image.rawload(str(raw), *image.size_wh, 1, **options)
        return bytes(mask.pngsave_buffer(keep="none"))


def _strip_rows(image: LabelledImage) -> int:
    return max(1, STRIP_PIXELS // image.size_wh[0])


def _strips(
    image: LabelledImage, category_ids: dict[int, int], ignore: int
) -> Iterator[NDArray[Any]]:
    """The smaller of two outlines lies on top: a gem on skin, lace on a dress.

    A region with no outline may be of any size and anywhere in its box. So the box is to be
    ignored, except where an outline gives it the same material.
    """
    width, height = image.size_wh
    outlined = [(it.outline, category_ids[it.material_id]) for it in image.regions if it.outline]
    boxed = [region for region in image.regions if not region.outline]
    spans = [
        (value, masks.column_spans(masks.runs_of(outline.segmentation, image.size_wh), height))
        for outline, value in sorted(outlined, key=lambda both: -both[0].area)
    ]
    for first in range(0, height, _strip_rows(image)):
        rows = min(_strip_rows(image), height - first)
        # Transposed while it is painted, as spans run down the columns.
        strip = np.full((width, rows), ignore, DEPTHS[ignore][0])
        for value, (x, top, bottom) in spans:
            _paint(strip, value, x, *np.clip([top - first, bottom - first], 0, rows))
        for region in boxed:
            x0, y0, x1, y1 = region.box_xyxy
            top, bottom = np.clip([floor(y0) - first, ceil(y1) - first], 0, rows)
            box = strip[floor(x0) : ceil(x1), top:bottom]
            box[box != category_ids[region.material_id]] = ignore
        yield cv2.transpose(strip)


def _paint(
    strip: NDArray[Any], value: int, x: NDArray[Any], top: NDArray[Any], bottom: NDArray[Any]
) -> None:
    """The spans, which are in order, all in one step within the box around them."""
    if not len(x):
        return
    box = strip[x[0] : x[-1] + 1, top.min() : bottom.max()]
    starts = (x - x[0]) * box.shape[1] - top.min()
    edges = np.column_stack([starts + top, starts + bottom]).ravel()
    lengths = np.diff(edges, prepend=0, append=box.size)
    is_inside = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
    np.copyto(box, value, where=is_inside.reshape(box.shape))


FORMAT = Format(
    "masks",
    "PNG label masks",
    "A category id for each outlined pixel, and an ignore value for the rest.",
    export,
    always_has_pictures=True,
    omissions={"regions_left_out": "with no outline; the masks say to ignore the pixels there"},
)
