"""Boxes proposed from a head's maps, each with cues to how far it can be trusted.

A candidate is a connected region above one of several levels, in a class's map or in a seed's
affinity. The first kind suits a sky, the second one orange in a bowl. A region that hardly changes
with the level is likelier to be real: Matas et al. (2002), maximally stable extremal regions.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torchvision.ops import batched_nms, box_area, box_iou

# The maps are interpolated to cells this many times finer than patches.
ZOOM = 2
# In logits.
CLASS_LEVELS, AFFINITY_LEVELS = (-2, -1, 0, 1, 2), (-1, 1)
MIN_SEED_PROBABILITY = 0.15
MIN_CELLS = 3
DUPLICATE_IOU = 0.85
# Bounds the table of overlaps, should a barely trained map be all speckle.
MAX_REGIONS = 3000
CUE_COUNT = 20

_Map: TypeAlias = NDArray[np.float32]


class Candidates(NamedTuple):
    """N x 4 as shares of the side, N, and N x CUE_COUNT. No cue names the class."""

    boxes_xyxy: Tensor
    classes: Tensor
    cues: Tensor


class _Region(NamedTuple):
    """Numbers only, so that many make one array. The box is in cells."""

    left: int
    top: int
    right: int
    bottom: int
    class_index: int
    is_seeded: bool
    level: float
    cells: int
    # The sum of the class's probability over the region.
    mass: float
    # The share of the region that is a logit or more above the level.
    core: float
    # Over the whole map: the area a logit above the level, over the area a logit below.
    stability: float
    # The region's share of all the area above the level.
    dominance: float


def seed_patches(side_patches: int) -> Tensor:
    """The black squares of a chessboard: a neighbour would grow almost the same region."""
    patches = torch.arange(side_patches**2)
    return patches[(patches % side_patches + patches // side_patches) % 2 == 0]


def propose(class_logits: Tensor, affinity_logits: Tensor) -> Candidates:
    """From one picture's patches x (classes + 1) and `seed_patches` x patches, on the CPU."""
    side_patches = math.isqrt(len(class_logits))
    probabilities = _zoomed(class_logits.T).softmax(dim=0)
    seeds = seed_patches(side_patches)
    confidences, classes = class_logits[seeds].softmax(dim=1)[:, :-1].max(dim=1)
    is_used = confidences > MIN_SEED_PROBABILITY
    seeds_xy = torch.stack([seeds % side_patches, seeds // side_patches], dim=1) * ZOOM
    maps, affinities = probabilities[:-1].numpy(), _zoomed(affinity_logits[is_used]).numpy()

    regions = list(_class_regions(maps))
    for affinity, seed_xy, class_index in zip(
        affinities, seeds_xy[is_used].tolist(), classes[is_used].tolist(), strict=True
    ):
        regions += _seeded_regions(affinity, seed_xy, class_index, maps[class_index])
    regions = sorted(regions, key=lambda region: -region.mass)[:MAX_REGIONS]
    table = torch.from_numpy(np.array(regions, np.float32).reshape(-1, len(_Region._fields)))
    return _describe(table, probabilities)


def _zoomed(maps: Tensor) -> Tensor:
    """From K x patches to K x rows x columns of cells."""
    side = math.isqrt(maps.shape[1])
    squares = maps.reshape(len(maps), 1, side, side)
    return functional.interpolate(squares, scale_factor=ZOOM, mode="bilinear")[:, 0]


def _class_regions(maps: _Map) -> Iterator[_Region]:
    for class_index, probability in enumerate(maps):
        logits = torch.from_numpy(probability).logit(eps=1e-5).numpy()
        for level in CLASS_LEVELS:
            _, labels, stats, _ = cv2.connectedComponentsWithStats((logits > level).view(np.uint8))
            for label, (x, y, width, height, cells) in enumerate(stats.tolist()):
                if label and cells >= MIN_CELLS:
                    shape = _measure(labels == label, logits, level, probability)
                    yield _Region(x, y, x + width, y + height, class_index, False, level, *shape)


def _seeded_regions(
    affinity: _Map, seed_xy: list[int], class_index: int, probability: _Map
) -> Iterator[_Region]:
    for level in AFFINITY_LEVELS:
        if affinity[seed_xy[1], seed_xy[0]] > level:
            above = (affinity > level).view(np.uint8)
            cells, labels, _, (x, y, width, height) = cv2.floodFill(
                above, None, seed_xy, (2,), flags=8
            )
            if cells >= MIN_CELLS:
                shape = _measure(labels == 2, affinity, level, probability)
                yield _Region(x, y, x + width, y + height, class_index, True, level, *shape)


def _measure(
    inside: NDArray[np.bool_], logits: _Map, level: float, probability: _Map
) -> tuple[int, float, float, float, float]:
    """A _Region's last five fields."""
    is_core = logits > level + 1
    cells = int(np.count_nonzero(inside))
    return (
        cells,
        float(probability[inside].sum()),
        float(np.count_nonzero(is_core & inside) / cells),
        float(np.count_nonzero(is_core) / np.count_nonzero(logits > level - 1)),
        float(cells / np.count_nonzero(logits > level)),
    )


def _describe(regions: Tensor, probabilities: Tensor) -> Candidates:
    """Drops duplicates, once they have been counted as support. Cues are scaled to about 1."""
    side = probabilities.shape[-1]
    boxes, classes = regions[:, :4], regions[:, 4].long()
    is_seeded, level, cells, mass, core, stability, dominance = regions[:, 5:].T
    kept = batched_nms(boxes, stability * mass / cells, 2 * classes + is_seeded, DUPLICATE_IOU)
    sides = boxes[:, 2:] - boxes[:, :2]
    own_cues = [
        is_seeded,
        level / 2,
        (mass / cells + 1e-3).log(),
        mass / probabilities.sum(dim=(1, 2))[classes],
        probabilities.amax(dim=(1, 2))[classes],
        core,
        stability,
        dominance,
        cells / box_area(boxes),
        (cells / side**2).log() / 4,
        (sides.amin(dim=1) / side).log() / 2,
        ((boxes == 0) | (boxes == side)).float().mean(dim=1),
    ]
    ious = box_iou(boxes[kept], boxes) * (classes[kept, None] == classes)
    seeded_ious, map_ious = (functional.pad(ious * of, (0, 1)) for of in (is_seeded, 1 - is_seeded))
    support_cues = [
        (seeded_ious.pow(3).sum(dim=1) * ZOOM**2 / cells[kept] + 0.05).log() / 2,
        map_ious.pow(3).sum(dim=1) / len(CLASS_LEVELS),
        seeded_ious.amax(dim=1),
        map_ious.amax(dim=1),
    ]
    cues = [
        *(cue[kept] for cue in own_cues),
        *support_cues,
        *_surroundings(boxes[kept], classes[kept], probabilities),
    ]
    return Candidates(boxes[kept] / side, classes[kept], torch.stack(cues, dim=1))


def _surroundings(boxes_xyxy: Tensor, classes: Tensor, probabilities: Tensor) -> Iterator[Tensor]:
    """Whether the class goes on beyond the box, in a narrow frame round it and in a wide one."""
    sums = functional.pad(probabilities.double().cumsum(1).cumsum(2), (1, 0, 1, 0))

    def mass_and_area(margins: Tensor) -> tuple[Tensor, Tensor]:
        grown = boxes_xyxy + torch.cat([-margins, margins], dim=1)
        x0, y0, x1, y1 = grown.round().long().clamp(0, probabilities.shape[-1]).T
        mass = sums[classes, y1, x1] - sums[classes, y0, x1] - sums[classes, y1, x0]
        return (mass + sums[classes, y0, x0]).float(), (x1 - x0) * (y1 - y0)

    sides = boxes_xyxy[:, 2:] - boxes_xyxy[:, :2]
    mass, area = mass_and_area(0 * sides)
    for margins in (0.15 * sides + 1, 0.5 * sides + 2):
        framed_mass, framed_area = mass_and_area(margins)
        yield (framed_mass - mass) / (framed_area - area + 1)
        yield mass / (framed_mass + 1e-3)
