"""Gives model-made regions the fine labels that a classifier chooses."""

from typing import Any

from django.db import transaction

from datasets import changes
from datasets.models import Image, Origin, Region
from ml.actions.base import MIN_SCORE, Action
from ml.data.fine_labels import Vocabulary, crop_of, live_labels
from ml.data.loaded import Loaded

REGIONS_PER_BATCH = 256
NO_LABEL = {
    "fine_label_id": None,
    "fine_state": Region.FineState.UNKNOWN,
    "fine_origin": "",
    "fine_maker_id": None,
}


class SuggestFineLabels(Action):
    name = "suggest"
    button = "Suggest fine labels"
    hint = "For model-made regions only, and marked as model-made"
    job_title = "Suggesting fine labels with"
    follows_regions = True

    def apply(self, loaded: Loaded[Any]) -> dict[str, int]:
        """In place of an earlier version's suggestions, and of nobody else's word."""
        project = loaded.version.project
        vocabulary = Vocabulary(loaded.version, loaded.model, live_labels(project))
        its_own = {"fine_origin": Origin.MODEL, "fine_maker_id": loaded.version.maker_id}
        unlabelled = project.regions.exportable().filter(
            origin=Origin.MODEL, fine_origin__in=["", Origin.MODEL]
        )
        owed = unlabelled.filter(
            material__in=[pk for pk in list(vocabulary.by_material) if vocabulary.can_choose(pk)]
        ).exclude(**its_own)
        ids = list(owed.order_by("image", "id").values_list("id", flat=True))
        for start in range(0, len(ids), REGIONS_PER_BATCH):
            loaded.progress("Suggesting fine labels", start, len(ids))
            batch = owed.filter(pk__in=ids[start : start + REGIONS_PER_BATCH])
            regions = list(batch.select_related("image"))
            every = loaded.model.logits([crop_of(region) for region in regions])
            for region, logits in zip(regions, every, strict=True):
                label_id, probability = vocabulary.choose(logits, region.material_id)
                label = {"fine_label_id": label_id, "fine_state": Region.FineState.LABELLED}
                vars(region).update(label | its_own if probability >= MIN_SCORE else NO_LABEL)
            with transaction.atomic():
                # A curator may have labelled or moved some of them meanwhile.
                changes.lock_project(project)
                unlabelled.bulk_update(regions, list(NO_LABEL))
        return {"suggested": unlabelled.filter(**its_own).count()}

    def forget(self, kind: str, image: Image) -> None:
        image.regions.filter(fine_origin=Origin.MODEL).update(**NO_LABEL)
