"""What the network sees: the box and a margin, stretched to a square, with the clicks drawn in.

Training and outlining both go from the picture to a cutout, and from the cutout to a crop.
"""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ml.vision.base import Picture, Window
from ml.vision.geometry import Grid

# On each side, as shares of the box's width and height. The paper's 50 px would be nothing on a
# large painting. A cutout has more, as jitter moves the crop about in it.
_CROP_MARGIN_SHARE = 0.125
_CUTOUT_MARGIN_SHARE = 0.25
# Reading shrinks both axes alike, so a long box needs extra to keep detail across its width.
_READ_OVERSAMPLING = 4
_CLICK_SIGMA_SHARE = 0.03


def cutout_grid(box_xyxy: Window, size_wh: tuple[int, int], side_px: int) -> Grid:
    """The box and its surroundings within the picture, at the scale of a crop of `side_px`."""
    near, far = np.reshape(box_xyxy, (2, 2))
    margin_xy = np.ceil(_CUTOUT_MARGIN_SHARE * (far - near)).astype(int)
    x0, y0 = np.maximum(near - margin_xy, 0).tolist()
    x1, y1 = np.minimum(far + margin_xy, size_wh).tolist()
    scale_x, scale_y = _box_side_px(side_px) / (far - near)
    return Grid((x0, y0, x1, y1), (math.ceil((x1 - x0) * scale_x), math.ceil((y1 - y0) * scale_y)))


def read_cutout(picture: Picture, grid: Grid) -> NDArray[np.uint8]:
    rgb = picture.read(grid.window_xyxy, _READ_OVERSAMPLING * max(grid.size_wh))
    # Averaging shrinks without aliasing but enlarges in blocks, and each axis may go either way.
    shrunk_wh = np.minimum(rgb.shape[1::-1], grid.size_wh).tolist()
    shrunk = cv2.resize(rgb, shrunk_wh, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(shrunk, grid.size_wh, interpolation=cv2.INTER_LINEAR), np.uint8)


class Crop:
    """The square around a box. It takes images and points in the cutout's coordinates."""

    def __init__(self, box_xyxy: ArrayLike, side_px: int) -> None:
        self._side_px = side_px
        self._margin_px = (side_px - _box_side_px(side_px)) // 2
        near, far = np.reshape(box_xyxy, (2, 2))
        self._scale_xy = _box_side_px(side_px) / np.maximum(far - near, 1)
        self._shift_xy = self._margin_px - near * self._scale_xy

    def of(self, cutout: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Black beyond the cutout, which shows the network where the picture's frame is."""
        # OpenCV counts from the centre of the first pixel.
        shift_xy = self._shift_xy + (self._scale_xy - 1) / 2
        transform = np.column_stack([np.diag(self._scale_xy), shift_xy])
        return np.asarray(cv2.warpAffine(cutout, transform, (self._side_px,) * 2), np.uint8)

    def network_input(
        self, rgb: NDArray[np.uint8], clicks_xy: NDArray[np.float64] | None
    ) -> NDArray[np.uint8]:
        """Side x side x 4: the colours, and a Gaussian at each click.

        Without clicks the fourth channel is empty, and the crop itself says where the box is.
        """
        heat = np.zeros((self._side_px, self._side_px))
        if clicks_xy is not None:
            located = clicks_xy * self._scale_xy + self._shift_xy
            offsets_px = np.arange(self._side_px) + 0.5 - located[..., None]
            bells = np.exp(-0.5 * (offsets_px / (_CLICK_SIGMA_SHARE * self._side_px)) ** 2)
            for along_x, along_y in bells:
                heat = np.maximum(heat, np.outer(along_y, along_x))
        return np.dstack([self.of(rgb), np.rint(255 * heat).astype(np.uint8)])

    def within_box(self, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        return scores[self._margin_px : -self._margin_px, self._margin_px : -self._margin_px]


def _box_side_px(side_px: int) -> int:
    return side_px - 2 * round(side_px * _CROP_MARGIN_SHARE / (1 + 2 * _CROP_MARGIN_SHARE))
