"""Makes the vectors that images and regions are owed."""

import logging
import math
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from numpy.typing import NDArray

from common.errors import Refusal, first_line
from common.outages import is_outage
from common.progress import Progress, no_progress
from datasets import changes
from datasets.geometry import Box
from datasets.images import embeddings
from datasets.images.embeddings import MODEL, SEARCH_MODEL
from datasets.images.files import derivative_name, local_copy
from datasets.images.parts import PARTS
from datasets.images.pixels import FULL, make_full
from datasets.models import Image, Project, Region
from datasets.models.labels import SEARCH_OWED
from datasets.search import copies
from ml.data.pictures import FilePicture
from ml.training import memory
from ml.vision.base import WeightsUnavailable
from ml.vision.crops import Crop, parts_of
from ml.vision.embedders.base import Embedder

logger = logging.getLogger(__name__)

# In squares that a network sees.
BATCH_SIZE = 32

Owed = QuerySet[Image] | QuerySet[Region]


@dataclass
class IndexCounts:
    images: int = 0
    regions: int = 0
    failed: int = 0


class Window(NamedTuple):
    """An image or a region, by its id, and the pixels that its vector is of."""

    pk: int
    sha256: str
    source_name: str
    box_xyxy: Box


def images_owed(project: Project, model: str = MODEL) -> QuerySet[Image]:
    return Image.objects.filter(
        project=project, removal=None, **{embeddings.owed_field(model): True}
    )


def regions_owed(project: Project, model: str = MODEL) -> QuerySet[Region]:
    is_owed = SEARCH_OWED if model == SEARCH_MODEL else Q(vector_owed=True)
    return Region.objects.filter(is_owed, project=project).standing()


def index_project(
    project: Project, model: str = MODEL, progress: Progress = no_progress
) -> IndexCounts:
    queues: list[Owed] = [images_owed(project, model), regions_owed(project, model)]
    return embed_owed(project, queues, progress, model=model)


def embed_if_possible(project: Project, progress: Progress, image_ids: Collection[int]) -> None:
    """For work that can do without."""
    with suppress(WeightsUnavailable):
        embed_owed(project, [images_owed(project).filter(pk__in=image_ids)], progress)


@memory.given_back()
def embed_owed(
    project: Project,
    queues: Sequence[Owed],
    progress: Progress,
    most_seconds: float = math.inf,
    *,
    model: str = MODEL,
) -> IndexCounts:
    """One queue after another. Each batch is stored as it is made."""
    counts, done = IndexCounts(), 0
    if not (total := sum(owed.count() for owed in queues)):
        return counts
    embedder = _load_embedder(model)
    deadline = time.monotonic() + most_seconds
    progress(0, total)
    for owed, batch in _batches(queues, model):
        vectors = _embed_batch(project, owed, batch, embedder, model)
        made = sum(vector is not None for vector in vectors.values())
        if owed.model is Image:
            counts.images += made
        else:
            counts.regions += made
        counts.failed += len(vectors) - made
        done += len(batch)
        progress(done, max(done, total))
        if time.monotonic() > deadline:
            break
    return counts


@memory.given_back()
def embed_files(paths: Sequence[Path], progress: Progress = no_progress) -> NDArray[np.float16]:
    """A row for each file, as if it had been imported."""
    embedder = _load_embedder(MODEL)
    vectors = np.empty((len(paths), embedder.width), np.float16)
    for start in range(0, len(paths), BATCH_SIZE):
        batch = [_read_file(path, embedder) for path in paths[start : start + BATCH_SIZE]]
        vectors[start : start + len(batch)] = embedder.embed(batch)
        progress(start + len(batch), len(paths))
    return vectors


def _load_embedder(model: str) -> Embedder:
    if model == SEARCH_MODEL:
        from ml.vision.embedders.siglip import SiglipEmbedder

        return SiglipEmbedder()
    from ml.vision.embedders.dinov2 import Dinov2Embedder

    return Dinov2Embedder()


def _has_parts(owed: Owed, model: str) -> bool:
    return model == SEARCH_MODEL and owed.model is Image


def _batches(queues: Sequence[Owed], model: str) -> Iterator[tuple[Owed, list[Window]]]:
    for owed in queues:
        last_id, size = 0, -(-BATCH_SIZE // len(PARTS)) if _has_parts(owed, model) else BATCH_SIZE
        while batch := _windows(owed.filter(pk__gt=last_id), size):
            yield owed, batch
            last_id = batch[-1].pk


def _windows(owed: QuerySet[Any], size: int = BATCH_SIZE) -> list[Window]:
    """Of the first batch."""
    first = owed.order_by("id")[:size]
    if owed.model is Image:
        return [
            Window(one.pk, one.sha256, one.source_name, (0, 0, one.width, one.height))
            for one in first
        ]
    return [
        Window(one.pk, one.image.sha256, one.image.source_name, one.box_xyxy)
        for one in first.prefetch_related("image")
    ]


def _embed_batch(
    project: Project, owed: Owed, batch: list[Window], embedder: Embedder, model: str
) -> dict[int, NDArray[np.float16] | None]:
    """Returns what it stored, with None for what could not be read."""
    repairs = project.pictures_remade
    pixels = _read_windows(batch, parts_of if _has_parts(owed, model) else embedder.read)
    made = dict(zip(pixels, embedder.embed([*pixels.values()]), strict=True)) if pixels else {}
    if made and _has_parts(owed, model):
        copies.pair_copies(project, made)
    with transaction.atomic():
        changes.lock_project(project)
        if project.pictures_remade == repairs:
            # Only what has not been moved, removed or embedded meanwhile.
            unchanged = set(batch) & set(_windows(owed.filter(pk__in=[one.pk for one in batch])))
            vectors = {window.pk: made.get(window.pk) for window in unchanged}
            embeddings.store(owed.model, vectors, model)
            return vectors
    return _embed_batch(project, owed, batch, embedder, model)


def _read_windows(
    batch: list[Window], read: Callable[[Crop], NDArray[np.uint8]]
) -> dict[int, NDArray[np.uint8]]:
    by_picture = defaultdict(list)
    pixels: dict[int, NDArray[np.uint8]] = {}
    for window in batch:
        by_picture[window.sha256].append(window)
    for sha256, windows in by_picture.items():
        try:
            with local_copy(derivative_name(sha256, FULL)) as path:
                picture = FilePicture(path, sha256)
                pixels |= {one.pk: read((picture, one.box_xyxy)) for one in windows}
        except Exception as error:
            if is_outage(error):
                raise
            # One picture that cannot be read must not hold up all the others.
            logger.warning("Could not read %s: %s", windows[0].source_name, first_line(error))
    return pixels


def _read_file(path: Path, embedder: Embedder) -> NDArray[np.uint8]:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            size_wh, _ = make_full(path, Path(scratch))
        except (Refusal, OSError) as error:
            if is_outage(error):
                raise
            cause = f"{error.strerror}." if isinstance(error, OSError) else error
            raise Refusal(f"{path} could not be read. {cause}") from error
        return embedder.read((FilePicture(Path(scratch, FULL), str(path)), (0, 0, *size_wh)))
