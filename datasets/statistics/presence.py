"""Which materials are in which images. An image counts only for what is settled in it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class PresenceTable:
    """Images by materials. Doubtful is settled, and not present."""

    present: NDArray[np.bool_]
    settled: NDArray[np.bool_]
    # For each material: whether its absence was recorded too. If not, any share would be 100%.
    has_share: NDArray[np.bool_]

    @property
    def counted(self) -> NDArray[np.bool_]:
        """What a share is taken of."""
        return self.settled & self.has_share

    def of_images(self, rows: NDArray[np.bool_]) -> "PresenceTable":
        return PresenceTable(self.present[rows], self.settled[rows], self.has_share)

    def of_materials(self, columns: list[int]) -> "PresenceTable":
        return PresenceTable(
            self.present[:, columns], self.settled[:, columns], self.has_share[columns]
        )

    def shares(self) -> NDArray[np.float64]:
        return ratio(self.present.sum(axis=0), self.counted.sum(axis=0))

    def cooccurrence(self) -> NDArray[np.float64]:
        """Both present over at least one present, where both are settled."""
        both, first = self._pair_counts()
        return ratio(both, (first + first.T - both) * np.outer(self.has_share, self.has_share))

    def likelihood(self) -> NDArray[np.float64]:
        """[a, b] is P(b present | a present), where b is settled."""
        return ratio(*self._pair_counts())

    def materials_per_image(self) -> NDArray[np.int64]:
        """For each image in which every material is settled."""
        return np.asarray(self.present[self.counted.all(axis=1)].sum(axis=1))

    def _pair_counts(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """[a, b]: images with both present; and with a present and b settled."""
        present = self.present.astype(np.float32)
        return present.T @ present, present.T @ self.counted.astype(np.float32)


def ratio(part: NDArray[Any], whole: NDArray[Any]) -> NDArray[np.float64]:
    """NaN where there is nothing to divide by."""
    return np.asarray(part / np.where(whole > 0, whole, np.nan).astype(float))
