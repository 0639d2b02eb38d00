"""Scores a version against the labels as they are today."""

from typing import Any

from datasets.models import Project, Split
from jobs.progress import PhasedProgress
from ml import weights
from ml.examples import read_examples
from ml.kinds import KINDS
from ml.models import ModelVersion
from ml.vision.examples import Example


class Benchmark:
    """One split's labels, read once, so that several versions meet the very same ones."""

    def __init__(self, project: Project, kind_name: str, split: Split) -> None:
        self.kind, self.split = KINDS[kind_name], split
        materials = project.materials.filter(retired=False)
        self.names = dict(materials.values_list("id", "name"))
        regions = self.kind.regions(project, split)
        self.machine_made = self.kind.count_machine_made(regions)
        self.examples: list[Example] = read_examples(
            self.kind.images(project, split), regions, list(self.names)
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
            "images": len(self.examples),
            "regions": self.region_count,
            "machine_made_references": self.machine_made,
            "figures": scores.figures,
            "by_material": dict(zip(self.names.values(), scores.by_class, strict=True)),
            "samples": scores.samples,
        }


def evaluate(version: ModelVersion, progress: PhasedProgress) -> dict[str, Any]:
    """By split. The version's stored scores stay as they were."""
    scores = {}
    for split in (Split.VAL, Split.TEST):
        scores[split.value] = Benchmark(version.project, version.kind, split).score(
            version, progress
        )
        take_samples(scores[split.value])
    return scores


def take_samples(scores: dict[str, Any] | None) -> list[dict[str, Any]]:
    return list(scores.pop("samples")) if scores else []


def headline(version: ModelVersion, scores: dict[str, Any]) -> float:
    return float(scores["figures"][KINDS[version.kind].headline]["value"])
