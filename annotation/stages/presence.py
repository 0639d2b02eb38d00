"""Is this material in this image? Asked of a page of images at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

from annotation.consensus.rules import NO, YES, Threshold
from annotation.models import Question
from annotation.stages.base import Reply, Stage, Subject, base_item
from datasets.models import Origin, Presence
from datasets.study.rules import Rules
from datasets.study.taxonomy import Study


class PresenceStage(Stage):
    name = "presence"
    title = "Presence"
    one_material_per_page = True

    def subjects(self, study: Study, image_ids: Sequence[int]) -> Iterator[Subject]:
        rule = Threshold(study.rules.presence.votes, study.rules.presence.threshold)
        given = _known_without_votes(image_ids)
        for image_id in image_ids:
            for material_id in study.materials_by_id:
                if (image_id, material_id) not in given:
                    yield Subject(image_id, material_id, rule)

    def page_size(self, rules: Rules) -> int:
        return rules.presence.page_size

    def workers_needed(self, rules: Rules) -> int:
        return rules.presence.votes

    def show(self, questions: Sequence[Question], rules: Rules) -> list[dict[str, Any]]:
        return [base_item(question) for question in questions]

    def check(self, content: dict[str, Any], item: dict[str, Any]) -> Reply:
        present = content.get("present")
        if not isinstance(present, bool):
            raise ValueError("present must be true or false")
        return Reply({"present": present}, YES if present else NO)

    def write_labels(self, questions: Sequence[Question]) -> None:
        given = _known_without_votes([question.image_id for question in questions])
        ours = [q for q in questions if (q.image_id, q.material_id) not in given]
        for reopened in (question for question in ours if not question.outcome):
            Presence.objects.filter(image=reopened.image_id, material=reopened.material_id).delete()
        Presence.objects.bulk_create(
            [
                Presence(
                    image_id=q.image_id,
                    material_id=q.material_id,
                    state=q.outcome,
                    origin=Origin.WORKER,
                )
                for q in ours
                if q.outcome
            ],
            update_conflicts=True,
            unique_fields=["image", "material"],
            update_fields=["state"],
        )


def _known_without_votes(image_ids: Sequence[int]) -> set[tuple[int, int]]:
    given = Presence.objects.filter(image_id__in=image_ids).exclude(origin=Origin.WORKER)
    return set(given.values_list("image_id", "material_id"))
