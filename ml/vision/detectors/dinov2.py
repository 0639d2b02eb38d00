"""A detector for few labels, on frozen DINOv2 features.

Small heads map each patch's class and region (`patch_head`), regions of those maps become
`candidates`, and a `ranker` scores them. Each head is kept from a quarter of the pictures, and the
ranker learns from the heads' work on the pictures that they never saw, so its scores hold for new
ones: Wolpert (1992), "Stacked generalization". To detect, the heads are averaged.
"""

import math
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torchvision.ops import box_area

from ml.vision.detectors import patch_head
from ml.vision.detectors.base import Detector
from ml.vision.detectors.candidates import Candidates, propose, seed_patches
from ml.vision.detectors.evidence import Evidence
from ml.vision.detectors.lessons import Lesson, Lessons
from ml.vision.detectors.patch_targets import PatchTargets, patch_targets
from ml.vision.detectors.ranker import Ranker
from ml.vision.detectors.squares import Found, SquareDetector
from ml.vision.examples import Example
from ml.vision.nets import hardware
from ml.vision.nets.patch_features import PATCH_PX, SMALL, PatchFeatures, pack, unpack
from ml.vision.nets.timm_weights import as_images
from ml.vision.nets.training import Course, Run, Weights, fit, weights_of

HEAD_COUNT = 4
WEIGHT_DECAY = 0.05
# The ranker has some 700 parameters, so more pictures would only take longer.
MAX_RANKER_PICTURES = 500
CACHED_TARGETS = 1000


class Settings(BaseModel, frozen=True, extra="forbid"):
    steps: PositiveInt = 600
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 2e-3
    side_px: int = Field(default=560, ge=4 * PATCH_PX, multiple_of=PATCH_PX)
    # One of timm's DINOv2 models.
    backbone: str = SMALL


def default_settings(example_count: int) -> Settings:
    # Finer patches help more than a larger backbone does.
    side_px, max_steps = (672, 20_000) if hardware.has_gpu() else (560, 3000)
    return Settings(side_px=side_px, steps=min(max(3 * example_count // 2, 300), max_steps))


class _Network(nn.Module):
    """All that learns."""

    def __init__(self, feature_width: int, class_count: int) -> None:
        super().__init__()
        heads = (patch_head.PatchHead(feature_width, class_count) for _ in range(HEAD_COUNT))
        self.heads, self.ranker = nn.ModuleList(heads), Ranker()


class _Batch(NamedTuple):
    features: Tensor
    targets: PatchTargets
    # Pictures x heads: whether the head may learn from the picture.
    is_shown: Tensor


def train(
    examples: Sequence[Example],
    *,
    class_count: int,
    settings: Settings,
    run: Run,
    start_from: Weights | None = None,
) -> Weights:
    """The weights leave out the backbone. Features take 1.2 MB of disk a picture, at 560 px."""
    lessons = Lessons(examples, class_count, run.folder / "features")
    backbone = PatchFeatures(settings.backbone, settings.side_px)
    lessons.prepare(settings.side_px, lambda squares: map(pack, backbone(as_images(squares))), run)
    torch.manual_seed(run.seed)
    network = _Network(backbone.width, class_count).to(hardware.device())
    if start_from is not None:
        network.load_state_dict(start_from)

    fit(_course(network.heads, lessons, settings), run)
    unseen = _unseen_candidates(network.heads, lessons, run)
    network.ranker.learn(unseen, Run(run.seed, run.folder / "ranker"))
    return weights_of(network)


def load(weights: Weights, *, class_count: int, settings: Settings) -> Detector:
    backbone = PatchFeatures(settings.backbone, settings.side_px)
    network = _Network(backbone.width, class_count).to(hardware.device()).eval()
    network.load_state_dict(weights)

    def find(images: Tensor) -> list[Found]:
        return [network.ranker.select(_candidates(network.heads, one)) for one in backbone(images)]

    return SquareDetector(settings.side_px, find)


def _course(heads: nn.ModuleList, lessons: Lessons, settings: Settings) -> Course[_Batch]:
    device = hardware.device()
    class_weights = _class_weights(lessons).to(device)

    @lru_cache(CACHED_TARGETS)
    def targets_of(lesson: Lesson) -> PatchTargets:
        return patch_targets(lesson.example, lesson.evidence, settings.side_px // PATCH_PX)

    def make_batch(rng: np.random.Generator) -> _Batch:
        drawn = lessons.draw(settings.batch_size, rng)
        precision = hardware.low_precision() or torch.float32
        return _Batch(
            torch.stack([unpack(lesson.file).to(precision) for lesson in drawn]),
            PatchTargets(*map(torch.stack, zip(*map(targets_of, drawn), strict=True))),
            torch.tensor([[_blind_head(lesson)] for lesson in drawn]) != torch.arange(HEAD_COUNT),
        )

    def loss(batch: _Batch) -> Tensor:
        features, is_shown = batch.features.to(device), batch.is_shown.to(device)
        targets = PatchTargets(*(tensor.to(device) for tensor in batch.targets))
        seeds = patch_head.draw_seeds(targets.owners)
        likeness = patch_head.cosines(features, seeds)
        losses = [
            patch_head.class_losses(classes, targets, class_weights)
            + patch_head.affinity_losses(affinities, seeds, targets.owners)
            for classes, affinities in (head(features, seeds, likeness) for head in heads)
        ]
        return torch.stack(losses, dim=1)[is_shown].mean()

    optimizer = torch.optim.AdamW(
        heads.parameters(), settings.learning_rate, weight_decay=WEIGHT_DECAY, fused=True
    )
    return Course(heads, optimizer, settings.steps, make_batch, loss)


def _class_weights(lessons: Lessons) -> Tensor:
    """By the inverse square root of the class's area, or a gem would be lost beside the sky."""
    areas = torch.full(lessons.all[0].evidence.background.shape, 1e-3 * len(lessons.all))
    for lesson in lessons.all:
        areas.index_add_(0, lesson.evidence.classes, box_area(lesson.evidence.boxes_xyxy))
    return (areas.mean() / areas).sqrt()


def _blind_head(lesson: Lesson) -> int:
    """By the picture's content, so that it stays unseen when a later run starts from this one."""
    return zlib.crc32(lesson.example.picture.key.encode()) % HEAD_COUNT


def _unseen_candidates(
    heads: nn.ModuleList, lessons: Lessons, run: Run
) -> Iterator[tuple[Candidates, Evidence]]:
    chosen = np.random.default_rng(run.seed).permutation(len(lessons.all))[:MAX_RANKER_PICTURES]
    for done, lesson in enumerate(lessons.all[index] for index in chosen):
        features = unpack(lesson.file).to(hardware.device())
        yield _candidates([heads[_blind_head(lesson)]], features), lesson.evidence
        run.progress("Calibrating scores", done + 1, len(chosen))


@torch.no_grad()
def _candidates(heads: Sequence[nn.Module] | nn.ModuleList, features: Tensor) -> Candidates:
    """From the heads' mean logits for one picture."""
    seeds = seed_patches(math.isqrt(len(features))).to(features.device)[None]
    with hardware.mixed_precision():
        likeness = patch_head.cosines(features[None], seeds)
        outputs = [head(features[None], seeds, likeness) for head in heads]
    return propose(*(torch.cat(logits).mean(dim=0).cpu() for logits in zip(*outputs, strict=True)))
