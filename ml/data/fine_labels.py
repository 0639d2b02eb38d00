"""Puts a version of the `fine` model in terms of fine labels, its own project's or another's."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datasets.models import IN_STUDY, FineLabel, Project, Region
from datasets.study.taxonomy import name_key
from ml.data.pictures import StoredPicture
from ml.models import ModelVersion


def live_labels(project: Project) -> list[FineLabel]:
    labels = FineLabel.objects.filter(IN_STUDY, material__project=project, retired=False)
    return list(labels.select_related("material").order_by("material__position", "position"))


def crop_of(region: Region) -> tuple[StoredPicture, tuple[float, float, float, float]]:
    return StoredPicture(region.image.sha256, region.image.size_wh), region.box_xyxy


def label_key(label: FineLabel) -> tuple[str, str]:
    """What makes two projects' labels the same."""
    return name_key(label.material.name), name_key(label.name)


class Vocabulary:
    """Those of some labels that a version has learnt."""

    def __init__(self, version: ModelVersion, model: Any, labels: Iterable[FineLabel]) -> None:
        own = FineLabel.objects.select_related("material").in_bulk(version.class_ids)
        by_id = {pk: at for at, pk in enumerate(version.class_ids) if model.is_learnt[at]}
        by_name = {label_key(own[pk]): at for pk, at in by_id.items()}
        self.classes: dict[int, int] = {}
        self.by_material: dict[int, list[int]] = defaultdict(list)
        for label in labels:
            if (at := by_id.get(label.pk, by_name.get(label_key(label)))) is not None:
                self.classes[label.pk] = at
                self.by_material[label.material_id].append(label.pk)

    def can_choose(self, material_id: int) -> bool:
        """With one label to choose from, it would be sure of it whatever it saw."""
        return len(self.by_material[material_id]) > 1

    def choose(self, logits: NDArray[Any], material_id: int) -> tuple[int | None, float]:
        """The id of the material's likeliest label, and its probability among them."""
        if not self.can_choose(material_id):
            return None, 0
        label_ids = self.by_material[material_id]
        own = logits[[self.classes[pk] for pk in label_ids]]
        # The largest of their softmax.
        return label_ids[int(np.argmax(own))], float(1 / np.exp(own - own.max()).sum())
