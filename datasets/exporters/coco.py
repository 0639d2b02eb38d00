"""COCO, streamed: annotations.json and the upright images."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils import timezone

from datasets.exporters.base import (
    CHUNK_SIZE,
    Counts,
    Dataset,
    Destination,
    Format,
    copy_image,
    exported_file_name,
)
from datasets.models import Image, Origin, Presence, Region, Review
from datasets.models.labels import VOUCHED_FOR
from datasets.study.files import study_document
from datasets.study.taxonomy import name_key

# ASCII only: pycocotools opens the file in the platform's encoding.
to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode

AUDIT_VERDICTS = (Region.Audit.VERIFIED, Region.Audit.FAILED)
PRESENCE_KEYS = {
    Presence.State.PRESENT: "pos_category_ids",
    Presence.State.DOUBTFUL: "doubtful_category_ids",
    Presence.State.ABSENT: "neg_category_ids",
}


def export(dataset: Dataset, destination: Destination) -> Counts:
    info = {
        "description": dataset.subset.project.name,
        "date_created": timezone.now().isoformat(timespec="seconds"),
        "study": study_document(dataset.study),
    }
    counts = {}
    with destination.open("annotations.json") as file:
        file.write(f'{{"info":{to_json(info)},"licenses":[]'.encode())
        counts["categories"] = _write_list(file, "categories", _categories(dataset))
        counts["images"] = _write_list(file, "images", _images(dataset))
        counts["regions"] = _write_list(file, "annotations", _annotations(dataset))
        file.write(b"}\n")
    counts["annotations"] = counts["regions"]
    if dataset.with_image_files:
        _copy_images(dataset, destination, counts["images"])
    return counts


def _write_list(file: IO[bytes], key: str, entries: Iterable[str]) -> int:
    file.write(f',\n"{key}":['.encode())
    count, remaining = 0, iter(entries)
    while chunk := list(islice(remaining, 500)):
        file.write((("," if count else "") + "\n" + ",\n".join(chunk)).encode())
        count += len(chunk)
    file.write(b"]")
    return count


def _categories(dataset: Dataset) -> Iterator[str]:
    for material in dataset.subset.materials().prefetch_related("fine_labels"):
        # A label that was removed from the study is listed for as long as regions carry it.
        labels = {
            name_key(label.name): {"name": label.name, "description": label.description}
            for label in material.fine_labels.all()
            if not label.retired or label.regions.exists()
        }
        yield to_json(
            {
                "id": material.category_id,
                "name": material.name,
                "supercategory": "material",
                "description": material.description,
                "fine_labels": list(labels.values()),
            }
        )


def _images(dataset: Dataset) -> Iterator[str]:
    fields = ("id", "source_name", "width", "height", "split", *Image.METADATA_FIELDS, "extra")
    rows = dataset.subset.images().values(*fields).iterator(CHUNK_SIZE)
    while chunk := list(islice(rows, 500)):
        states = _presence_states([row["id"] for row in chunk])
        for row in chunk:
            entry = {key: value for key, value in row.items() if value not in ("", None, {})}
            entry["file_name"] = exported_file_name(row["id"], row["source_name"])
            for state, key in PRESENCE_KEYS.items():
                entry[key] = sorted(id_ for id_, its in states[row["id"]].items() if its == state)
            yield to_json(entry)


def _presence_states(image_ids: list[int]) -> dict[int, dict[int, str]]:
    states: dict[int, dict[int, str]] = defaultdict(dict)
    pair = ("image_id", "material__category_id")
    presences = Presence.objects.filter(image__in=image_ids, material__retired=False)
    for image_id, category_id, state in presences.values_list(*pair, "state"):
        states[image_id][category_id] = state
    # A person's box says "yes", so its material must never be exported as a negative.
    boxed = Region.objects.filter(VOUCHED_FOR, image__in=image_ids).exportable()
    for image_id, category_id in boxed.values_list(*pair).distinct():
        if states[image_id].get(category_id) == Presence.State.ABSENT:
            states[image_id][category_id] = Presence.State.DOUBTFUL
    return states


def _annotations(dataset: Dataset) -> Iterator[str]:
    regions, total = dataset.subset.regions(), dataset.subset.regions().count()
    # Outlines go from the database to the file as text, unparsed.
    rows = regions.annotate(outline_json=Cast("outline__segmentation", TextField())).values(
        *("id", "image_id", "material__category_id", "x0", "y0", "x1", "y1", "is_crowd"),
        *("origin", "review", "score", "extreme_points", "fine_label__name", "fine_origin"),
        *("support", "fine_votes", "model_version", "audit_votes", "audit"),
        *("outline_json", "outline__area", "outline__origin", "outline__method"),
        *("outline__review", "fine_version"),
    )
    for done, row in enumerate(rows.iterator(CHUNK_SIZE // 4), start=1):
        text = to_json(_annotation(dict(row)))
        yield f'{text[:-1]},"segmentation":{row["outline_json"]}}}' if row["outline_json"] else text
        if done % CHUNK_SIZE == 0 or done == total:
            dataset.progress(done, total)


def _annotation(row: dict[str, Any]) -> dict[str, Any]:
    width, height = round(row["x1"] - row["x0"], 6), round(row["y1"] - row["y0"], 6)
    entry = {
        "id": row["id"],
        "image_id": row["image_id"],
        "category_id": row["material__category_id"],
        "bbox": [row["x0"], row["y0"], width, height],
        "area": row["outline__area"] or round(width * height, 6),
        "iscrowd": int(row["is_crowd"]),
        "origin": row["origin"],
        "support": row["support"],
        "review": row["review"] if row["review"] != Review.UNREVIEWED else None,
        "score": row["score"],
        "model_version": row["model_version"] or None,
        "audit": row["audit"] if row["audit"] in AUDIT_VERDICTS else None,
        "audit_votes": row["audit_votes"] or None,
        "extreme_points": row["extreme_points"],
        "fine_label": row["fine_label__name"],
        "fine_label_origin": row["fine_origin"] if row["fine_label__name"] else None,
        "fine_label_model": (row["fine_origin"] == Origin.MODEL and row["fine_version"]) or None,
        "fine_label_votes": row["fine_votes"] or None,
        "outline_origin": row["outline__origin"],
        "outline_method": row["outline__method"] or None,
        "outline_review": Review.ACCEPTED if row["outline__review"] == Review.ACCEPTED else None,
    }
    return {key: value for key, value in entry.items() if value is not None}


def _copy_images(dataset: Dataset, destination: Destination, total: int) -> None:
    rows = dataset.subset.images().values_list("id", "source_name", "sha256").iterator(CHUNK_SIZE)
    for done, (image_id, source_name, sha256) in enumerate(rows, start=1):
        copy_image(sha256, destination, exported_file_name(image_id, source_name))
        dataset.progress(done, total)


FORMAT = Format(
    "coco",
    "COCO",
    "Boxes, outlines, extreme points, fine labels, and the materials known to be absent.",
    export,
)
