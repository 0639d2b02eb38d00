"""The pretrained networks: a slow encoding of a view, and SAM's quick answers about it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn import functional
from transformers import Sam2Model

from ml.vision.base import Click, Picture, WeightsUnavailable, Window
from ml.vision.geometry import Grid
from ml.vision.nets import hardware
from ml.vision.nets.patch_features import PATCH_PX, SMALL, PatchFeatures
from ml.vision.nets.timm_weights import as_images
from ml.vision.outlines.heads import Scores
from ml.vision.outlines.sam.framing import INPUT_SIDE
from ml.vision.outlines.sam.weights import load_sam

logger = logging.getLogger(__name__)

MASK_SIDE = 256
PATCHES_A_SIDE = 40


@dataclass(frozen=True, eq=False)
class Encoding:
    """A view of a picture, squeezed into a square. It takes 11 MB."""

    view_xyxy: Window
    for_sam: list[Tensor]
    # DINOv2's, row by row, of length 1. They know cloth from cloth where SAM sees only edges.
    patches: NDArray[np.float16]
    # CIELAB, as OpenCV keeps it in bytes.
    colours: NDArray[np.uint8]

    @property
    def mask_grid(self) -> Grid:
        return Grid(self.view_xyxy, (MASK_SIDE, MASK_SIDE))

    @property
    def patch_grid(self) -> Grid:
        return Grid(self.view_xyxy, (PATCHES_A_SIDE, PATCHES_A_SIDE))


@dataclass(frozen=True, eq=False)
class Masks:
    """SAM's answer: logits over the view for each of its masks, and its own estimates of IoU."""

    logits: Scores
    ious: Scores


class Networks:
    """Any number of threads may use them at once."""

    def __init__(self, sam: Sam2Model, dino: PatchFeatures | None) -> None:
        self._sam, self._dino = sam, dino

    @classmethod
    def load(cls, sam_model: str) -> "Networks":
        """Raises WeightsUnavailable for SAM's weights. It can do without DINOv2's."""
        sam = load_sam(sam_model)
        # NumPy's threads would spin between its small products, and halve SAM's speed.
        threadpool_limits(1, "blas")
        try:
            return cls(sam, PatchFeatures(SMALL, PATCHES_A_SIDE * PATCH_PX))
        except WeightsUnavailable as error:
            logger.warning(
                "%s Until then, outlines of sky, water and cloth are a little worse.", error
            )
            return cls(sam, None)

    @torch.inference_mode()
    def encode(self, picture: Picture, view_xyxy: Window) -> Encoding:
        rgb = picture.read(view_xyxy, INPUT_SIDE)
        images = as_images([rgb])
        with hardware.mixed_precision():
            for_sam = self._sam.get_image_embeddings(_squared(images, INPUT_SIDE))
        patches = self._dino(_squared(images, PATCHES_A_SIDE * PATCH_PX))[0] if self._dino else None
        return encoding_of(view_xyxy, rgb, for_sam, patches)

    @torch.inference_mode()
    def decode(
        self,
        encoding: Encoding,
        box_xyxy: Window | None,
        clicks: Sequence[Click],
        *,
        revising: Scores | None = None,
        several: bool = False,
    ) -> Masks:
        """One mask, or with `several` a part, a whole and one between. `revising` is logits."""
        view, device = Grid(encoding.view_xyxy, (INPUT_SIDE, INPUT_SIDE)), self._sam.device

        def located(points_xy: Sequence[object]) -> Tensor:
            # The model takes pixel indices, and adds the half pixel back.
            cells = view.locate(np.array(points_xy)) - 0.5
            return torch.tensor(cells, dtype=torch.float32, device=device)

        prompts = {}
        if box_xyxy:
            prompts["input_boxes"] = located(box_xyxy).reshape(1, 1, 4)
        if clicks:
            labels = [int(click.is_inside) for click in clicks]
            prompts["input_points"] = located([click.point_xy for click in clicks])[None, None]
            prompts["input_labels"] = torch.tensor([[labels]], device=device)
        if revising is not None:
            prompts["input_masks"] = torch.tensor(revising, device=device)[None, None]
        features = [level.float() for level in encoding.for_sam]
        found = self._sam(image_embeddings=features, multimask_output=several, **prompts)
        return Masks(found.pred_masks[0, 0].cpu().numpy(), found.iou_scores[0, 0].cpu().numpy())


def encoding_of(
    view_xyxy: Window, rgb: NDArray[np.uint8], for_sam: list[Tensor], patches: Tensor | None
) -> Encoding:
    small = cv2.resize(rgb, (MASK_SIDE, MASK_SIDE), interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(cv2.GaussianBlur(small, (0, 0), 1), cv2.COLOR_RGB2LAB)
    if patches is None:
        patches = torch.zeros(PATCHES_A_SIDE**2, 1)
    # Less their mean, they say how parts of this picture differ, and not what it is of.
    centred = functional.normalize(patches - patches.mean(dim=0), dim=1).half().cpu().numpy()
    return Encoding(
        view_xyxy, [level.half() for level in for_sam], centred, np.asarray(colours, np.uint8)
    )


def _squared(images: Tensor, side: int) -> Tensor:
    squares = functional.interpolate(images, (side, side), mode="bilinear", antialias=True)
    return squares.contiguous()
