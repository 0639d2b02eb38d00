"""Imports a COCO file, trains a detector as `impasto train` does, and scores it with pycocotools.

    python -m benchmarks.detectors FOLDER [--method NAME] [--seed N] [--home FOLDER]

FOLDER holds images/ and an annotations.json whose images have a `split`. If they have a `source`,
each source's test images are scored apart. With --home the project is kept there.
"""

import argparse
import contextlib
import io
import json
import os
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import django
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

if TYPE_CHECKING:
    from ml.models import ModelVersion

PROJECT = "benchmark"


def main() -> None:
    parser = argparse.ArgumentParser(description="AP of a detector on a COCO file's test images.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", default="dinov2")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--home")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("DATABASE_URL", None)
        os.environ["IMPASTO_HOME"] = arguments.home or scratch
        os.environ["DJANGO_SETTINGS_MODULE"] = "impasto.settings"
        django.setup()
        version = train(arguments.folder, arguments.method, arguments.seed)
        report(version, arguments.folder / "annotations.json")


def train(folder: Path, method: str, seed: int) -> "ModelVersion":
    from django.core.management import call_command

    from ml.models import ModelVersion

    call_command("ingest", PROJECT, folder / "images", annotations=folder / "annotations.json")
    began = time.process_time()
    call_command("train", PROJECT, "detector", method=method, seed=seed, fresh=True)
    version = ModelVersion.objects.filter(project__slug=PROJECT).latest("id")
    print(
        f"\nTrained in {version.seconds / 60:.1f} minutes on {version.hardware}; "
        f"{(time.process_time() - began) / 60:.1f} CPU minutes with the scoring. {version.settings}"
    )
    return version


def report(version: "ModelVersion", annotations: Path) -> None:
    from datasets.models import Split
    from ml.data.examples import read_examples
    from ml.kinds import MODEL_KINDS
    from ml.kinds.detector import detect
    from ml.training import weights
    from ml.vision.detectors.scoring import score_detections

    project, material_ids = version.project, version.class_ids
    category_ids = [project.materials.get(pk=pk).category_id for pk in material_ids]
    by_source: dict[str, dict[str, int]] = defaultdict(dict)
    for entry in json.loads(annotations.read_text())["images"]:
        if entry.get("split") == Split.TEST:
            by_source[entry.get("source", "all")][entry["file_name"]] = entry["id"]

    print("\n| Test images | Count | AP50 | 95% interval | AP | AP50, settled pairs |")
    print("|---|---|---|---|---|---|")
    for source, ids in sorted(by_source.items()):
        images = project.images.filter(source_name__in=ids).order_by("id")
        regions = MODEL_KINDS["detector"].regions(project, Split.TEST)
        examples = read_examples(images, regions, material_ids)
        pictures = [example.picture for example in examples]
        found = list(detect(weights.loaded(version, lambda *_: None), pictures, material_ids))
        results = [
            {
                "image_id": ids[image.source_name],
                "category_id": category_ids[one.class_index],
                "bbox": [x0, y0, x1 - x0, y1 - y0],
                "score": one.score,
            }
            for image, its in zip(images, found, strict=True)
            for one in its
            for x0, y0, x1, y1 in [one.box_xyxy]
        ]
        ap, ap50 = coco_ap(annotations, results, list(ids.values()))
        own = score_detections(examples, found, class_count=len(material_ids), seed=0)
        assert own.ap50
        assert own.settled_ap50
        print(
            f"| `{source}` | {len(ids)} | {ap50:.3f} | {own.ap50.low:.3f} to {own.ap50.high:.3f} "
            f"| {ap:.3f} | {own.settled_ap50.value:.3f} |",
            flush=True,
        )


def coco_ap(annotations: Path, results: list[Any], image_ids: list[int]) -> tuple[float, float]:
    """AP and AP50, against the file as it was given."""
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(annotations)
        truth.dataset.setdefault("info", {})
        evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
        evaluation.params.imgIds = image_ids
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return float(evaluation.stats[0]), float(evaluation.stats[1])


if __name__ == "__main__":
    main()
