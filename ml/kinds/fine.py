"""The `fine` model, which chooses among the fine labels of a region's material."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from common.progress import PhasedProgress
from datasets import changes
from datasets.models import FineLabel, Origin, Project, Region, Split
from ml.data.examples import vouched_regions
from ml.data.fine_labels import Vocabulary, crop_of, live_labels
from ml.kinds.base import MIN_SCORE, ModelKind, Scores
from ml.models import ModelVersion
from ml.vision.examples import Example
from ml.vision.fine.scoring import score_labels

REGIONS_PER_BATCH = 256


class FineKind(ModelKind):
    name = "fine"
    title = "Fine labels"
    summary = "Tells a material's fine labels apart, and shows the cues that it goes by."
    label_name = "fine labels"
    advice = "Label regions in the fine stage, or import a COCO file with fine labels."
    methods = {"dinov2": "ml.vision.fine.dinov2"}
    figure_titles = {"mean_f1": "Mean F1", "accuracy": "Accuracy"}
    compared_on = "mean_f1"
    class_figure_title = "F1"
    caveat = "It is told each region's material, and chooses among that material's labels."
    class_field = "fine_label"
    scored_unit = "regions"
    suggests = "fine labels"

    def classes(self, project: Project) -> dict[int, str]:
        labels = live_labels(project)
        counts = Counter(label.material_id for label in labels)
        return {
            label.pk: f"{label.material} · {label}"
            for label in labels
            if counts[label.material_id] > 1
        }

    def is_in_use(self, project: Project) -> bool:
        return project.model_versions.filter(kind=self.name, is_current=True).exists()

    def regions(self, project: Project, split: Split) -> QuerySet[Region]:
        labelled = vouched_regions(project, split).filter(fine_label__in=self.classes(project))
        return labelled.exclude(fine_origin=Origin.MODEL)

    def shortfall(self, project: Project) -> str:
        if too_few := super().shortfall(project):
            return too_few
        pairs = self.regions(project, Split.TRAIN).values_list("material", "fine_label").distinct()
        if max(Counter(material for material, _ in pairs).values()) > 1:
            return ""
        return f"It needs two different fine labels of one material. {self.advice}"

    def score(
        self,
        version: ModelVersion,
        model: Any,
        examples: Sequence[Example],
        class_ids: Sequence[int],
        progress: PhasedProgress,
    ) -> Scores:
        labels = FineLabel.objects.select_related("material").in_bulk(class_ids)
        vocabulary = Vocabulary(version, model, labels.values())
        indices: dict[int | None, int] = {pk: at for at, pk in enumerate(class_ids)}
        asked = [(at, one, each) for at, one in enumerate(examples) for each in one.instances]
        crops, rows = [(example.picture, each.box_xyxy) for _, example, each in asked], []
        for (image, _, instance), logits in zip(asked, model.logits(crops), strict=True):
            material_id = labels[class_ids[instance.class_index]].material_id
            chosen, _ = vocabulary.choose(logits, material_id)
            rows.append((image, instance.class_index, indices.get(chosen)))
            progress("Scoring", len(rows), len(asked))
        scores = score_labels(rows, class_count=len(class_ids), seed=0)
        figures = {key: asdict(getattr(scores, key)) for key in self.figure_titles}
        return Scores(dict(figures), scores.f1_by_class, confusion=scores.confusion)

    def suggest(self, version: ModelVersion, model: Any, progress: PhasedProgress) -> int:
        """In place of an earlier version's suggestions, and of nobody else's word."""
        project = version.project
        vocabulary = Vocabulary(version, model, live_labels(project))
        unlabelled = project.regions.exportable().filter(
            origin=Origin.MODEL, fine_origin__in=["", Origin.MODEL]
        )
        owed = unlabelled.filter(
            material__in=[pk for pk in list(vocabulary.by_material) if vocabulary.can_choose(pk)]
        ).exclude(fine_origin=Origin.MODEL, fine_version=str(version))
        ids = list(owed.order_by("image", "id").values_list("id", flat=True))
        for start in range(0, len(ids), REGIONS_PER_BATCH):
            progress("Suggesting fine labels", start, len(ids))
            batch = owed.filter(pk__in=ids[start : start + REGIONS_PER_BATCH])
            regions = list(batch.select_related("image"))
            every = model.logits([crop_of(region) for region in regions])
            for region, logits in zip(regions, every, strict=True):
                _set_suggestion(region, version, *vocabulary.choose(logits, region.material_id))
            with transaction.atomic():
                # A curator may have labelled or moved some of them meanwhile.
                changes.lock_project(project)
                fields = ["fine_label", "fine_state", "fine_origin", "fine_version"]
                unlabelled.bulk_update(regions, fields)
        return unlabelled.filter(fine_origin=Origin.MODEL, fine_version=str(version)).count()


def _set_suggestion(
    region: Region, version: ModelVersion, label_id: int | None, probability: float
) -> None:
    if probability >= MIN_SCORE:
        region.fine_label_id, region.fine_state = label_id, Region.FineState.LABELLED
        region.fine_origin, region.fine_version = Origin.MODEL, str(version)
    else:
        region.fine_label_id, region.fine_state = None, Region.FineState.UNKNOWN
        region.fine_origin = region.fine_version = ""
