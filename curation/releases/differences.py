"""What changed between two releases, from a sorted file of fingerprints that each one keeps."""

import gzip
import hashlib
import heapq
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import IO, Any, NamedTuple

from django.core.files.storage import default_storage

from curation.models import Release
from datasets.exporters.base import CHUNK_SIZE, Destination, Table
from datasets.exporters.tables import write_table
from datasets.models import Image
from datasets.subsets import Subset

FINGERPRINTS = "fingerprints.jsonl.gz"
COLUMNS = ("kind", "id", "change", "what")
# For each kind: the columns of its id, and the columns behind each of its aspects.
ASPECTS: dict[str, tuple[tuple[str, ...], dict[str, tuple[str, ...]]]] = {
    "images": (("id",), {"metadata": (*Image.METADATA_FIELDS, "extra"), "split": ("split",)}),
    "materials": (
        ("category_id",),
        {aspect: (aspect,) for aspect in ("name", "description", "supercategory")},
    ),
    "presence": (("image_id", "material__category_id"), {"state": ("state",)}),
    "regions": (
        ("id",),
        {
            "box": ("x0", "y0", "x1", "y1", "extreme_points"),
            "outline": ("outline__segmentation",),
            "fine label": ("fine_label__name",),
            "review": ("review", "audit", "outline__review"),
        },
    ),
}


class Fingerprint(NamedTuple):
    kind: str
    id: list[int]
    # A short hash of each aspect.
    aspects: dict[str, str]


def compare(
    subset: Subset, previous: Release | None, folder: Destination
) -> dict[str, dict[str, int]]:
    """Writes the fingerprints and changes.csv. Returns each kind's count of each change."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)

    def rows(new: Iterable[Fingerprint]) -> Iterator[tuple[str, ...]]:
        for row in _differences(_stored(previous), new):
            counts[row[0]][row[2]] += 1
            if previous:
                yield row

    with folder.open(FINGERPRINTS) as file, gzip.open(file, "wt", compresslevel=1) as lines:
        write_table(Table("changes", COLUMNS, rows(_kept(_fingerprints(subset), lines))), folder)
    return {kind: dict(its) for kind, its in counts.items()}


def _fingerprints(subset: Subset) -> Iterator[Fingerprint]:
    """In order of kind and id."""
    sources: dict[str, Any] = {
        "images": subset.images(),
        "materials": subset.materials(),
        "presence": subset.presences(),
        "regions": subset.regions(),
    }
    for kind, (id_columns, aspects) in sorted(ASPECTS.items()):
        columns = [column for its in aspects.values() for column in its]
        rows = sources[kind].order_by(*id_columns).values(*id_columns, *columns)
        for row in rows.iterator(CHUNK_SIZE // 4):
            hashes = {name: _hash([row[c] for c in its]) for name, its in aspects.items()}
            yield Fingerprint(kind, [row[column] for column in id_columns], hashes)


def _hash(values: list[Any]) -> str:
    return hashlib.blake2b(json.dumps(values, sort_keys=True).encode(), digest_size=8).hexdigest()


def _kept(fingerprints: Iterable[Fingerprint], lines: IO[str]) -> Iterator[Fingerprint]:
    for fingerprint in fingerprints:
        print(json.dumps(fingerprint), file=lines)
        yield fingerprint


def _stored(release: Release | None) -> Iterator[Fingerprint]:
    if release:
        name = f"{release.folder}/{FINGERPRINTS}"
        with default_storage.open(name) as file, gzip.open(file, "rt") as lines:
            yield from (Fingerprint(*json.loads(line)) for line in lines)


def _differences(
    old: Iterable[Fingerprint], new: Iterable[Fingerprint]
) -> Iterator[tuple[str, ...]]:
    def key(entry: tuple[str, Fingerprint]) -> tuple[str, list[int]]:
        return entry[1].kind, entry[1].id

    both = heapq.merge((("removed", f) for f in old), (("added", f) for f in new), key=key)
    for (kind, id_), group in groupby(both, key):
        (change, first), *others = group
        # Of the aspects that the earlier release recorded.
        altered = [
            n for _, f in others for n, value in first.aspects.items() if f.aspects[n] != value
        ]
        if altered or not others:
            yield kind, ":".join(map(str, id_)), "changed" if others else change, ", ".join(altered)
