"""Each region's box as a JPEG, in a folder for its split, material and fine label."""

from collections import Counter
from functools import lru_cache
from math import prod

import pyvips
import simplejpeg

from datasets.exporters.base import (
    Counts,
    Dataset,
    Destination,
    Format,
    Table,
    write_text,
)
from datasets.exporters.folder_names import folder_name
from datasets.exporters.labelled import LabelledImage, in_threads, labelled_images
from datasets.exporters.tables import write_table
from datasets.geometry import pixel_box
from datasets.images.files import derivative_name, read_file
from datasets.images.pixels import FULL
from datasets.models import Origin
from datasets.subsets import Subset

# Keeps a folder with no crop in archives, buckets and repositories.
PLACEHOLDER = ".keep"
QUALITY = 95
MOST_PIXELS_IN_MEMORY = 25_000_000

# A material's name, and then its fine label's if it has one.
Names = tuple[str, ...]
# By a region's material id, fine label id and fine label origin.
Classes = dict[tuple[int, int | None, str], Names]


def export(dataset: Dataset, destination: Destination) -> Counts:
    classes = _classes(dataset.subset)
    counts, splits, filled = Counter(images=0, regions=0), set(), set()
    for image, crops in in_threads(_crops, labelled_images(dataset)):
        counts.update(images=1, regions=len(image.regions))
        for region, crop in zip(image.regions, crops, strict=True):
            names = classes[region.material_id, region.fine_label_id, region.fine_origin]
            splits.add(image.split)
            filled.add(folder := f"{image.split}/{_path(names)}")
            with destination.open(f"{folder}/{image.stem}_{region.pk}.jpg") as file:
                file.write(crop)

    # Readers number the folders that they find, so every split needs them all.
    every = {names[:depth] for names in classes.values() for depth in (1, 2)}
    wanted = {f"{split}/{_path(names)}" for split in splits for names in every}
    for folder in sorted(wanted - filled):
        write_text(destination, f"{folder}/{PLACEHOLDER}", "")
    write_table(_legend(every), destination)
    return dict(counts)


def _classes(subset: Subset) -> Classes:
    """Those of the whole project, so that two selections of it are numbered alike."""
    whole = Subset.whole(subset.project, with_unreviewed=subset.with_unreviewed, sight=subset.sight)
    columns = ("material", "fine_label", "fine_origin", "material__name", "fine_label__name")
    rows = whole.regions().order_by().values_list(*columns).distinct()
    classes: Classes = {}
    for material_id, label_id, origin, material, label in rows:
        # A folder cannot say that a label is only a model's suggestion.
        is_wanted = label and (origin != Origin.MODEL or subset.with_unreviewed)
        classes[material_id, label_id, origin] = (material, label) if is_wanted else (material,)
    return classes


def _crops(image: LabelledImage) -> list[bytes]:
    if not image.regions:
        return []
    whole = read_file(derivative_name(image.sha256, FULL))
    boxes = [pixel_box(region.box_xyxy, image.size_wh) for region in image.regions]
    if prod(image.size_wh) <= MOST_PIXELS_IN_MEMORY:
        pixels = simplejpeg.decode_jpeg(whole, strict=False)
        parts = (pixels[y0:y1, x0:x1] for x0, y0, x1, y1 in boxes)
        return [simplejpeg.encode_jpeg(part, QUALITY, colorsubsampling="444") for part in parts]
    # libvips is several times slower, but keeps a large image on disk.
    picture = pyvips.Image.jpegload_buffer(whole)
    areas = (picture.crop(x0, y0, x1 - x0, y1 - y0) for x0, y0, x1, y1 in boxes)
    return [area.jpegsave_buffer(Q=QUALITY, subsample_mode="off", keep="none") for area in areas]


def _legend(every: set[Names]) -> Table:
    """A class's number is its folder's place among those beside it, in sorted order."""
    rows, seen = [], Counter[Names]()
    for names in sorted(every, key=lambda names: [*map(folder_name, names)]):
        material, label, *_ = *names, ""
        rows.append((_path(names), seen[names[:-1]], material, label))
        seen[names[:-1]] += 1
    return Table("classes", ("folder", "number", "material", "fine_label"), rows)


@lru_cache(4096)
def _path(names: Names) -> str:
    return "/".join(map(folder_name, names))


FORMAT = Format(
    "crops",
    "Crops",
    "Each region's box as a JPEG, in class folders.",
    export,
    always_has_pictures=True,
    can_hold_image_files=False,
)
