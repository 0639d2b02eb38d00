"""A simulated person who corrects an outline, knowing the true one."""

from typing import Literal

import cv2
import numpy as np

from datasets.masks import Runs
from ml.vision.base import Click
from ml.vision.geometry import Grid
from ml.vision.true_masks import runs_on_grid

Manner = Literal["largest", "deepest", "careless"]
MANNERS: tuple[Manner, ...] = ("largest", "deepest", "careless")
# A careless click falls anywhere that is at least this share as deep in the error as its middle.
CARELESS_DEPTH = 0.3


def next_click(
    found: Runs,
    truth: Runs,
    size_wh: tuple[int, int],
    manner: Manner,
    rng: np.random.Generator,
) -> Click | None:
    """In the error that has most pixels, or in the one that has the most room. None if it is right.

    The middle of an error is its point furthest from its edge.
    """
    whole = Grid((0, 0, *size_wh), size_wh)
    has, should = (runs_on_grid(runs, size_wh[1], whole) for runs in (found, truth))
    missed, strayed = (
        cv2.connectedComponents(error.view(np.uint8), connectivity=4)[1]
        for error in (should & ~has, has & ~should)
    )
    errors = np.where(strayed > 0, strayed + missed.max(), missed)
    if not errors.any():
        return None
    depth = sum(
        cv2.distanceTransform(np.pad(parts > 0, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
        for parts in (missed, strayed)
    )
    if manner != "deepest":
        depth = depth * (errors == 1 + np.bincount(errors.ravel())[1:].argmax())
    least = np.max(depth) * (CARELESS_DEPTH if manner == "careless" else 1)
    places = np.argwhere(depth >= least)
    y, x = places[rng.integers(len(places)) if manner == "careless" else len(places) // 2].tolist()
    return Click((x + 0.5, y + 0.5), bool(should[y, x]))
