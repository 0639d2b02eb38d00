"""Ranks a selection by a query, on as much of it as the index holds."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
from django.core.cache import cache
from django.db.models import Q, QuerySet, prefetch_related_objects

from common.errors import Refusal
from curation.common.remembering import counted, remembered
from curation.filters.queries import Query
from datasets.geometry import Box
from datasets.images.parts import part_of
from datasets.models import Image, Project, Region
from datasets.models.labels import SEARCH_OWED
from datasets.search import mistakes, scoring
from datasets.search.matrices import Floats, matrix_of
from datasets.search.ranks import Place, best_rows
from datasets.subsets import Subset
from ml.inference.queries import QueryEmbedder

# So that paging, filtering and marking need no model.
EMBEDDING_KEPT_SECONDS = 3600


@dataclass(frozen=True)
class Hit:
    found: Any
    score: float
    # Of an image: the part that matches, unless the whole does best.
    part: int = 0

    @property
    def place(self) -> Place:
        return Place(self.score, self.found.pk)

    @property
    def box_xyxy(self) -> Box:
        if isinstance(self.found, Region):
            return self.found.box_xyxy
        return part_of((0, 0, self.found.width, self.found.height), self.part)

    def document(self) -> dict[str, Any]:
        is_region = isinstance(self.found, Region)
        image = self.found.image if is_region else self.found
        return {
            "image": image.pk,
            "region": self.found.pk if is_region else None,
            "source_name": image.source_name,
            "score": round(self.score, 5),
            "box_xyxy": [round(edge, 2) for edge in self.box_xyxy],
        }


@dataclass(frozen=True)
class Ranking:
    hits: list[Hit]
    # How many of the selection the index has yet to see.
    missing: int

    def document(self) -> dict[str, Any]:
        regions = [hit.found for hit in self.hits if isinstance(hit.found, Region)]
        prefetch_related_objects(regions, "image")
        return {"results": [hit.document() for hit in self.hits], "missing": self.missing}


def rank(
    rows: QuerySet[Any],
    query: Query,
    *,
    visible: Subset,
    embedder: QueryEmbedder,
    count: int,
    after: Place | None = None,
) -> Ranking:
    """`rows` are images or regions. An example must be among what is `visible` to whoever asks."""
    project = visible.project
    if project.is_large:
        # A process takes seconds to read its index at first, and a page then says so.
        remembered(project, ("index", rows.model), lambda: len(matrix_of(project, rows.model)))
    if not len(matrix := matrix_of(project, rows.model)):
        return Ranking([], _missing(project, rows))
    vector = scoring.blend(matrix, _vectors(query, visible, embedder))
    marks = (_among(visible, rows.model, ids) for ids in (query.right, query.wrong))
    scores = scoring.score(matrix, scoring.sharpen(matrix, vector, *marks))
    example = query.like_region if rows.model is Region else not query.box and query.like
    others = rows.exclude(pk__in=[*query.wrong, example or 0])
    best = best_rows(matrix.ids, scores.values, others, count, after)
    hits = _hits(rows, matrix.ids[best], scores.values[best], scores.best_parts[best])
    return Ranking(hits, _missing(project, rows))


def likely_mistakes(
    project: Project, regions: QuerySet[Region], *, count: int, after: Place | None = None
) -> Ranking:
    ids, scores = remembered(project, "mistakes", lambda: mistakes.disagreements(project))
    best = best_rows(ids, scores, regions, count, after)
    hits = _hits(regions, ids[best], scores[best], np.zeros_like(best))
    return Ranking(hits, _missing(project, regions))


def _hits(rows: QuerySet[Any], ids: Any, scores: Floats, parts: Any) -> list[Hit]:
    found = rows.model.objects.in_bulk(ids.tolist())
    each = zip(ids.tolist(), scores.tolist(), parts.tolist(), strict=True)
    return [Hit(found[pk], score, part) for pk, score, part in each if pk in found]


def _missing(project: Project, rows: QuerySet[Any]) -> int:
    """Not rejected regions, which the index will never see."""
    owed = rows.filter(SEARCH_OWED if rows.model is Region else Q(search_owed=True))
    return counted(project, owed.order_by())


def _among(visible: Subset, subject: type[Any], ids: tuple[int, ...]) -> list[int]:
    rows = visible.chosen_images if subject is Image else visible.chosen_regions
    return list(rows.filter(pk__in=ids).values_list("id", flat=True))


def _vectors(query: Query, visible: Subset, embedder: QueryEmbedder) -> list[Floats]:
    vectors = []
    if words := query.words:
        vectors.append(_embedded(("words", words), lambda: embedder.embed_words(words)))
    if query.like:
        if not (image := visible.chosen_images.filter(pk=query.like).first()):
            raise Refusal("The image that results are to be like is not in this project.")
        box_xyxy = query.box_xyxy if query.box else (0, 0, *image.size_wh)
        vectors.append(_look_of(None if query.box else image, image, box_xyxy, embedder))
    if query.like_region:
        if not (region := visible.chosen_regions.filter(pk=query.like_region).first()):
            raise Refusal("The region that results are to be like is not in this project.")
        vectors.append(_look_of(region, region.image, region.box_xyxy, embedder))
    return vectors


def _look_of(
    example: Image | Region | None, image: Image, box_xyxy: Box, embedder: QueryEmbedder
) -> Floats:
    """From the index if it is there, which needs no model."""
    if example and not example.search_owed:
        matrix = matrix_of(image.project, type(example))
        for vectors in matrix.vectors(matrix.rows_of([example.pk])):
            return np.asarray(vectors[0])
    x0, y0, x1, y1 = box_xyxy
    if not (0 <= x0 < x1 <= image.width and 0 <= y0 < y1 <= image.height):
        raise Refusal(f"That box is not within the {image.width}×{image.height} image.")
    about = image.sha256, image.project.pictures_remade, box_xyxy
    return _embedded(about, lambda: embedder.embed_box(image.sha256, image.size_wh, box_xyxy))


def _embedded(about: object, embed: Callable[[], list[float]]) -> Floats:
    key = f"query:{sha256(repr(about).encode()).hexdigest()}"
    return np.array(cache.get_or_set(key, embed, EMBEDDING_KEPT_SECONDS), np.float32)
