"""How well each outline method recovers human masks from their extreme points.

    python -m benchmarks.outlines FOLDER [--method NAME]

FOLDER holds images/, a COCO annotations.json, and benchmark_ids.json, which lists the
annotations to score as {"thing": [...], "stuff": [...]}.
"""

import argparse
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from datasets.masks import Segmentation, encode_patch
from ml.pictures import FilePicture
from ml.vision.outliners import METHODS, load_outliner
from ml.vision.outlining import Outliner, Prompt

JITTER_PX = 5


@dataclass(frozen=True)
class Segment:
    kind: str
    picture: FilePicture
    truth_rle: dict[str, Any]
    exact: Prompt
    jittered: Prompt


def as_rle(segmentation: Segmentation, size_wh: tuple[int, int]) -> dict[str, Any]:
    if isinstance(segmentation, list):
        return dict(coco_mask.merge(coco_mask.frPyObjects(segmentation, size_wh[1], size_wh[0])))
    return segmentation


def extreme_pixels_xy(mask: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The left, top, right and bottom pixels; the median one where several tie."""
    pixels_xy = np.argwhere(mask)[:, ::-1]
    extremes = []
    for pick, axis in ((np.min, 0), (np.min, 1), (np.max, 0), (np.max, 1)):
        tied = pixels_xy[pixels_xy[:, axis] == pick(pixels_xy[:, axis])]
        extremes.append(tied[len(tied) // 2])
    return np.array(extremes)


def prompt_from(points_xy: NDArray[Any], *, point_size_px: int) -> Prompt:
    x0, y0 = points_xy.min(axis=0).tolist()
    x1, y1 = (points_xy.max(axis=0) + point_size_px).tolist()
    return Prompt((x0, y0, x1, y1), tuple((x, y) for x, y in points_xy.tolist()))


def read_segments(folder: Path, ids_by_kind: dict[str, list[int]]) -> Iterator[Segment]:
    """The chosen segments, image by image, as the product outlines them."""
    coco = json.loads((folder / "annotations.json").read_text())
    kinds = {identifier: kind for kind, ids in ids_by_kind.items() for identifier in ids}
    names = {image["id"]: image["file_name"] for image in coco["images"]}
    for annotation in sorted(coco["annotations"], key=lambda annotation: annotation["image_id"]):
        if annotation["id"] not in kinds:
            continue
        name = names[annotation["image_id"]]
        picture = FilePicture(folder / "images" / name, key=name)
        truth_rle = as_rle(annotation["segmentation"], picture.size_wh)
        pixels_xy = extreme_pixels_xy(coco_mask.decode(truth_rle))
        jitter = np.random.default_rng(annotation["id"]).uniform(-JITTER_PX, JITTER_PX, (4, 2))
        clicks_xy = np.clip(pixels_xy + 0.5 + jitter, 0, picture.size_wh)
        yield Segment(
            kinds[annotation["id"]],
            picture,
            truth_rle,
            exact=prompt_from(pixels_xy, point_size_px=1),
            jittered=prompt_from(clicks_xy, point_size_px=0),
        )


def stored_iou(outliner: Outliner, segment: Segment, prompt: Prompt) -> float:
    size_wh = segment.picture.size_wh
    stored = encode_patch(outliner.outline(segment.picture, prompt), size_wh)
    return 100 * float(coco_mask.iou([as_rle(stored, size_wh)], [segment.truth_rle], [0])[0, 0])


def score(outliner: Outliner, segments: list[Segment]) -> list[str]:
    """One row of the table. Only exact clicks are timed: they pay for encoding the image."""
    exact, jittered, seconds = [], [], 0.0
    for segment in segments:
        start = time.perf_counter()
        exact.append(stored_iou(outliner, segment, segment.exact))
        seconds += time.perf_counter() - start
        jittered.append(stored_iou(outliner, segment, segment.jittered))
    is_thing = np.array([segment.kind == "thing" for segment in segments])
    cells = []
    for ious in (np.array(exact), np.array(jittered)):
        cells.append(f"{ious.mean():.1f} ± {ious.std(ddof=1) / np.sqrt(len(ious)):.1f}")
        cells.append(f"{ious[is_thing].mean():.1f} / {ious[~is_thing].mean():.1f}")
    return [*cells, f"{seconds / len(segments):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Mean IoU of each outline method.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", choices=METHODS, action="append", help="default: all")
    arguments = parser.parse_args()
    ids_by_kind = json.loads((arguments.folder / "benchmark_ids.json").read_text())
    segments = list(read_segments(arguments.folder, ids_by_kind))
    print("| Method | Exact | Things / stuff | Jittered | Things / stuff | Seconds a region |")
    print("|---|---|---|---|---|---|")
    for method in arguments.method or METHODS:
        cells = [f"`{method}`", *score(load_outliner(method), segments)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
