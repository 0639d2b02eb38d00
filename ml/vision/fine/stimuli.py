"""Pictures of a region with only its cues showing, or with their strength laid over it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

# As in van Zuijlen et al., "Materials In Paintings (MIP)", 2021.
CUE_DEVIATIONS = 1.5
SIDE_PX = 650
# Black would hide a dark cue.
HIDDEN_GREY = 128

Rgb = NDArray[np.uint8]


def at_stimulus_size(rgb: Rgb) -> Rgb:
    scale = SIDE_PX / max(rgb.shape[:2])
    size_wh = [max(1, round(side * scale)) for side in rgb.shape[1::-1]]
    return np.asarray(cv2.resize(rgb, size_wh, interpolation=cv2.INTER_CUBIC), np.uint8)


def cue_mask(evidence: ArrayLike, rgb: Rgb) -> NDArray[np.bool_]:
    spread_out = _over(evidence, rgb)
    return np.asarray(spread_out > spread_out.mean() + CUE_DEVIATIONS * spread_out.std())


def only_cues(evidence: ArrayLike, rgb: Rgb) -> Rgb:
    return only(cue_mask(evidence, rgb), rgb)


def only(mask: NDArray[np.bool_], rgb: Rgb) -> Rgb:
    return np.where(mask[..., None], rgb, np.uint8(HIDDEN_GREY))


def with_heat(evidence: ArrayLike, rgb: Rgb) -> Rgb:
    levels = np.rint(255 * _over(evidence, rgb).clip(0, 1)).astype(np.uint8)
    heat = cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1]
    return np.asarray(0.65 * heat + 0.35 * rgb.mean(axis=2, keepdims=True), np.uint8)


def as_jpeg(rgb: Rgb) -> bytes:
    return cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()


def _over(evidence: ArrayLike, rgb: Rgb) -> NDArray[Any]:
    return cv2.resize(np.asarray(evidence, np.float32), rgb.shape[1::-1])
