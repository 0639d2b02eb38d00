"""How well each outline method recovers human masks from their extreme points.

    python -m benchmarks.outlines COCO [--images FOLDER] [--method NAME]
                                  [--dextr-weights FILE | --save-dextr FILE] [--dextr-steps N]

It prints Table 3 of van Zuijlen et al., "Materials in Paintings", 2021, for a COCO file, or for a
folder that holds an annotations.json. The pictures are in images/ beside that file.

DEXTR learns from the images whose `split` is "train", and every method is scored on the others.
If a benchmark_ids.json lies beside the file, only the annotations that it lists are scored, and
also by kind and with jittered clicks: {"thing": [...], "stuff": [...]}.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from benchmarks.coco_outlines import read_outlines
from benchmarks.markdown import print_table
from datasets.masks import Segmentation
from ml.data.pictures import FilePicture
from ml.vision.base import Outliner, Prompt, WeightsUnavailable
from ml.vision.examples import Example, Instance
from ml.vision.nets import hardware
from ml.vision.nets.training import Run
from ml.vision.outlines import dextr
from ml.vision.outlines.methods import METHODS, load_outliner
from ml.vision.outlines.scoring import SegmentScore, exact_prompt, stored_iou, summarise

ALL_METHODS = tuple(dict.fromkeys((*METHODS, "dextr")))
JITTER_PX = 5
SEED = 0


@dataclass(frozen=True)
class Segment:
    annotation_id: int
    picture: FilePicture
    is_for_training: bool
    class_index: int
    truth: Segmentation
    exact: Prompt

    def jittered(self) -> Prompt:
        jitter = np.random.default_rng(self.annotation_id).uniform(-JITTER_PX, JITTER_PX, (4, 2))
        centres_xy = np.array(self.exact.extreme_points_xy) + 0.5
        clicks_xy = np.clip(centres_xy + jitter, 0, self.picture.size_wh)
        (x0, y0), (x1, y1) = clicks_xy.min(axis=0).tolist(), clicks_xy.max(axis=0).tolist()
        return Prompt((x0, y0, x1, y1), tuple((x, y) for x, y in clicks_xy.tolist()))


@dataclass
class Result:
    """One method's IoU for each segment in turn, and the time that the exact clicks took."""

    exact: list[SegmentScore] = field(default_factory=list)
    jittered: list[float] = field(default_factory=list)
    seconds: float = 0


def read_segments(coco: dict[str, Any], images: Path, scratch: Path) -> Iterator[Segment]:
    """Image by image, as the product outlines them."""
    for image, picture, outlines in read_outlines(coco, images, scratch):
        is_for_training = image.get("split") == "train"
        for annotation_id, class_index, truth in outlines:
            exact = exact_prompt(truth, picture.size_wh)
            yield Segment(annotation_id, picture, is_for_training, class_index, truth, exact)


def train_dextr(
    segments: list[Segment], scratch: Path, *, steps: int | None, save_to: Path | None
) -> Outliner:
    examples = [
        Example(picture, tuple(Instance(0, its.exact.box_xyxy, None, its.truth) for its in group))
        for picture, group in groupby(segments, key=lambda segment: segment.picture)
    ]
    settings = dextr.default_settings(len(examples))
    if steps:
        settings = dextr.Settings.model_validate(settings.model_dump() | {"steps": steps})

    def report(losses: list[float]) -> None:
        loss = np.mean(losses[-50:])
        print(f"Step {len(losses)} of {settings.steps}: loss {loss:.3f}", file=sys.stderr)

    wall_start, cpu_start = time.perf_counter(), time.process_time()
    run = Run(SEED, scratch / "dextr", on_checkpoint=report)
    weights = dextr.train(examples, class_count=1, settings=settings, run=run)
    story = (
        f"DEXTR learned from {len(segments):,} segments in {len(examples):,} images in "
        f"{(time.perf_counter() - wall_start) / 60:.1f} minutes, "
        f"{(time.process_time() - cpu_start) / 60:.1f} of CPU time ({hardware.describe()})."
    )
    if save_to:
        save_file(weights, save_to, {"settings": settings.model_dump_json(), "story": story})
    print(f"{story} Settings: {settings}\n", flush=True)
    return dextr.load(weights, class_count=1, settings=settings)


def read_dextr(path: Path) -> Outliner:
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
    if not {"settings", "story"} <= metadata.keys():
        sys.exit(f"{path} was not written by --save-dextr.")
    settings = dextr.Settings.model_validate_json(metadata["settings"])
    print(f"{metadata['story']} Settings: {settings}\n", flush=True)
    return dextr.load(load_file(path), class_count=1, settings=settings)


def measure(outliner: Outliner, segments: list[Segment], *, with_jitter: bool) -> Result:
    """Only exact clicks are timed: they pay for encoding the image."""
    result = Result()
    for segment in segments:
        picture, start = segment.picture, time.perf_counter()
        iou = stored_iou(outliner, picture, segment.exact, segment.truth)
        result.seconds += time.perf_counter() - start
        result.exact.append(SegmentScore(picture.key, segment.class_index, iou))
        if with_jitter:
            result.jittered.append(stored_iou(outliner, picture, segment.jittered(), segment.truth))
    return result


def print_table_3(results: dict[str, Result], segments: list[Segment], names: list[str]) -> None:
    scores = [summarise(each.exact, class_count=len(names), seed=SEED) for each in results.values()]
    overall = [
        [
            f"`{method}`",
            percent(score.class_mean_iou),
            percent(score.mean_iou.value),
            f"{percent(score.mean_iou.low)} to {percent(score.mean_iou.high)}",
            f"{result.seconds / len(segments):.2f}",
        ]
        for (method, result), score in zip(results.items(), scores, strict=True)
    ]
    print_table(
        ["Method", "mIOU", "IoU per segment", "95% interval by image", "Seconds a region"], overall
    )
    counts = np.bincount([segment.class_index for segment in segments])
    by_class = [
        [names[index], str(counts[index]), *(percent(its.iou_by_class[index]) for its in scores)]
        for index in np.flatnonzero(counts)
    ]
    print_table(["Class", "Segments", *(f"`{method}`" for method in results)], sorted(by_class))


def print_kinds(results: dict[str, Result], kinds: list[str]) -> None:
    """Means with their standard errors, for exact and for jittered clicks."""
    names = list(dict.fromkeys(sorted(kinds, reverse=True)))
    rows = []
    for method, result in results.items():
        rows.append([f"`{method}`"])
        for ious in (np.array([each.iou for each in result.exact]), np.array(result.jittered)):
            error = ious.std(ddof=1) / np.sqrt(len(ious))
            by_kind = (percent(ious[np.array(kinds) == name].mean()) for name in names)
            rows[-1] += [f"{percent(ious.mean())} ± {percent(error)}", " / ".join(by_kind)]
    title = " / ".join(names).capitalize()
    print_table(["Method", "Exact", title, "Jittered", title], rows)


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Mean IoU of each outline method.")
    parser.add_argument("coco", type=Path, help="a COCO file, or a folder with annotations.json")
    parser.add_argument("--images", type=Path, help="default: images/ beside the COCO file")
    parser.add_argument("--method", choices=ALL_METHODS, action="append", help="default: all")
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument("--save-dextr", type=Path, help="keep the trained weights in this file")
    weights.add_argument("--dextr-weights", type=Path, help="use such a file, and do not train")
    parser.add_argument("--dextr-steps", type=int, help="default: as the product would choose")
    arguments = parser.parse_args()
    if arguments.coco.is_dir():
        arguments.coco /= "annotations.json"
    for path in (arguments.coco, arguments.dextr_weights):
        if path and not path.is_file():
            parser.error(f"there is no file {path}")
    if arguments.save_dextr and not arguments.save_dextr.parent.is_dir():
        parser.error(f"there is no folder {arguments.save_dextr.parent}")
    return arguments


def read_kinds(path: Path) -> dict[int, str]:
    ids_by_kind = json.loads(path.read_text()) if path.exists() else {}
    return {annotation_id: kind for kind, ids in ids_by_kind.items() for annotation_id in ids}


def compare(arguments: argparse.Namespace, scratch: Path) -> None:
    coco = json.loads(arguments.coco.read_text(encoding="utf-8"))
    kinds = read_kinds(arguments.coco.with_name("benchmark_ids.json"))
    images = arguments.images or arguments.coco.with_name("images")
    segments = list(read_segments(coco, images, scratch))
    scored = [s for s in segments if (s.annotation_id in kinds if kinds else not s.is_for_training)]
    if not scored:
        sys.exit("There is nothing to score: no image outside `train` has a segmentation.")
    scored_pictures = {segment.picture for segment in scored}
    training = [s for s in segments if s.is_for_training and s.picture not in scored_pictures]
    print(f"Scoring {len(scored):,} segments in {len(scored_pictures):,} images.\n", flush=True)

    results = {}
    for method in arguments.method or ALL_METHODS:
        if method != "dextr":
            outliner = load_outliner(method)
        elif arguments.dextr_weights:
            outliner = read_dextr(arguments.dextr_weights)
        elif training:
            steps, save_to = arguments.dextr_steps, arguments.save_dextr
            outliner = train_dextr(training, scratch, steps=steps, save_to=save_to)
        else:
            print('DEXTR is left out: give images a `split` of "train", or use --dextr-weights.\n')
            continue
        results[method] = measure(outliner, scored, with_jitter=bool(kinds))
    if results:
        print_table_3(results, scored, [category["name"] for category in coco["categories"]])
    if results and kinds:
        print_kinds(results, [kinds[segment.annotation_id] for segment in scored])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            compare(parse_arguments(), Path(scratch))
        except WeightsUnavailable as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
