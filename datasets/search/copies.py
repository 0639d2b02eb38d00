"""Finds pictures that are crops of each other, which the perceptual hash of an import cannot.

The index names a few candidates, and matching their corners decides.
"""

from collections.abc import Collection
from functools import cache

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


def pair_copies(project: Project, image_ids: Collection[int]) -> None:
    """For images that have just been indexed. A pair that is known or judged stays as it is."""
    matrix, corners = matrix_of(project, Image), cache(_stored_corners)
    for pk, other_ids in candidates(matrix, matrix.rows_of(image_ids)).items():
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


def candidates(matrix: Matrix, rows: NDArray[np.intp]) -> dict[int, list[int]]:
    """By id: those that have a part like the whole of it, or are like one of its parts."""
    own, found = matrix.vectors(rows), {}
    as_part = matrix.times(own[:, 0].T).max(axis=1)
    wholes = Matrix(matrix.ids, np.ascontiguousarray(matrix.levels[:, :1]), matrix.scales[:, :1])
    for at, row in enumerate(rows):
        similarity = np.maximum(as_part[:, at], wholes.times(own[at].T)[:, 0].max(axis=1))
        similarity[row] = 0
        best = np.argsort(-similarity)[:CANDIDATES]
        found[int(matrix.ids[row])] = matrix.ids[
            best[similarity[best] >= LEAST_SIMILARITY]
        ].tolist()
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
