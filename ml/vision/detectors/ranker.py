"""Turns a candidate's cues into the probability that its box is right."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import batched_nms, box_iou

from ml.vision.detectors.candidates import CUE_COUNT, Candidates
from ml.vision.detectors.evidence import MATCH_IOU, Evidence
from ml.vision.detectors.squares import Found
from ml.vision.nets import hardware
from ml.vision.nets.training import Course, Run, fit

HIDDEN_WIDTH = 32
STEPS, BATCH_SIZE, LEARNING_RATE, WEIGHT_DECAY = 600, 1024, 0.02, 0.05
# The target rises through MATCH_IOU over about this range, so a tight box outranks a passable one.
IOU_SOFTNESS = 0.08
# Regions of one class seldom overlap, so suppression is stricter than for objects.
SUPPRESSION_IOU = 0.3
MIN_SCORE = 0.01


class Ranker(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(CUE_COUNT, HIDDEN_WIDTH), nn.Linear(HIDDEN_WIDTH, 1)

    def forward(self, cues: Tensor) -> Tensor:
        """Logits, in full precision: in half, many scores would tie."""
        with torch.autocast(hardware.device().type, enabled=False):
            logits: Tensor = self.output(functional.gelu(self.hidden(cues.to(hardware.device()))))
        return logits[:, 0]

    def select(self, candidates: Candidates) -> Found:
        scores = self(candidates.cues).sigmoid().cpu()
        kept = batched_nms(candidates.boxes_xyxy, scores, candidates.classes, SUPPRESSION_IOU)
        kept = kept[scores[kept] >= MIN_SCORE]
        return Found(candidates.boxes_xyxy[kept], candidates.classes[kept], scores[kept])

    def learn(self, pictures: Iterable[tuple[Candidates, Evidence]], run: Run) -> None:
        """From the candidates that the evidence shows to be right or wrong, and no others."""
        cues, targets = map(torch.cat, zip(*(_judged(*one) for one in pictures), strict=True))
        if not len(cues):
            return

        def make_batch(rng: np.random.Generator) -> Tensor:
            return torch.from_numpy(rng.integers(len(cues), size=BATCH_SIZE))

        def loss(rows: Tensor) -> Tensor:
            logits = self(cues[rows])
            return functional.binary_cross_entropy_with_logits(logits, targets[rows].to(logits))

        optimizer = torch.optim.AdamW(self.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
        fit(Course(self, optimizer, STEPS, make_batch, loss), run)


def _judged(candidates: Candidates, evidence: Evidence) -> tuple[Tensor, Tensor]:
    boxes, classes = candidates.boxes_xyxy, candidates.classes[:, None]
    is_known = torch.logical_or(*evidence.judge(boxes)).gather(1, classes)[:, 0]
    ious = box_iou(boxes, evidence.boxes_xyxy) * (classes == evidence.classes)
    best_ious = functional.pad(ious, (0, 1)).amax(dim=1)
    return candidates.cues[is_known], ((best_ious[is_known] - MATCH_IOU) / IOU_SOFTNESS).sigmoid()
