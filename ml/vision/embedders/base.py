from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ml.vision.crops import Crop


class Embedder(Protocol):
    """Reading is apart from embedding, so that one bad picture does not spoil a batch."""

    width: int

    def read(self, crop: Crop) -> NDArray[np.uint8]: ...

    def embed(self, batch: Sequence[NDArray[np.uint8]]) -> NDArray[np.float16]:
        """A row of length one for each crop that was read."""
