"""COCO, streamed: annotations.json and the upright images."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, starmap
from typing import IO, Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from common.chunks import chunks
from common.raw_rows import column_blocks, row_blocks
from datasets.exporters.base import (
    CHUNK_SIZE,
    Counts,
    Dataset,
    Destination,
    Format,
    copy_image,
    exported_file_name,
    reporting,
)
from datasets.models import Image, Origin, Presence, Region, Review
from datasets.models.labels import (
    ATTENTION_FIELDS,
    PRESENCE_PROBABILITY,
    VOUCHED_FOR,
    attention_of,
    by_votes,
)
from datasets.study.files import study_document
from datasets.study.taxonomy import name_key
from datasets.subsets import Subset

# ASCII only: pycocotools opens the file in the platform's encoding.
to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode

NAME_AND_URL = re.compile(r"(?:(.*\S)\s+)?\(?(https?://[^\s()]+)\)?")
AUDIT_VERDICTS = (Region.Audit.VERIFIED, Region.Audit.FAILED, Region.Audit.CHECKED)
# Many regions have the same values in all of these.
SHARED_FIELDS = (
    *("is_crowd", "material__category_id", "origin", "support", "review", "maker"),
    *("audit", "audit_votes", "fine_label__name", "fine_origin", "fine_maker", "fine_votes"),
    *ATTENTION_FIELDS,
    *("fine_probability", "fine_is_pictured"),
)
PRESENCE_KEYS = {
    Presence.State.PRESENT: "pos_category_ids",
    Presence.State.DOUBTFUL: "doubtful_category_ids",
    Presence.State.ABSENT: "neg_category_ids",
}

Entry = dict[str, Any]


class Known(NamedTuple):
    state: str
    origin: str | None = None
    probability: float | None = None
    is_pictured: bool | None = None


def export(dataset: Dataset, destination: Destination) -> Counts:
    subset = dataset.subset
    lines = reporting(annotations(subset.regions()), subset.regions().count(), dataset.progress)
    with destination.open("annotations.json") as file:
        counts = write_document(file, dataset, categories(subset), images(subset), lines)
    copy_images(dataset, destination)
    return counts | {"annotations": counts["regions"]}


def write_document(
    file: IO[bytes],
    dataset: Dataset,
    category_entries: Iterable[Entry],
    image_entries: Iterable[Entry],
    annotation_lines: Iterable[str],
) -> Counts:
    info: Entry = {
        "description": dataset.subset.project.name,
        "date_created": timezone.now().isoformat(timespec="seconds"),
        "study": study_document(dataset.written_study),
    }
    if rates := dataset.error_rates:
        info["error_rates"] = [dict(zip(rates.columns, row, strict=True)) for row in rates.rows]
    file.write(f'{{"info":{to_json(info)}'.encode())
    _write_list(file, "licenses", starmap(_licence, _licence_ids(dataset.subset).items()))
    counts = {
        "categories": _write_list(file, "categories", map(to_json, category_entries)),
        "images": _write_list(file, "images", map(to_json, image_entries)),
        "regions": _write_list(file, "annotations", annotation_lines),
    }
    file.write(b"}\n")
    return counts


def _write_list(file: IO[bytes], key: str, entries: Iterable[str]) -> int:
    file.write(f',\n"{key}":['.encode())
    count = 0
    for chunk in chunks(entries, 500):
        file.write((("," if count else "") + "\n" + ",\n".join(chunk)).encode())
        count += len(chunk)
    file.write(b"]")
    return count


def _licence_ids(subset: Subset) -> dict[str, int]:
    stated = subset.images().exclude(licence="").order_by()
    texts = sorted(stated.values_list("licence", flat=True).distinct())
    return {text: number for number, text in enumerate(texts, start=1)}


def _licence(text: str, number: int) -> str:
    """An image's licence is one text, which may end in an address."""
    parts = NAME_AND_URL.fullmatch(text)
    name, url = parts.groups() if parts else (text, "")
    return to_json({"id": number, "name": name or url, "url": url})


def categories(subset: Subset) -> Iterator[Entry]:
    for material in subset.materials().prefetch_related("fine_labels"):
        # A label that was removed from the study is listed for as long as regions carry it.
        labels = {
            name_key(label.name): {"name": label.name, "description": label.description}
            for label in material.fine_labels.all()
            if not label.retired or label.regions.exists()
        }
        yield (
            {
                "id": material.category_id,
                "name": material.name,
                "supercategory": material.supercategory or "material",
                "description": material.description,
                "fine_labels": list(labels.values()),
            }
        )


def images(subset: Subset) -> Iterator[Entry]:
    fields = ("id", "source_name", "width", "height", "split", *Image.METADATA_FIELDS, "extra")
    licence_ids = _licence_ids(subset)
    for chunk in chunks(subset.images().values(*fields).iterator(CHUNK_SIZE), 500):
        known = presence(subset, [row["id"] for row in chunk])
        for row in chunk:
            entry = {key: value for key, value in row.items() if value not in ("", None, {})}
            if "extra" in entry:
                entry["extra"] = _in_order(entry["extra"])
            if "licence" in entry:
                entry["license"] = licence_ids[entry["licence"]]
            entry["file_name"] = exported_file_name(row["id"], row["source_name"])
            labels = sorted(known[row["id"]].items())
            for state, key in PRESENCE_KEYS.items():
                entry[key] = [pk for pk, label in labels if label.state == state]
            if chances := {pk: label.probability for pk, label in labels if label.probability}:
                entry["presence_probabilities"] = chances
            if pictured := [pk for pk, label in labels if label.is_pictured]:
                entry["picture_helped_category_ids"] = pictured
            yield entry


def presence(subset: Subset, image_ids: list[int]) -> dict[int, dict[int, Known]]:
    """By image and category."""
    known: dict[int, dict[int, Known]] = defaultdict(dict)
    pair = ("image_id", "material__category_id")
    rows = subset.presences_in(image_ids).values_list(
        *pair, "state", "origin", PRESENCE_PROBABILITY, by_votes("is_pictured", "origin")
    )
    for columns in column_blocks(rows):
        for image_id, category_id, label in zip(
            *columns[:2], map(Known, *columns[2:]), strict=True
        ):
            known[image_id][category_id] = label
    # A person's box says "yes", so its material must never be exported as a negative.
    boxed = Region.objects.filter(VOUCHED_FOR, image__in=list(known)).exportable()
    for image_id, category_id in boxed.values_list(*pair).distinct():
        if (label := known[image_id].get(category_id)) and label.state == Presence.State.ABSENT:
            known[image_id][category_id] = Known(Presence.State.DOUBTFUL)
    return known


def annotations(
    regions: QuerySet[Region], *, no_outline: str = "", crowd: str = ""
) -> Iterator[str]:
    """Written by hand, since this loop is the export's cost. Stored JSON passes through as text.

    `no_outline` and `crowd` are further members for such regions, each with a comma before it.
    """
    own = ("id", "image_id", "x0", "y0", "x1", "y1", "score", "outline__area", "outline__quality")
    stored = regions.values_list(*own, "extreme_points", "outline__segmentation", *SHARED_FIELDS)
    for row in chain.from_iterable(row_blocks(stored)):
        pk, image_id, x0, y0, x1, y1, score, area, quality, points, outline, is_crowd = row[:12]
        width, height = _rounded(x1 - x0), _rounded(y1 - y0)
        yield (
            f'{{"id":{pk},"image_id":{image_id},"bbox":[{x0},{y0},{width},{height}],'
            f'"area":{area or _rounded(width * height)},{_shared_members(row[11:])}'
            + ("" if score is None else f',"score":{score}')
            + ("" if quality is None else f',"outline_quality":{quality}')
            + (f',"extreme_points":{points}' if points else "")
            + (crowd if is_crowd else "")
            + (f',"segmentation":{outline}}}' if outline else no_outline + "}")
        )


def _rounded(number: float) -> float:
    """To six places, in a fifth of the time that `round(number, 6)` takes."""
    return round(number * 1e6) / 1e6 if number < 1e9 else round(number, 6)


@lru_cache(maxsize=10_000)
def _shared_members(values: tuple[Any, ...]) -> str:
    row = dict(zip(SHARED_FIELDS, values, strict=True))
    is_voted = row["fine_origin"] == Origin.WORKER and bool(row["fine_label__name"])
    entry = {
        "category_id": row["material__category_id"],
        "iscrowd": int(row["is_crowd"]),
        "origin": row["origin"],
        "support": row["support"],
        "review": row["review"] if row["review"] != Review.UNREVIEWED else None,
        "model_version": row["maker"],
        "audit": row["audit"] if row["audit"] in AUDIT_VERDICTS else None,
        "audit_votes": _in_order(json.loads(row["audit_votes"])) or None,
        "fine_label": row["fine_label__name"],
        "fine_label_origin": row["fine_origin"] if row["fine_label__name"] else None,
        "fine_label_model": row["fine_maker"] if row["fine_origin"] == Origin.MODEL else None,
        "fine_label_votes": _in_order(json.loads(row["fine_votes"])) or None,
        "fine_label_probability": row["fine_probability"] if is_voted else None,
        "fine_label_picture_helped": bool(is_voted and row["fine_is_pictured"]) or None,
        "outline_origin": row["outline__origin"],
        "outline_method": row["outline__maker"],
        "outline_review": Review.ACCEPTED if row["outline__review"] == Review.ACCEPTED else None,
        "outline_attention": attention_of(*(row[field] for field in ATTENTION_FIELDS)),
    }
    return to_json({key: value for key, value in entry.items() if value is not None})[1:-1]


def _in_order(stored: dict[str, Any]) -> dict[str, Any]:
    """Each database has its own order of keys."""
    return dict(sorted(stored.items()))


def copy_images(dataset: Dataset, destination: Destination) -> None:
    if not dataset.with_image_files:
        return
    rows = dataset.subset.images().values_list("id", "source_name", "sha256")
    total = rows.count()
    for done, (image_id, source_name, sha256) in enumerate(rows.iterator(CHUNK_SIZE), start=1):
        copy_image(sha256, destination, exported_file_name(image_id, source_name))
        dataset.progress(done, total)


FORMAT = Format(
    "coco",
    "COCO",
    "Boxes, outlines, extreme points, fine labels, and the labels known to be absent.",
    export,
)
