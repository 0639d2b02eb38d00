"""The columns, and their values. Those are the COCO export's, so that the two cannot differ."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pycocotools import mask as coco_mask

from common.chunks import chunks
from datasets import masks
from datasets.exporters import coco
from datasets.exporters.base import IMAGES_PER_CHUNK, exported_file_name
from datasets.exporters.folder_names import folder_name
from datasets.images.files import derivative_name, read_file
from datasets.images.pixels import FULL
from datasets.models import Image, Presence
from datasets.study.taxonomy import name_key
from datasets.subsets import Subset

Row = dict[str, Any]
# A column's type, as `datasets.Features.from_dict` reads it: a dict with a "_type", a list of one
# feature, or a dict of features.
Feature = Any

IMAGE = {"_type": "Image"}
TEXT, WHOLE, REAL, FLAG = (
    {"_type": "Value", "dtype": dtype} for dtype in ("string", "int64", "float64", "bool")
)
IMAGE_COLUMNS = {
    **{"source_name": TEXT, "split": TEXT, "width": WHOLE, "height": WHOLE, "sha256": TEXT},
    **dict.fromkeys(Image.METADATA_FIELDS, TEXT),
    **{"year_from": WHOLE, "year_to": WHOLE, "date_is_approximate": FLAG},
}
# The members of a COCO annotation that are kept as they are.
OBJECT_COLUMNS = {
    **{"id": WHOLE, "category_id": WHOLE, "bbox": [REAL], "area": REAL, "iscrowd": WHOLE},
    **{"extreme_points": [[REAL]], "origin": TEXT, "support": WHOLE, "review": TEXT},
    **{"model_version": TEXT, "score": REAL, "audit": TEXT},
    **{"outline_origin": TEXT, "outline_method": TEXT, "outline_review": TEXT},
    **{"outline_attention": TEXT, "outline_quality": REAL},
    **{"fine_label_origin": TEXT, "fine_label_model": TEXT, "fine_label_probability": REAL},
    "fine_label_picture_helped": FLAG,
}


@dataclass(frozen=True)
class Classes:
    """The whole study's, in its order, so that every split and selection is numbered alike."""

    names: list[str]
    # By category id.
    numbers: dict[int, int]
    # Each begins with its material's, as two materials may both have an "other".
    fine_names: list[str]
    # By category id and `name_key`.
    fine_numbers: dict[tuple[int, str], int]

    @classmethod
    def of(cls, subset: Subset) -> "Classes":
        categories = list(coco.categories(subset))
        fine = [(its, label["name"]) for its in categories for label in its["fine_labels"]]
        return cls(
            [category["name"] for category in categories],
            {category["id"]: number for number, category in enumerate(categories)},
            [f"{folder_name(its['name'])}/{folder_name(name)}" for its, name in fine],
            {(its["id"], name_key(name)): number for number, (its, name) in enumerate(fine)},
        )

    def fine_number(self, annotation: coco.Entry) -> int | None:
        name = annotation.get("fine_label")
        return self.fine_numbers[annotation["category_id"], name_key(name)] if name else None


def features(classes: Classes, *, with_images: bool) -> dict[str, Feature]:
    category = {"_type": "ClassLabel", "names": classes.names}
    objects = {
        "category": category,
        "fine_label": {"_type": "ClassLabel", "names": classes.fine_names},
        "segmentation": {"size": [WHOLE], "counts": TEXT},
        **OBJECT_COLUMNS,
    }
    presence = {"category": category, "state": TEXT, "origin": TEXT}
    presence |= {"probability": REAL, "picture_helped": FLAG}
    return {
        **({"image": IMAGE} if with_images else {}),
        "image_id": WHOLE,
        "objects": {name: [feature] for name, feature in objects.items()},
        **{state: [category] for state in Presence.State.values},
        "presence": {name: [feature] for name, feature in presence.items()},
        **IMAGE_COLUMNS,
        "extra": TEXT,
    }


def rows(subset: Subset, classes: Classes, *, with_images: bool) -> Iterator[Row]:
    stored = subset.images().values("id", "extra", *IMAGE_COLUMNS).iterator(IMAGES_PER_CHUNK)
    for chunk in chunks(stored, IMAGES_PER_CHUNK):
        ids, annotations = [image["id"] for image in chunk], defaultdict(list)
        known = coco.presence(subset, ids)
        # By image first, or SQLite walks the whole project's regions for each chunk.
        regions = subset.regions().filter(image__in=ids).order_by("image", "id")
        for annotation in map(json.loads, coco.annotations(regions)):
            annotations[annotation["image_id"]].append(annotation)
        for image in chunk:
            pk, size_wh = image["id"], (image["width"], image["height"])
            yield {
                **({"image": _picture(image)} if with_images else {}),
                "image_id": pk,
                "objects": _objects(annotations[pk], classes, size_wh),
                **_presence(known[pk], classes),
                **{name: None if image[name] == "" else image[name] for name in IMAGE_COLUMNS},
                "extra": json.dumps(image["extra"], ensure_ascii=False, sort_keys=True),
            }


def _picture(image: dict[str, Any]) -> Row:
    name = exported_file_name(image["id"], image["source_name"]).rpartition("/")[2]
    return {"bytes": read_file(derivative_name(image["sha256"], FULL)), "path": name}


def _objects(annotations: list[coco.Entry], classes: Classes, size_wh: tuple[int, int]) -> Row:
    return {
        "category": [classes.numbers[each["category_id"]] for each in annotations],
        "fine_label": [classes.fine_number(each) for each in annotations],
        "segmentation": [_as_rle(each.get("segmentation"), size_wh) for each in annotations],
        **{name: [each.get(name) for each in annotations] for name in OBJECT_COLUMNS},
    }


def _as_rle(outline: masks.Segmentation | None, size_wh: tuple[int, int]) -> Row | None:
    """A column has one type, and only RLE can hold every outline."""
    if not isinstance(outline, list):
        return outline
    if len(outline) > 1:
        return masks.rle_of(masks.runs_of(outline, size_wh), size_wh)
    # The usual outline has one part, which needs no pass through Python.
    (rle,) = coco_mask.frPyObjects(outline, size_wh[1], size_wh[0])
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def _presence(by_category: dict[int, coco.Known], classes: Classes) -> Row:
    known = sorted((classes.numbers[pk], label) for pk, label in by_category.items())
    by_state = {s: [n for n, label in known if label.state == s] for s in Presence.State.values}
    return {
        **by_state,
        "presence": {
            "category": [number for number, _ in known],
            "state": [label.state for _, label in known],
            "origin": [label.origin for _, label in known],
            "probability": [label.probability for _, label in known],
            "picture_helped": [label.is_pictured for _, label in known],
        },
    }
