"""Tells that two files are one picture, at another size or quality, by a perceptual hash."""

from pathlib import Path

import numpy as np
import pyvips

SIDE, FREQUENCIES = 48, 12
HASH_BYTES = FREQUENCIES**2 // 8
# Of 144 bits. docs/reference/figures.md has what this finds and misses.
MAX_DISTANCE = 24
MAX_ASPECT_RATIO = 1.1
# A plain or nearly plain picture has no features to compare.
MIN_MEDIAN_AMPLITUDE = 0.02

_COSINES = np.cos(np.pi * np.arange(FREQUENCIES)[:, None] * (np.arange(SIDE) + 0.5) / SIDE) / SIDE


def likeness_of(thumbnail: Path) -> str:
    """Which of its lowest spatial frequencies are above their median, in hex. Empty if plain."""
    small = pyvips.Image.thumbnail(str(thumbnail), SIDE, height=SIDE, size="force")
    waves = _COSINES @ small.colourspace("b-w").numpy() @ _COSINES.T
    if np.median(np.abs(waves)) < MIN_MEDIAN_AMPLITUDE:
        return ""
    return np.packbits(waves > np.median(waves)).tobytes().hex()


class LikenessIndex:
    def __init__(self) -> None:
        self.ids: list[int] = []
        self.aspects: list[float] = []
        self.hashes = bytearray()

    def add(self, image_id: int, likeness: str, width: int, height: int) -> None:
        if likeness:
            self.ids.append(image_id)
            self.aspects.append(width / height)
            self.hashes += bytes.fromhex(likeness)

    def nearest(self, likeness: str, width: int, height: int) -> int | None:
        """The id of the most alike, if any is near enough."""
        return next(iter(self.near(likeness, width, height)), None)

    def near(self, likeness: str, width: int, height: int) -> list[int]:
        """The ids of those that are near enough, the most alike first."""
        if not likeness:
            return []
        known = np.frombuffer(self.hashes, np.uint16).reshape(-1, HASH_BYTES // 2)
        own = np.frombuffer(bytes.fromhex(likeness), np.uint16)
        distances = np.bitwise_count(known ^ own).sum(axis=1)
        near = sorted(np.flatnonzero(distances <= MAX_DISTANCE).tolist(), key=distances.__getitem__)
        stretches = ((at, self.aspects[at] * height / width) for at in near)
        return [self.ids[at] for at, by in stretches if max(by, 1 / by) <= MAX_ASPECT_RATIO]
