"""The index: vectors for each image and region. `ml` makes them, and reading needs only NumPy."""

from collections.abc import Collection, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import Exists, Expression, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from numpy.typing import NDArray

from common.chunks import in_chunks
from datasets.models import Image, ImageVector, Project, Region, RegionVector
from datasets.models.labels import VECTORS_OWED

# Vectors are stored under these names, so whatever changes them needs a new one.
# The embedder of priors, whose vectors these functions read.
MODEL, WIDTH = "dinov2-small", 384
STORED_TYPE = np.dtype("<f2")
# The one whose vectors `datasets.search` reads, at a byte a number. An image has one for each part.
SEARCH_MODEL = "siglip2-base"

# The ids that have a vector, ascending, and a row for each.
Vectors = tuple[NDArray[np.intp], NDArray[np.float16]]
Subject = type[Image] | type[Region]

_TABLES: dict[Subject, tuple[Any, str]] = {
    Image: (ImageVector, "image"),
    Region: (RegionVector, "region"),
}


class Coverage(NamedTuple):
    embedded: int
    total: int


def image_vectors(image_ids: Collection[int]) -> Vectors:
    return _read(Image, image_ids)


def region_vectors(region_ids: Collection[int]) -> Vectors:
    return _read(Region, region_ids)


def store_image_vectors(vectors: Mapping[int, NDArray[Any]]) -> None:
    store(Image, vectors)


def store_region_vectors(vectors: Mapping[int, NDArray[Any]]) -> None:
    store(Region, vectors)


@transaction.atomic
def store(subject: Subject, vectors: Mapping[int, NDArray[Any] | None], model: str = MODEL) -> None:
    """They are then owed no longer. None is for a picture that could not be read."""
    table, field = _TABLES[subject]
    for ids in in_chunks(vectors):
        subjects = subject.objects.filter(pk__in=ids)
        # Not an upsert: `latest_embedding` goes by the new row's id.
        table.objects.filter(model=model, **{f"{field}__in": ids}).delete()
        table.objects.bulk_create(
            table(
                project_id=project_id,
                model=model,
                numbers=_pack(vector, model),
                **{f"{field}_id": pk},
            )
            for pk, project_id in subjects.values_list("id", "project")
            if (vector := vectors[pk]) is not None
        )
        subjects.update(**{owed_field(model): False})


def owed_field(model: str) -> str:
    return "search_owed" if model == SEARCH_MODEL else "vector_owed"


def owe_again(image: Image) -> None:
    Image.objects.filter(pk=image.pk).update(**VECTORS_OWED)
    image.regions.update(**VECTORS_OWED)


def forgive_failures(project: Project) -> None:
    """Whatever has no vector is owed one again."""
    for (subject, (table, field)), model in product(_TABLES.items(), (MODEL, SEARCH_MODEL)):
        has_one = Exists(table.objects.filter(model=model, **{field: OuterRef("pk")}))
        lacking = subject.objects.filter(~has_one, project=project, **{owed_field(model): False})
        lacking.update(**{owed_field(model): True})


def search_rows(project: Project, subject: Subject, *, after: int) -> QuerySet[Any, Any]:
    """(row id, subject id, numbers), in the order in which they were stored."""
    table, field = _TABLES[subject]
    rows: QuerySet[Any] = table.objects.filter(project=project, model=SEARCH_MODEL, pk__gt=after)
    return rows.order_by("id").values_list("id", field, "numbers")


def latest_embedding(project: Project | OuterRef, *subjects: Subject) -> Expression:
    """A number that changes when the project gains a vector, and is 0 while it has none.

    It costs one step into an index for each of `subjects`: by default, images and regions.
    """
    latest: Expression = Value(0)
    for subject in subjects or _TABLES:
        rows = _TABLES[subject][0].objects.filter(project=project, model=MODEL)
        latest += Coalesce(Subquery(rows.order_by("-id").values("id")[:1]), 0)
    return latest


def coverage(project: Project) -> Coverage:
    """Of its images."""
    return Coverage(_current(Image).filter(project=project).count(), project.images.count())


def _current(subject: Subject) -> QuerySet[Any]:
    table, field = _TABLES[subject]
    rows: QuerySet[Any] = table.objects.filter(model=MODEL, **{f"{field}__vector_owed": False})
    return rows


def _read(subject: Subject, wanted: Collection[int]) -> Vectors:
    field, count = _TABLES[subject][1], 0
    # Filled in place. Rows that are never written take no memory.
    found, matrix = np.empty(len(wanted), np.intp), np.empty((len(wanted), WIDTH), np.float16)
    for ids in in_chunks(wanted):
        rows = _current(subject).filter(**{f"{field}__in": ids})
        for pk, numbers in sorted(rows.values_list(field, "numbers")):
            found[count], matrix[count] = pk, np.frombuffer(numbers, STORED_TYPE)
            count += 1
    return found[:count], matrix[:count]


def _pack(vector: NDArray[Any], model: str) -> bytes:
    if model != SEARCH_MODEL:
        return np.asarray(vector, STORED_TYPE).reshape(WIDTH).tobytes()
    # Only its direction matters, so the scale need not be kept.
    levels: NDArray[Any] = np.rint(127 * (vector / np.abs(vector).max(axis=-1, keepdims=True)))
    return levels.astype(np.int8).tobytes()
