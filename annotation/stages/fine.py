"""Which kind of its material is this region? No example pictures, so nobody just matches them."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import prefetch_related_objects

from annotation.consensus.rules import UNDECIDED, Agreement
from annotation.models import Question
from annotation.stages.base import Reply, Stage, Subject, base_item
from datasets.models import Flag, Material, Origin, Region, Review
from datasets.study.rules import Rules
from datasets.study.taxonomy import Study

NOT_MATERIAL = "not_material"
# Neither an import nor a curator has given the fine label.
OPEN_TO_VOTES = ("", Origin.WORKER)


class FineStage(Stage):
    name = "fine"
    title = "Fine labels"

    def subjects(self, study: Study, image_ids: Sequence[int]) -> Iterator[Subject]:
        rules = study.rules.fine
        regions = (
            Region.objects.filter(image_id__in=image_ids, fine_origin__in=OPEN_TO_VOTES)
            .exclude(origin=Origin.MODEL)
            .exclude(review=Review.REJECTED)
        )
        for region in regions.order_by("id"):
            material = study.materials_by_id.get(region.material_id)
            area = round((region.x1 - region.x0) * (region.y1 - region.y0), 6)
            if material and material.fine_labels and area > rules.skip_up_to_area:
                rule = Agreement(rules.votes, rules.threshold, len(material.fine_labels) + 1)
                yield Subject(region.image_id, region.material_id, rule, region.pk)

    def page_size(self, rules: Rules) -> int:
        return rules.fine.page_size

    def workers_needed(self, rules: Rules) -> int:
        return rules.fine.votes

    def show(self, questions: Sequence[Question], rules: Rules) -> list[dict[str, Any]]:
        prefetch_related_objects(list(questions), "region", "material__fine_labels")
        return [
            base_item(q) | {"box": list(q.region.box_xyxy), "options": _options(q.material)}
            for q in questions
            if q.region
        ]

    def check(self, content: dict[str, Any], item: dict[str, Any]) -> Reply:
        for option in item["options"]:
            if option["id"] == content.get("label"):
                # The name as the worker read it, since the label may be renamed.
                return Reply({"label": option["id"], "name": option["name"]}, option["id"])
        raise ValueError(f"the label {str(content.get('label'))[:40]!r} is not one of the options")

    def write_labels(self, questions: Sequence[Question]) -> None:
        outcomes = {question.region_id: question.outcome for question in questions}
        regions = list(Region.objects.filter(pk__in=outcomes, fine_origin__in=OPEN_TO_VOTES))
        for region in regions:
            region.fine_state, region.fine_label_id = _label(outcomes[region.pk])
            region.fine_origin = Origin.WORKER if outcomes[region.pk] else ""
        Region.objects.bulk_update(regions, ["fine_state", "fine_label", "fine_origin"])

        flag = {"kind": Flag.Kind.NOT_MATERIAL, "resolved_at": None}
        Flag.objects.filter(region__in=regions, **flag).delete()
        Flag.objects.bulk_create(
            [
                Flag(
                    project_id=region.project_id,
                    image_id=region.image_id,
                    material_id=region.material_id,
                    region=region,
                    **flag,
                )
                for region in regions
                if outcomes[region.pk] == NOT_MATERIAL and region.review == Review.UNREVIEWED
            ],
            ignore_conflicts=True,
        )


def _options(material: Material) -> list[dict[str, str]]:
    options = [
        {"id": str(label.pk), "name": label.name, "description": label.description}
        for label in material.fine_labels.all()
        if not label.retired
    ]
    description = "The box marks something else."
    return [
        *options,
        {"id": NOT_MATERIAL, "name": f"not {material.name}", "description": description},
    ]


def _label(outcome: str) -> tuple[Region.FineState, int | None]:
    without_label = {
        "": Region.FineState.UNKNOWN,
        UNDECIDED: Region.FineState.UNDECIDED,
        NOT_MATERIAL: Region.FineState.NOT_MATERIAL,
    }
    if outcome in without_label:
        return without_label[outcome], None
    return Region.FineState.LABELLED, int(outcome)
