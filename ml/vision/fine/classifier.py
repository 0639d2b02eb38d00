"""Classifies a box, and shows which parts of it speak for a class."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ml.vision.crops import Crop, square
from ml.vision.fine.settings import Settings
from ml.vision.nets import hardware
from ml.vision.nets.patch_features import PATCH_PX, PatchFeatures
from ml.vision.nets.timm_weights import as_images
from ml.vision.nets.training import Weights

CROPS_PER_BATCH = 16
# As in the paper.
CUE_CELLS = 32


class Head(torch.nn.Module):
    centre: Tensor
    spread: Tensor
    # By class: whether it had an example.
    is_learnt: Tensor

    def __init__(self, width: int, class_count: int) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(width, class_count)
        # Random weights that training never reached would show as noise in the cues.
        torch.nn.init.zeros_(self.linear.weight)
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.register_buffer("is_learnt", torch.zeros(class_count, dtype=torch.bool))

    def standardise(self, features: Tensor) -> Tensor:
        return (features - self.centre) / self.spread

    def forward(self, pooled: Tensor) -> Tensor:
        logits: Tensor = self.linear(self.standardise(pooled))
        return logits


class Classifier:
    def __init__(self, head: Head, settings: Settings) -> None:
        self.head, self.settings = head, settings
        self.is_learnt: list[bool] = head.is_learnt.tolist()

    def logits(self, crops: Sequence[Crop]) -> Iterator[NDArray[np.float32]]:
        """For each crop in turn."""
        for pooled in pooled_features(self._features, crops, self.settings.side_px):
            with torch.no_grad():
                logits = self.head(pooled).cpu().numpy()
            yield from logits

    def grad_cam(self, crop: Crop, class_index: int) -> NDArray[np.float32]:
        """Rows by columns over the box, from the last features before the classifying layer.

        Selvaraju et al., "Grad-CAM: Visual Explanations from Deep Networks via Gradient-based
        Localization", 2017.
        """
        tokens = self._fine_features(as_images([square(crop, CUE_CELLS * PATCH_PX)]))[0]
        features = self.head.standardise(tokens).requires_grad_()
        score = self.head.linear(features.mean(dim=0))[class_index]
        [gradient] = torch.autograd.grad(score, features)
        evidence = (features.detach() @ gradient.mean(dim=0)).relu()
        return evidence.reshape(CUE_CELLS, CUE_CELLS).cpu().numpy()

    @cached_property
    def _features(self) -> PatchFeatures:
        return PatchFeatures(self.settings.backbone, self.settings.side_px)

    @cached_property
    def _fine_features(self) -> PatchFeatures:
        return PatchFeatures(self.settings.backbone, CUE_CELLS * PATCH_PX)


def load(weights: Weights, *, class_count: int, settings: Settings) -> Classifier:
    head = Head(len(weights["centre"]), class_count)
    head.load_state_dict(weights)
    return Classifier(head.to(hardware.device()).eval(), settings)


def pooled_features(features: PatchFeatures, crops: Sequence[Crop], side: int) -> Iterator[Tensor]:
    """A batch at a time."""
    for start in range(0, len(crops), CROPS_PER_BATCH):
        squares = [square(crop, side) for crop in crops[start : start + CROPS_PER_BATCH]]
        yield features(as_images(squares)).mean(dim=1)
