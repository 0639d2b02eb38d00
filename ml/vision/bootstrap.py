"""Figures with 95% intervals, by resampling whole images (Efron, 1979).

What lies in one image is alike, so its regions and pixels are never drawn apart.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import SupportsFloat, TypeAlias

import numpy as np
from numpy.typing import NDArray

# How often a resample holds each image.
Copies: TypeAlias = NDArray[np.int64]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def draw_images(rng: np.random.Generator, count: int) -> Copies:
    return np.bincount(rng.integers(count, size=count), minlength=count)


def estimate(
    figures: Callable[[Copies], Sequence[SupportsFloat]],
    image_count: int,
    *,
    resamples: int,
    seed: int,
    draw: Callable[[np.random.Generator, int], Copies] = draw_images,
) -> list[Estimate]:
    """One for each figure. A resample that gives no figures is passed over."""
    if not (values := figures(np.ones(image_count, np.int64))):
        return []
    rng = np.random.default_rng(seed)
    resampled = (list(map(float, figures(draw(rng, image_count)))) for _ in range(resamples))
    low, high = np.percentile(list(filter(None, resampled)), [2.5, 97.5], axis=0).tolist()
    return list(map(Estimate, map(float, values), low, high))
