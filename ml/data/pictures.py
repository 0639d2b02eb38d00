"""Image files, read a window at a time for the models."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyvips
from numpy.typing import NDArray

from datasets.images.files import derivative_name, local_copy
from datasets.images.pixels import FULL
from ml.vision.base import Window
from ml.vision.geometry import fit_grid, pixel_window


@dataclass(frozen=True)
class FilePicture:
    """A Picture over an upright sRGB JPEG.

    Rows are streamed, so memory follows the image's width. That needs a baseline JPEG: libjpeg
    holds all of a progressive one.
    """

    path: Path
    key: str

    @cached_property
    def size_wh(self) -> tuple[int, int]:
        image = self._open(shrink=1)
        return image.width, image.height

    def read(self, window_xyxy: Window, max_side: int) -> NDArray[np.uint8]:
        width, height = fit_grid(window_xyxy, max_side).size_wh
        x0, y0, x1, y1 = window_xyxy
        # The decoder shrinks almost for free, but the window then snaps to its coarser pixels.
        # Leaving a factor of two to `resize` keeps that error within half an output pixel.
        reduction = min((x1 - x0) / width, (y1 - y0) / height)
        shrink = next((factor for factor in (8, 4, 2) if 2 * factor <= reduction), 1)
        image = self._open(shrink)
        left, top, right, bottom = pixel_window(
            (round(x0 / shrink), round(y0 / shrink), round(x1 / shrink), round(y1 / shrink)),
            (image.width, image.height),
        )
        image = image.crop(left, top, right - left, bottom - top)
        image = image.resize(width / image.width, vscale=height / image.height)
        rgb = image.colourspace("srgb").write_to_memory()
        return np.frombuffer(rgb, np.uint8).reshape(height, width, 3)

    def _open(self, shrink: int) -> pyvips.Image:
        return pyvips.Image.jpegload(str(self.path), shrink=shrink, access="sequential")


@dataclass(frozen=True)
class StoredPicture:
    """A Picture over an image in storage, whose key is its hash. Only a read fetches the file."""

    key: str
    size_wh: tuple[int, int]

    def read(self, window_xyxy: Window, max_side: int) -> NDArray[np.uint8]:
        with local_copy(derivative_name(self.key, FULL)) as path:
            return FilePicture(path, self.key).read(window_xyxy, max_side)


@dataclass(frozen=True)
class RepairablePicture:
    """A stored picture whose key changes when it is repaired, for caches that live that long."""

    sha256: str
    size_wh: tuple[int, int]
    edition: str

    @property
    def key(self) -> str:
        return f"{self.sha256}:{self.edition}:{self.size_wh}"

    def read(self, window_xyxy: Window, max_side: int) -> NDArray[np.uint8]:
        return StoredPicture(self.sha256, self.size_wh).read(window_xyxy, max_side)
