"""Scores a version against the labels as they are today."""

from collections.abc import Sequence
from typing import Any

from datasets.models import Split
from jobs.progress import PhasedProgress
from ml import weights
from ml.examples import load_examples, read_examples
from ml.kinds import KINDS
from ml.models import ModelVersion
from ml.vision.examples import Example


class Benchmark:
    """One split's labels, read once, so that these versions meet the very same ones."""

    def __init__(self, split: Split, *versions: ModelVersion) -> None:
        project, self.kind, self.split = versions[0].project, KINDS[versions[0].kind], split
        materials = project.materials.filter(retired=False)
        self.names = dict(materials.values_list("id", "name"))
        seen = _images_seen_elsewhere(versions)
        regions = self.kind.regions(project, split).exclude(image__in=seen)
        self.machine_made = self.kind.count_machine_made(regions)
        self.examples: list[Example] = read_examples(
            self.kind.images(project, split).exclude(pk__in=seen), regions, list(self.names)
        )
        self.region_count = sum(len(example.instances) for example in self.examples)

    def score(self, version: ModelVersion, progress: PhasedProgress) -> dict[str, Any] | None:
        """None if the split has no labels. Its `samples` name materials by id."""
        if not self.region_count:
            return None

        def report(phase: str, done: int, total: int) -> None:
            progress(f"Scoring {version} on {self.split}", done, total)

        material_ids, model = list(self.names), weights.load_model(version)
        scores = self.kind.score(version, model, self.examples, material_ids, report)
        for sample in scores.samples:
            for shape in sample["shapes"]:
                shape["material_id"] = material_ids[shape.pop("class_index")]
        return {
            "materials": list(self.names.values()),
            "images": len(self.examples),
            "regions": self.region_count,
            "machine_made_references": self.machine_made,
            "figures": scores.figures,
            "by_material": dict(zip(self.names.values(), scores.by_class, strict=True)),
            "samples": scores.samples,
        } | ({"confusion": scores.confusion} if scores.confusion else {})


def evaluate(version: ModelVersion, progress: PhasedProgress) -> dict[str, Any]:
    """By split. The version's stored scores stay as they were."""
    scores = {}
    for split in (Split.VAL, Split.TEST):
        scores[split.value] = Benchmark(split, version).score(version, progress)
        take_samples(scores[split.value])
    return scores


def take_samples(scores: dict[str, Any] | None) -> list[dict[str, Any]]:
    return list(scores.pop("samples")) if scores else []


def _images_seen_elsewhere(versions: Sequence[ModelVersion]) -> list[int]:
    """Borrowed weights may have been trained on images that are held out here."""
    hashes: set[str] = set()
    for version in versions:
        source = version.started_from
        while source:
            hashes |= {example.picture.key for example in load_examples(source.data_name)}
            source = source.started_from
    held_out = versions[0].project.images.exclude(split=Split.TRAIN)
    return [pk for pk, sha256 in held_out.values_list("id", "sha256") if sha256 in hashes]
