"""How right SAM's outlines are after each correction, and how well their estimates rank them.

    python -m benchmarks.corrected_outlines FOLDER... [--manner largest|deepest|careless]...

The folders are as `benchmarks.segments` reads them. The outliner is the one that the model service
calls, and each outline is scored as it would be stored.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr

from benchmarks.corrections import MANNERS, Manner, next_click
from benchmarks.markdown import print_table
from benchmarks.segments import Segment, read_segments
from datasets import masks
from ml.vision.base import Outliner
from ml.vision.outlines.methods import load_outliner

CORRECTIONS = 5
POOR_IOU = 0.7


def play(
    outliner: Outliner, segment: Segment, manner: Manner, corrections: int
) -> list[list[float]]:
    """The IoU and the estimate, with no correction and after each."""
    prompt, size_wh, rng = segment.prompt, segment.picture.size_wh, np.random.default_rng(0)
    steps = []
    for _ in range(corrections + 1):
        drawing = outliner.outline(segment.picture, prompt)
        runs = masks.runs_of(drawing.segmentation, size_wh)
        steps.append([masks.runs_iou(runs, segment.truth), drawing.quality])
        if click := next_click(runs, segment.truth, size_wh, manner, rng):
            prompt = replace(prompt, corrections=(*prompt.corrections, click))
    return steps


def corrections_row(ious: NDArray[np.float64]) -> list[str]:
    gains = np.diff(ious[:, :4])
    means = [f"{100 * mean:.1f}" for mean in ious.mean(axis=0)]
    return [str(len(ious)), *means, *(f"{(gains < -loss).mean():.1%}" for loss in (0, 0.01))]


def estimates_row(steps: NDArray[np.float64]) -> list[str]:
    """From segments x (IoU, estimate)."""
    ious, estimates = steps.T
    worst_fifth = np.argsort(estimates)[: len(ious) // 5]
    poor = ious < POOR_IOU
    return [
        f"{spearmanr(ious, estimates).statistic:.2f}",
        f"{100 * np.abs(ious - estimates).mean():.1f}",
        f"{poor[worst_fifth].sum()} of {poor.sum()}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Mean IoU after each correction.")
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path)
    parser.add_argument("--manner", choices=MANNERS, action="append", help="default: largest")
    parser.add_argument("--corrections", type=int, default=CORRECTIONS)
    asked = parser.parse_args()
    manners, sam, grabcut = asked.manner or MANNERS[:1], *map(load_outliner, ("sam", "grabcut"))
    corrected, estimated = [], []
    for folder in asked.folders:
        with tempfile.TemporaryDirectory() as scratch:
            segments = list(read_segments(folder, Path(scratch), scored=True))
            played = np.array(
                [[play(sam, each, it, asked.corrections) for it in manners] for each in segments]
            )
            cut = np.array([play(grabcut, each, manners[0], 0)[0] for each in segments])
        kinds = np.array([segment.kind for segment in segments])
        for at, manner in enumerate(manners):
            for kind in dict.fromkeys(["all", *kinds] if at == 0 else ["all"]):
                ious = played[(kinds == kind) | (kind == "all"), at, :, 0]
                corrected.append([folder.name, kind, manner, *corrections_row(ious)])
        for name, steps in (
            ("sam", played[:, 0, 0]),
            ("sam, corrected", played[:, 0, 1]),
            ("grabcut", cut),
        ):
            estimated.append([folder.name, name, *estimates_row(steps)])
    counts = map(str, range(asked.corrections + 1))
    print_table(["Set", "Kind", "Clicks", "Segments", *counts, "Worse", "By a point"], corrected)
    print_table(["Set", "Outlines", "Spearman", "Mean error", "Poor in the worst fifth"], estimated)


if __name__ == "__main__":
    main()
