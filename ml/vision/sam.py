"""Outlines from SAM 2, prompted with the box and the extreme clicks.

Ravi et al., "SAM 2: Segment Anything in Images and Videos", 2024.
"""

import threading
from collections import OrderedDict

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import Sam2Model

from datasets.masks import MaskPatch
from ml.vision.geometry import Grid, fit_grid, full_size_patch, ordered_clicks, pixel_window
from ml.vision.outlining import Outliner, Picture, Prompt, Window
from ml.vision.tidying import tidy

_INPUT_SIDE = 1024
_SCORE_SIDE = 512
_CACHED_VIEWS = 8  # 17 MB each
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_STD = (0.229, 0.224, 0.225)


class SamOutliner(Outliner):
    def __init__(self, model: Sam2Model) -> None:
        self._model = model
        self._embeddings: OrderedDict[tuple[str, Window], list[torch.Tensor]] = OrderedDict()
        self._lock = threading.Lock()

    def outline(self, picture: Picture, prompt: Prompt) -> MaskPatch:
        box_xyxy = pixel_window(prompt.box_xyxy, picture.size_wh)
        view_xyxy = (0, 0, *picture.size_wh)
        clicks_xy = ordered_clicks(prompt, box_xyxy)
        view = Grid(view_xyxy, (_INPUT_SIDE, _INPUT_SIDE))
        points = None
        if clicks_xy is not None:
            points = view.locate(clicks_xy + 0.06 * (clicks_xy.mean(axis=0) - clicks_xy))
        with self._lock, torch.inference_mode():
            logits = self._decode(self._embed(picture, view_xyxy), view.locate(box_xyxy), points)
        scores = Grid(view_xyxy, logits.shape).resample(logits, fit_grid(box_xyxy, _SCORE_SIDE))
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
        corners_xy: NDArray[np.float64],
        points_xy: NDArray[np.float64] | None,
    ) -> NDArray[np.float32]:
        output = self._model(
            image_embeddings=embeddings,
            input_boxes=self._tensor(corners_xy - 0.5).reshape(1, 1, 4),
            input_points=None if points_xy is None else self._tensor(points_xy - 0.5)[None, None],
            multimask_output=False,
        )
        logits: NDArray[np.float32] = output.pred_masks[0, 0, 0].cpu().numpy()
        return logits

    def _tensor(self, values: object) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._model.device)
