"""Running a network over a large image in overlapping tiles."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor


@dataclass(frozen=True)
class Tiling:
    """Every length is a multiple of the network's stride, so that all tiles share one grid."""

    side_px: int
    # Dropped from each cut edge. If no output sees farther than this, tiling changes nothing.
    halo_px: int
    # Over this length one tile fades into the next, for a network that sees the whole tile.
    fade_px: int


def in_tiles(
    network: Callable[[Tensor], Tensor],
    image: Tensor,
    tiling: Tiling,
    *,
    stride_px: int,
    output_stride_px: int,
) -> Tensor:
    """The network's output for an image of 1 x C x H x W, whose sides `stride_px` divides."""
    height, width = image.shape[2:]
    total: Tensor | None = None
    weights = torch.zeros(
        height // output_stride_px, width // output_stride_px, device=image.device
    )
    for rows, columns in product(*(_spans(side, tiling, stride_px) for side in (height, width))):
        output = network(image[:, :, rows, columns]).float()
        down = _trust(rows, height, tiling, output_stride_px)
        across = _trust(columns, width, tiling, output_stride_px)
        weight = torch.outer(down, across).to(image.device)
        y, x = (
            slice(s.start // output_stride_px, s.stop // output_stride_px) for s in (rows, columns)
        )
        if total is None:
            total = output.new_zeros(*output.shape[:2], *weights.shape)
        total[:, :, y, x] += weight * output
        weights[y, x] += weight
    assert total is not None
    return total.div_(weights)


def _spans(length_px: int, tiling: Tiling, stride_px: int) -> list[slice]:
    """As few as will do, all of one length."""
    overlap_px = 2 * tiling.halo_px + tiling.fade_px
    count = max(1, math.ceil((length_px - overlap_px) / (tiling.side_px - overlap_px)))
    step_px = math.ceil((length_px - overlap_px) / count / stride_px) * stride_px
    side_px = step_px + overlap_px
    starts = (min(index * step_px, length_px - side_px) for index in range(count))
    return [slice(start, start + side_px) for start in starts]


def _trust(span: slice, length_px: int, tiling: Tiling, output_stride_px: int) -> Tensor:
    centres = torch.arange(span.start, span.stop, output_stride_px) + output_stride_px / 2
    cut_before = span.start if span.start > 0 else -math.inf
    cut_after = span.stop if span.stop < length_px else math.inf
    from_cut_px = torch.minimum(centres - cut_before, cut_after - centres)
    return ((from_cut_px - tiling.halo_px) / tiling.fade_px).clamp(0, 1)
