"""Real masks to outline, split into those that are scored and those that may be learnt from.

A folder holds annotations.json in COCO's format, and its pictures in images/. If it also has a
benchmark_ids.json, as {"thing": [...], "stuff": [...]}, those annotations are scored, and the
images whose `split` is "train" are learnt from. Otherwise its masks are taken to be of whole
classes: the largest connected part of each is a segment. Then, in order of id, every eighth image
is scored, and every other one of the rest is learnt from.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from benchmarks.coco_outlines import read_outlines
from datasets import masks
from datasets.masks import MaskPatch, Runs, Segmentation
from ml.data.pictures import FilePicture
from ml.vision.base import Prompt
from ml.vision.geometry import Grid
from ml.vision.outlines.scoring import exact_prompt
from ml.vision.true_masks import mask_on_grid

LEAST_PIXELS = 1000
SCORED_EVERY = 8


@dataclass(frozen=True, eq=False)
class Segment:
    kind: str
    picture: FilePicture
    truth: Runs
    prompt: Prompt


def read_segments(folder: Path, scratch: Path, *, scored: bool) -> Iterator[Segment]:
    """Image by image."""
    coco = json.loads((folder / "annotations.json").read_text(encoding="utf-8"))
    listed = folder / "benchmark_ids.json"
    ids_by_kind = json.loads(listed.read_text()) if listed.exists() else {}
    kinds = {pk: kind for kind, ids in ids_by_kind.items() for pk in ids}
    images = sorted(coco["images"], key=lambda image: image["id"])
    for image in images:
        image["file_name"] = Path(image["file_name"]).name
    if kinds:
        coco["images"] = [each for each in images if (each["split"] == "train") != scored]
    else:
        turns = [0] if scored else range(2, SCORED_EVERY, 2)
        coco["images"] = [each for at, each in enumerate(images) if at % SCORED_EVERY in turns]
    for _, picture, outlines in read_outlines(coco, folder / "images", scratch, with_crowds=True):
        size_wh = picture.size_wh
        for pk, _, segmentation in outlines:
            truth = segmentation if kinds else _largest_part(segmentation, size_wh)
            is_large = masks.segmentation_area(truth, size_wh) >= LEAST_PIXELS
            if pk in kinds if kinds and scored else is_large:
                runs, prompt = masks.runs_of(truth, size_wh), exact_prompt(truth, size_wh)
                yield Segment(kinds.get(pk, "all"), picture, runs, prompt)


def _largest_part(segmentation: Segmentation, size_wh: tuple[int, int]) -> Segmentation:
    mask = mask_on_grid(segmentation, size_wh, Grid((0, 0, *size_wh), size_wh))
    _, parts, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    largest = parts == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax()
    return masks.rle_of(masks.patch_runs(MaskPatch(largest, (0, 0)), size_wh[1]), size_wh)
