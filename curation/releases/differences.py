"""What changed between two releases, from a sorted file of fingerprints that each one keeps."""

import gzip
import hashlib
import heapq
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, groupby
from typing import IO, Any, NamedTuple

from django.core.files.storage import default_storage
from django.db.models import QuerySet
from pydantic_core import from_json, to_json

from common.chunks import chunks
from common.raw_rows import column_blocks, row_blocks
from curation.models import Release
from datasets.exporters.base import CHUNK_SIZE, Destination, Table
from datasets.exporters.tables import write_table
from datasets.models import Image
from datasets.subsets import Subset

FINGERPRINTS = "fingerprints.jsonl.gz"
COLUMNS = ("kind", "id", "change", "what")
SEGMENTATION = "outline__segmentation"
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
            "outline": (SEGMENTATION,),
            "fine label": ("fine_label__name",),
            "review": ("review", "audit", "outline__review"),
        },
    ),
}

_to_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode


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
        if not previous:
            for kind, count in Counter(it.kind for it in new).items():
                counts[kind]["added"] = count
            return
        for row in _differences(_stored(previous), new):
            counts[row[0]][row[2]] += 1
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
        rows = sources[kind].order_by(*id_columns)
        ids = chain.from_iterable(row_blocks(rows.values_list(*id_columns)))
        hashes = zip(*(_hashes(rows, columns) for columns in aspects.values()), strict=True)
        for its_id, its in zip(ids, hashes, strict=True):
            yield Fingerprint(kind, list(its_id), dict(zip(aspects, its, strict=True)))


def _hashes(rows: QuerySet[Any], columns: tuple[str, ...]) -> Iterator[str]:
    """Of each row's values as a JSON list. That is fixed, since releases are compared by it."""
    if columns == (SEGMENTATION,):
        texts = chain.from_iterable(row_blocks(rows.values_list(SEGMENTATION)))
        return (_hash(f"[{_as_dumped(text)}]") for (text,) in texts)
    blocks = column_blocks(rows.values_list(*columns))
    return (_hash(_to_json(row)) for block in blocks for row in zip(*block, strict=True))


def _as_dumped(stored: str | None) -> str:
    """Either database keeps a list of ordinary numbers just as Python writes it."""
    if stored and "{" not in stored and "0.0000" not in stored:
        return stored
    return _to_json(json.loads(stored or "null"))


@lru_cache(1024)
def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def _kept(fingerprints: Iterable[Fingerprint], lines: IO[str]) -> Iterator[Fingerprint]:
    for some in chunks(fingerprints, CHUNK_SIZE):
        lines.write(b"\n".join([*map(to_json, some), b""]).decode())
        yield from some


def _stored(release: Release) -> Iterator[Fingerprint]:
    name = f"{release.folder}/{FINGERPRINTS}"
    with default_storage.open(name) as file, gzip.open(file, "rt") as lines:
        yield from (Fingerprint(*from_json(line)) for line in lines)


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
