"""Each region's box as a JPEG, in a folder for its split, material and fine label."""

from collections import Counter
from pathlib import Path

import pyvips

from common.scratch import scratch_folder
from datasets.exporters.base import (
    Counts,
    Dataset,
    Destination,
    Format,
    LabelledImage,
    Table,
    copy_image,
    write_text,
)
from datasets.exporters.destinations import Folder
from datasets.exporters.folder_names import folder_name
from datasets.exporters.tables import write_table
from datasets.geometry import pixel_box
from datasets.models import Origin
from datasets.subsets import Subset

# Keeps a folder with no crop in archives, buckets and repositories.
PLACEHOLDER = ".keep"

# A material's name, and then its fine label's if it has one.
Names = tuple[str, ...]
# By a region's material id, fine label id and fine label origin.
Classes = dict[tuple[int, int | None, str], Names]


def export(dataset: Dataset, destination: Destination) -> Counts:
    classes = _classes(dataset.subset)
    counts, splits, filled = Counter(images=0, regions=0), set(), set()
    with scratch_folder() as scratch:
        for item in dataset.labelled_images():
            counts.update(images=1, regions=len(item.regions))
            if item.regions:
                splits.add(item.image.split)
                filled |= _write_crops(item, classes, scratch, destination)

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


def _write_crops(
    item: LabelledImage, classes: Classes, scratch: Path, destination: Destination
) -> set[str]:
    """Returns the folders that it wrote into."""
    copy_image(item.image.sha256, Folder(scratch), "whole.jpg")
    # libvips keeps a large image on disk.
    picture, folders = pyvips.Image.new_from_file(str(scratch / "whole.jpg")), set()
    for region in item.regions:
        names = classes[region.material_id, region.fine_label_id, region.fine_origin]
        folders.add(folder := f"{item.image.split}/{_path(names)}")
        x0, y0, x1, y1 = pixel_box(region.box_xyxy, item.image.size_wh)
        crop = picture.crop(x0, y0, x1 - x0, y1 - y0)
        with destination.open(f"{folder}/{item.stem}_{region.pk}.jpg") as file:
            file.write(crop.jpegsave_buffer(Q=95, subsample_mode="off", keep="none"))
    return folders


def _legend(every: set[Names]) -> Table:
    """A class's number is its folder's place among those beside it, in sorted order."""
    rows, seen = [], Counter[Names]()
    for names in sorted(every, key=lambda names: [*map(folder_name, names)]):
        material, label, *_ = *names, ""
        rows.append((_path(names), seen[names[:-1]], material, label))
        seen[names[:-1]] += 1
    return Table("classes", ("folder", "number", "material", "fine_label"), rows)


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
