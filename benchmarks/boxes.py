"""Whether merging several workers' boxes beats one worker, by F1 at an IoU of 0.5.

    python -m benchmarks.boxes FOLDER [--seeds N]

FOLDER holds boxes.csv (item, worker, left, top, right, bottom) and truth.csv (the same without
worker). Each seed draws the workers of each image afresh. Every row of a block scores the same
images: those with enough workers.
"""

import argparse
import csv
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from annotation.consensus.boxes import Box, match_boxes, merge_boxes

MATCH_IOU = 0.5
# None is every worker that the image has.
TEAM_SIZES = (2, 3, 5, None)


def read_boxes(path: Path) -> dict[str, list[list[Box]]]:
    """For each item, each worker's boxes."""
    boxes: dict[str, dict[str, list[Box]]] = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader(path.read_text().splitlines()):
        box = [float(row[edge]) for edge in ("left", "top", "right", "bottom")]
        boxes[row["item"]][row.get("worker", "")].append(box)
    return {item: list(by_worker.values()) for item, by_worker in boxes.items()}


def candidates(team: list[list[Box]]) -> Iterator[tuple[str, list[Box]]]:
    merged = merge_boxes(team)
    yield "one worker", team[0]
    yield "merged, all kept", [box.box_xyxy for box in merged]
    yield "merged, support 2+", [box.box_xyxy for box in merged if box.support >= 2]


def precision_recall_f1(drawn_and_true: Iterable[tuple[list[Box], list[Box]]]) -> list[float]:
    matched, drawn, true = np.sum(
        [(len(match_boxes(a, b, MATCH_IOU)), len(a), len(b)) for a, b in drawn_and_true], axis=0
    )
    return [matched / drawn, matched / true, 2 * matched / (drawn + true)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    drawn = read_boxes(arguments.folder / "boxes.csv")
    truth = {item: boxes for item, [boxes] in read_boxes(arguments.folder / "truth.csv").items()}

    for size in TEAM_SIZES:
        items = [item for item in drawn if item in truth and len(drawn[item]) >= (size or 1)]
        if not items:
            continue
        scores = defaultdict(list)
        for seed in range(arguments.seeds):
            chance = random.Random(seed)
            pairs = defaultdict(list)
            for item in items:
                team = chance.sample(drawn[item], size or len(drawn[item]))
                for name, boxes in candidates(team):
                    pairs[name].append((boxes, truth[item]))
            for name in pairs:
                scores[name].append(precision_recall_f1(pairs[name]))

        print(f"\n{size or 'all'} workers, {len(items)} images: precision, recall, F1")
        for name, runs in scores.items():
            print(f"  {name:20}", *(f"{figure:.3f}" for figure in np.mean(runs, axis=0)))


if __name__ == "__main__":
    main()
