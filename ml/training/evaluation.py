"""Scores a version against the labels as they are today."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import Any

from common.progress import PhasedProgress
from datasets.models import Project, Split
from ml.data.examples import load_examples, read_examples
from ml.kinds import MODEL_KINDS
from ml.models import ModelVersion
from ml.training import weights
from ml.vision.examples import Example


class Benchmark:
    """One split's labels, read once, so that these versions meet the very same ones."""

    def __init__(
        self,
        split: Split,
        *versions: ModelVersion,
        project: Project | None = None,
        only: Collection[int] | None = None,
    ) -> None:
        """The labels are those of the versions' own project and of every class, unless given."""
        project = project or versions[0].project
        self.kind, self.split = MODEL_KINDS[versions[0].kind], split
        every = self.kind.classes(project)
        self.names = {pk: name for pk, name in every.items() if only is None or pk in only}
        seen = _images_seen_elsewhere(versions, project)
        regions = self.kind.regions(project, split).exclude(image__in=seen)
        self.machine_made = self.kind.count_machine_made(regions)
        images = self.kind.images(project, split).exclude(pk__in=seen)
        self.examples: list[Example] = read_examples(
            images, regions, list(self.names), self.kind.class_field
        )
        self.region_count = sum(len(example.instances) for example in self.examples)

    def score(self, version: ModelVersion, progress: PhasedProgress) -> dict[str, Any] | None:
        """None if the split has no labels. Its `samples` name materials by id."""
        if not self.region_count:
            return None

        def report(phase: str, done: int, total: int) -> None:
            progress(f"Scoring {version} on {self.split}", done, total)

        class_ids = list(self.names)
        scores = self.kind.score(weights.loaded(version, report), self.examples, class_ids)
        for sample in scores.samples:
            for shape in sample["shapes"]:
                shape["material_id"] = class_ids[shape.pop("class_index")]
        return {
            "classes": list(self.names.values()),
            "class_ids": class_ids,
            "images": len(self.examples),
            "regions": self.region_count,
            "machine_made_references": self.machine_made,
            "figures": {key: its and asdict(its) for key, its in scores.figures.items()},
            "by_class": dict(zip(self.names.values(), scores.by_class, strict=True)),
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


def _images_seen_elsewhere(versions: Sequence[ModelVersion], project: Project) -> list[int]:
    """Another project's weights may have been trained on images that are held out here."""
    hashes: set[str] = set()
    for version in versions:
        source = version.started_from if version.project == project else version
        while source:
            hashes |= {example.picture.key for example in load_examples(source.data_name)}
            source = source.started_from
    held_out = project.images.exclude(split=Split.TRAIN)
    return [pk for pk, sha256 in held_out.values_list("id", "sha256") if sha256 in hashes]
