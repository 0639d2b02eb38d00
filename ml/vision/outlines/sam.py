"""Outlines from SAM 2, prompted with the box and the extreme clicks.

Ravi et al., "SAM 2: Segment Anything in Images and Videos", 2024.
"""

import threading
from collections import OrderedDict
from functools import partial

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from transformers import Sam2Model

from datasets.masks import MaskPatch
from ml.vision.base import Outliner, Picture, Prompt, Window
from ml.vision.geometry import Grid, fit_grid, full_size_patch, ordered_clicks, pixel_window
from ml.vision.outlines.framing import choose_view
from ml.vision.outlines.tidying import tidy

_INPUT_SIDE = 1024
_SCORE_SIDE = 512
_CACHED_VIEWS = 16  # 17 MB each
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_STD = (0.229, 0.224, 0.225)

# A click lies on the boundary, where it could mean either side, so SAM is given one further in.
_INSET_SHARE = 0.08
_INWARDS_XY = ((1, 0), (0, 1), (-1, 0), (0, -1))
# SAM leaves out more than it should, most of all between the clicks. These settle its doubtful
# pixels, and the cap lets a hole it is sure of stay open. Chosen on COCO training images.
_LOGIT_BIAS = 1.3
_DEPTH_WEIGHT = 4.0
_MAX_DEPTH = 0.15
# Where SAM is in doubt its edge is ragged; this share of the box is enough blur to smooth it.
_BLUR_SHARE = 0.006


class SamOutliner(Outliner):
    def __init__(self, model: Sam2Model) -> None:
        self._model = model
        self._embeddings: OrderedDict[tuple[str, Window], list[torch.Tensor]] = OrderedDict()
        self._lock = threading.Lock()

    def outline(self, picture: Picture, prompt: Prompt) -> MaskPatch:
        box_xyxy = pixel_window(prompt.box_xyxy, picture.size_wh)
        clicks_xy = ordered_clicks(prompt, box_xyxy)
        view_xyxy = choose_view(box_xyxy, picture.size_wh, _INPUT_SIDE)
        with self._lock, torch.inference_mode():
            logits = self._decode(self._embed(picture, view_xyxy), view_xyxy, box_xyxy, clicks_xy)
        grid = fit_grid(box_xyxy, _SCORE_SIDE)
        scores = Grid(view_xyxy, logits.shape).resample(logits, grid) + _LOGIT_BIAS
        if clicks_xy is not None:
            depth = _depth_between_clicks(grid, clicks_xy)
            scores += _DEPTH_WEIGHT * np.minimum(depth, _MAX_DEPTH)
        sigma_x, sigma_y = (_BLUR_SHARE * side for side in grid.size_wh)
        cv2.GaussianBlur(scores, (0, 0), sigma_x, dst=scores, sigmaY=sigma_y)
        return full_size_patch(tidy(scores), box_xyxy)

    def _embed(self, picture: Picture, view_xyxy: Window) -> list[torch.Tensor]:
        key = (picture.key, view_xyxy)
        if key not in self._embeddings:
            rgb = torch.tensor(picture.read(view_xyxy, _INPUT_SIDE), device=self._model.device)
            scaled = (rgb / 255 - self._tensor(_IMAGENET_MEAN)) / self._tensor(_IMAGENET_STD)
            pixels = torch.nn.functional.interpolate(
                scaled.permute(2, 0, 1)[None], (_INPUT_SIDE, _INPUT_SIDE), mode="bilinear"
            )
            self._embeddings[key] = self._model.get_image_embeddings(pixels)
            if len(self._embeddings) > _CACHED_VIEWS:
                self._embeddings.popitem(last=False)
        self._embeddings.move_to_end(key)
        return self._embeddings[key]

    def _decode(
        self,
        embeddings: list[torch.Tensor],
        view_xyxy: Window,
        box_xyxy: Window,
        clicks_xy: NDArray[np.float64] | None,
    ) -> NDArray[np.float32]:
        """Logits over the view: the mean of a first mask and of SAM's revision of that mask."""
        view = Grid(view_xyxy, (_INPUT_SIDE, _INPUT_SIDE))
        # The model takes pixel indices, and adds the half pixel back.
        prompts = {"input_boxes": self._tensor(view.locate(box_xyxy) - 0.5).reshape(1, 1, 4)}
        if clicks_xy is not None:
            box_wh = np.subtract(box_xyxy[2:], box_xyxy[:2])
            inner_xy = clicks_xy + _INSET_SHARE * box_wh * _INWARDS_XY
            prompts["input_points"] = self._tensor(view.locate(inner_xy) - 0.5)[None, None]
        predict = partial(
            self._model, image_embeddings=embeddings, multimask_output=False, **prompts
        )
        first = predict().pred_masks[0]
        revised = predict(input_masks=first).pred_masks[0]
        logits: NDArray[np.float32] = ((first + revised) / 2)[0, 0].cpu().numpy()
        return logits

    def _tensor(self, values: object) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._model.device)


def _depth_between_clicks(grid: Grid, clicks_xy: NDArray[np.float64]) -> NDArray[np.float32]:
    """Each cell's signed distance into the clicks' quadrilateral, in a box of side 1."""
    width, height = grid.size_wh
    x, y = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    corners = grid.locate(clicks_xy) / grid.size_wh
    depth = np.ones((height, width))
    for start, (dx, dy) in zip(corners, np.roll(corners, -1, axis=0) - corners, strict=True):
        if length := np.hypot(dx, dy):
            depth = np.minimum(depth, (dx * (y - start[1]) - dy * (x - start[0])) / length)
    return depth.astype(np.float32)
