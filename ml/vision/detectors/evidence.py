"""What a picture's labels rule out, given that its boxes are not exhaustive.

A detector is penalised only for what is known to be wrong. Unless it matches a human box of the
class, a box is wrong for a class when:

1. the class is among the picture's `background_classes`;
2. it matches a human box of another class, which says what the region is; or
3. it is a part or a near miss of a human box of the class. Without these nothing would teach a
   detector where a region of a present class ends.

Merely lying inside another class's box rules nothing out: an unboxed gem may sit on a dress.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import one_hot
from torchvision.ops import box_area, box_iou

from ml.vision.examples import Example

MATCH_IOU = 0.5
NEAR_MISS_IOU = 0.1
# The share of a box that must lie within another for it to be a part of that one.
PART_SHARE = 0.7


def background_classes(example: Example, class_count: int) -> Tensor:
    """For each class, whether the picture's unlabelled area is a negative for it.

    With votes, those are the absent classes. Without, the unlabelled area is the only background
    to be had, so it stands for every class but those known to be present and not yet boxed.
    """
    boxed = {instance.class_index for instance in example.instances}
    if example.is_voted_on or example.absent or not boxed:
        classes = set(example.absent) - boxed
    else:
        classes = set(range(class_count)) - (example.present - boxed)
    return torch.tensor([index in classes for index in range(class_count)])


def partial_label_loss(logits: Tensor, is_possible: Tensor) -> Tensor:
    """Cross-entropy where all that is known is a set holding the answer; classes on the last axis.

    Jin and Ghahramani (2002), "Learning with multiple labels".
    """
    return logits.logsumexp(-1) - logits.masked_fill(~is_possible, -torch.inf).logsumexp(-1)


@dataclass(frozen=True)
class Evidence:
    """A picture's human boxes (M x 4), their classes (M) and its `background_classes` (C)."""

    boxes_xyxy: Tensor
    classes: Tensor
    background: Tensor

    @classmethod
    def of(cls, example: Example, class_count: int) -> "Evidence":
        """With the boxes as shares of the picture's width and height."""
        boxes = torch.tensor([one.box_xyxy for one in example.instances], dtype=torch.float32)
        return cls(
            boxes.reshape(-1, 4) / torch.tensor(example.picture.size_wh * 2),
            torch.tensor([one.class_index for one in example.instances], dtype=torch.int64),
            background_classes(example, class_count),
        )

    def to(self, device: torch.device) -> "Evidence":
        return Evidence(*(tensor.to(device) for tensor in vars(self).values()))

    def judge(self, boxes_xyxy: Tensor) -> tuple[Tensor, Tensor]:
        """Whether each box is right, and whether it is wrong, for each class: both N x C."""
        ious = box_iou(boxes_xyxy, self.boxes_xyxy)
        areas = box_area(boxes_xyxy)[:, None]
        shared_areas = ious * (areas + box_area(self.boxes_xyxy)) / (1 + ious)
        is_near = (ious >= NEAR_MISS_IOU) | (shared_areas >= PART_SHARE * areas)
        is_right = self._by_class(ious >= MATCH_IOU)
        is_ruled_out = self.background | is_right.any(dim=1, keepdim=True) | self._by_class(is_near)
        return is_right, is_ruled_out & ~is_right

    def _by_class(self, holds: Tensor) -> Tensor:
        """From N x M to N x C: whether it holds for any human box of the class."""
        return holds.float() @ one_hot(self.classes, len(self.background)).float() > 0
