"""Finds pictures that are crops of each other, which the perceptual hash of an import cannot.

The index names a few candidates, and matching their corners decides.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from datasets.images.files import derivative_name, read_file
from datasets.images.pixels import THUMBNAIL
from datasets.models import Image, Project
from datasets.search.matrices import Matrix, matrix_of

CANDIDATES = 3
LEAST_SIMILARITY = 0.8
# Corners that agree on one shift and one scale, to within a few pixels.
LEAST_AGREEING = 30
_CORNERS, _TOLERANCE_PX, _MOST_AMBIGUITY = 1500, 4, 0.75

Corners = tuple[NDArray[np.float32], NDArray[np.uint8] | None]


def pair_copies(project: Project, vectors: Mapping[int, NDArray[Any]]) -> None:
    """For images whose vectors are about to be stored, so that a kill cannot come between the two.

    A pair that is known or judged stays as it is.
    """
    corners = cache(_stored_corners)
    for pk, other_ids in candidates(matrix_of(project, Image), vectors).items():
        found = project.images.in_bulk([pk, *other_ids])
        for other in (other for other in other_ids if other in found and pk in found):
            unpaired = project.images.filter(
                pk=max(pk, other), looks_like=None, likeness_reviewed=False
            )
            if unpaired.exists() and overlap(
                corners(found[pk].sha256), corners(found[other].sha256)
            ):
                # In one statement, as the earlier one may be removed meanwhile.
                unpaired.update(looks_like=project.images.filter(pk=min(pk, other)).values("pk"))


def candidates(matrix: Matrix, vectors: Mapping[int, NDArray[Any]]) -> dict[int, list[int]]:
    """By id: the indexed and the new that have a part like it, or are like one of its parts."""
    new, found = np.array(list(vectors.values()), np.float32), {}
    ids = np.concatenate([matrix.ids, list(vectors)])
    as_part = np.concatenate([matrix.times(new[:, 0].T), new @ new[:, 0].T]).max(axis=1)
    wholes = Matrix(matrix.ids, np.ascontiguousarray(matrix.levels[:, :1]), matrix.scales[:, :1])
    for at, pk in enumerate(vectors):
        as_whole = np.concatenate([wholes.times(new[at].T)[:, 0], new[:, 0] @ new[at].T]).max(
            axis=1
        )
        similarity = np.maximum(as_part[:, at], as_whole) * (ids != pk)
        best = np.argsort(-similarity)[:CANDIDATES]
        found[pk] = ids[best[similarity[best] >= LEAST_SIMILARITY]].tolist()
    return found


def corners_of(jpeg: bytes) -> Corners:
    """By ORB (Rublee et al., 2011)."""
    grey = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))
    found, looks = cv2.ORB.create(_CORNERS, fastThreshold=7).detectAndCompute(grey, None)
    return np.array([corner.pt for corner in found], np.float32), np.asarray(
        looks
    ) if found else None


def overlap(one: Corners, other: Corners) -> bool:
    (points, looks), (other_points, other_looks) = one, other
    if looks is None or other_looks is None or min(len(looks), len(other_looks)) < LEAST_AGREEING:
        return False
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(looks, other_looks, k=2)
    # Each corner once, or a plain picture's few would seem to agree with many.
    matches = {
        a.trainIdx: a.queryIdx for a, b in pairs if a.distance < _MOST_AMBIGUITY * b.distance
    }
    if len(matches) < LEAST_AGREEING:
        return False
    ends = points[list(matches.values())], other_points[list(matches)]
    _, agreeing = cv2.estimateAffinePartial2D(*ends, ransacReprojThreshold=_TOLERANCE_PX)
    return int(np.sum(agreeing)) >= LEAST_AGREEING


def _stored_corners(sha256: str) -> Corners:
    try:
        return corners_of(read_file(derivative_name(sha256, THUMBNAIL)))
    except FileNotFoundError:
        return np.zeros((0, 2), np.float32), None
