"""Fits the small networks in ml/vision/outlines/heads.json, and writes them there.

    python -m benchmarks.outline_heads FOLDER...

The folders are as `benchmarks.segments` reads them. No image that is scored is learnt from.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.corrections import MANNERS, next_click
from benchmarks.segments import Segment, read_segments
from datasets import masks
from datasets.geometry import is_in_box
from ml.vision.base import Prompt
from ml.vision.outlines import finishing, heads
from ml.vision.outlines.heads import Cues, Head
from ml.vision.outlines.methods import DEFAULT_SAM_MODEL, load_outliner
from ml.vision.outlines.sam.drafts import Draft
from ml.vision.outlines.sam.networks import Networks
from ml.vision.outlines.sam.outliner import SamOutliner, quality_cues
from ml.vision.true_masks import runs_on_grid

SEGMENTS_AN_IMAGE = 6
CELLS_A_SEGMENT = 2048
ROUNDS_OF_CORRECTION = 3
GRABCUT_SHARE = 0.2
# Of the prompts: those that a person's hand would give, and those of a box alone.
JITTERED_SHARE, JITTER_PX, CLICKLESS_SHARE = 0.4, 3, 0.1
# So that the heads also work on a machine that lacks DINOv2's weights.
WITHOUT_LIKENESS_SHARE = 0.1
HIDDEN_UNITS, STEPS = 32, 2500

rng = np.random.default_rng(0)


@dataclass
class Lessons:
    """Cells drawn from each segment's grid, with what a head should say of them."""

    names: list[str] = field(default_factory=list)
    cues: list[NDArray[np.float16]] = field(default_factory=list)
    # For each cell: whether it is in the region, and whether the head is asked about it.
    marks: list[NDArray[np.bool_]] = field(default_factory=list)
    # Whether a positive score puts a cell in the region, or out of it.
    adds: list[bool] = field(default_factory=list)

    def add(
        self, cues: Cues, truth: NDArray[np.bool_], is_open: NDArray[np.bool_], *, adds: bool
    ) -> None:
        self.names, cells = list(cues), rng.integers(truth.size, size=CELLS_A_SEGMENT)
        drawn = [np.broadcast_to(cue, truth.shape).flat[cells] for cue in cues.values()]
        self.cues.append(np.stack(drawn, axis=1).astype(np.float16))
        self.marks.append(np.stack([truth.flat[cells], is_open.flat[cells]], axis=1))
        self.adds.append(adds)

    def fit(self) -> Head:
        """By cross-entropy, and by the IoU that would result, where a loss counts double."""
        cues, marks, adds = (
            torch.tensor(np.array(it)) for it in (self.cues, self.marks, self.adds)
        )
        needs_dino = torch.tensor(["like" in name for name in self.names])
        torch.manual_seed(0)
        linears = nn.Linear(len(self.names), HIDDEN_UNITS), nn.Linear(HIDDEN_UNITS, 1)
        network = nn.Sequential(linears[0], nn.ReLU(), linears[1])

        def loss() -> Tensor:
            rows, cells = (
                torch.randint(len(cues), (64, 1)),
                torch.randint(CELLS_A_SEGMENT, (64, 256)),
            )
            is_blanked = (torch.rand(64, 1, 1) < WITHOUT_LIKENESS_SHARE) & needs_dino
            scores = network(cues[rows, cells].float() * ~is_blanked)[..., 0]
            scores = torch.where(adds[rows], scores, -scores)
            truth, is_open = marks[rows, cells].float().unbind(dim=2)
            kept = (1 - is_open) * adds[rows]
            iou = _soft_iou(kept + is_open * scores.sigmoid(), truth)
            harm = (_soft_iou(kept + is_open * ~adds[rows], truth) - iou).relu()
            surprise = functional.binary_cross_entropy_with_logits(scores, truth, is_open)
            return surprise / 2 - iou.mean() + harm.mean()

        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.03, total_steps=STEPS)
        for _ in range(STEPS):
            optimizer.zero_grad()
            torch.autograd.backward(loss())
            optimizer.step()
            schedule.step()
        layers = [torch.vstack([layer.weight.T, layer.bias]) for layer in linears]
        return Head(self.names, [layer.detach().numpy().round(3) for layer in layers])


def _soft_iou(found: Tensor, truth: Tensor) -> Tensor:
    return (found * truth).sum(dim=1) / ((found + truth - found * truth).sum(dim=1) + 1)


def fit_estimate(examples: Sequence[tuple[Cues, float]]) -> Head:
    """A logistic regression of IoU on the cues."""
    names = list(examples[0][0])
    cues = torch.tensor([[*(its[name] for name in names), 1] for its, _ in examples])
    ious = torch.tensor([iou for _, iou in examples])
    weights = torch.zeros(len(names) + 1, requires_grad=True)
    optimizer = torch.optim.Adam([weights], 0.05)
    for _ in range(3000):
        optimizer.zero_grad()
        torch.autograd.backward(functional.binary_cross_entropy_with_logits(cues @ weights, ious))
        optimizer.step()
    return Head(names, [weights.detach().numpy().round(3)[:, None]])


def as_a_person_gives(prompt: Prompt, size_wh: tuple[int, int]) -> Prompt:
    if (draw := rng.random()) < CLICKLESS_SHARE:
        return Prompt(prompt.box_xyxy, None)
    if draw > CLICKLESS_SHARE + JITTERED_SHARE:
        return prompt
    centres_xy = np.array(prompt.extreme_points_xy) + 0.5
    clicks_xy = np.clip(centres_xy + rng.uniform(-JITTER_PX, JITTER_PX, (4, 2)), 0, size_wh)
    box_xyxy = [*clicks_xy.min(axis=0), *clicks_xy.max(axis=0)]
    return Prompt.from_stored(box_xyxy, clicks_xy.tolist(), [])


def choose_segments(folders: Sequence[Path], scratch: Path) -> list[Segment]:
    chosen = []
    for folder in folders:
        segments = read_segments(folder, scratch, scored=False)
        for picture, group in groupby(segments, key=lambda segment: segment.picture):
            its = list(group)
            for index in rng.permutation(len(its))[:SEGMENTS_AN_IMAGE]:
                prompt = as_a_person_gives(its[index].prompt, picture.size_wh)
                chosen.append(replace(its[index], prompt=prompt))
    return chosen


class Fitting:
    """Each round of corrections is made by the head that was fitted to the rounds before it."""

    def __init__(self, segments: list[Segment], networks: Networks) -> None:
        self.segments, self.fitted = segments, dict[str, Head]()
        self.outliner = SamOutliner(networks, views=len(segments), fitted=self.fitted)
        self.first_drafts: list[Draft] = []
        self.drafts: list[Draft] = []
        self.qualities: list[tuple[Cues, float]] = []

    def fit_first(self) -> None:
        lessons, asked = Lessons(), []
        for segment in self.segments:
            grid, cues = self.outliner.first_cues(segment.picture, segment.prompt)
            truth = runs_on_grid(segment.truth, segment.picture.size_wh[1], grid)
            lessons.add(cues, truth, np.ones_like(truth), adds=True)
            asked.append((_halved(cues), grid, segment.picture.size_wh))
        head = self.fitted["first"] = lessons.fit()
        self.first_drafts = [
            Draft.first(head(cues), grid, size_wh) for cues, grid, size_wh in asked
        ]
        self.drafts = list(self.first_drafts)
        self._note_qualities()

    def fit_corrections(self, lessons: Lessons) -> None:
        asked = {}
        for at, (segment, draft) in enumerate(zip(self.segments, self.drafts, strict=True)):
            manner = MANNERS[rng.integers(len(MANNERS))]
            click = next_click(draft.runs, segment.truth, draft.size_wh, manner, rng)
            if click and is_in_box(click.point_xy, draft.grid.window_xyxy):
                prompt = replace(segment.prompt, corrections=(*segment.prompt.corrections, click))
                self.segments[at] = replace(segment, prompt=prompt)
                cues = self.outliner.correction_cues(segment.picture, prompt, draft)
                truth = runs_on_grid(segment.truth, draft.size_wh[1], draft.grid)
                lessons.add(cues, truth, draft.covered != click.is_inside, adds=click.is_inside)
                asked[at] = click, _halved(cues)
        head = self.fitted["correction"] = lessons.fit()
        for at, (click, cues) in asked.items():
            self.drafts[at] = self.drafts[at].corrected(click, head(cues))
        self._note_qualities()

    def fit_estimates(self) -> None:
        self.fitted["quality"] = fit_estimate(self.qualities)
        shapes = []
        for segment, first in zip(self.segments, self.first_drafts, strict=True):
            if rng.random() < GRABCUT_SHARE:
                cut = load_outliner("grabcut").outline(segment.picture, segment.prompt).segmentation
                for runs in (masks.runs_of(cut, first.size_wh), first.runs):
                    cues = finishing.shape_cues(runs, segment.prompt, first.size_wh)
                    shapes.append((cues, masks.runs_iou(runs, segment.truth)))
        self.fitted["shape quality"] = fit_estimate(shapes)

    def _note_qualities(self) -> None:
        pairs = list(zip(self.segments, self.drafts, strict=True))
        ious = [masks.runs_iou(draft.runs, segment.truth) for segment, draft in pairs]
        cues = [quality_cues(draft, segment.prompt) for segment, draft in pairs]
        self.qualities += zip(cues, ious, strict=True)
        print(f"Mean IoU of what it learns from: {100 * np.mean(ious):.1f}", flush=True)


def _halved(cues: Cues) -> Cues:
    return {name: np.asarray(cue, np.float16) for name, cue in cues.items()}


def write(fitted: dict[str, Head]) -> None:
    """A line for each head."""
    lines = [
        f"{json.dumps(name)}: "
        + json.dumps(
            {
                "cues": head.cue_names,
                "layers": [layer.astype(float).round(3).tolist() for layer in head.layers],
            },
            separators=(",", ":"),
        )
        for name, head in fitted.items()
    ]
    heads.FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the heads that weigh an outline's cues.")
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        segments = choose_segments(parser.parse_args().folders, Path(scratch))
        fitting, corrections = Fitting(segments, Networks.load(DEFAULT_SAM_MODEL)), Lessons()
        fitting.fit_first()
        for _ in range(ROUNDS_OF_CORRECTION):
            fitting.fit_corrections(corrections)
        fitting.fit_estimates()
    write(fitting.fitted)


if __name__ == "__main__":
    main()
