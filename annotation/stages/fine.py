"""Which kind of its material is this region? No example pictures, so nobody just matches them."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import prefetch_related_objects

from annotation.consensus.rules import UNDECIDED, Agreement, Rule, Weighted
from annotation.models import Gold, Question
from annotation.stages.base import (
    Grade,
    LabellingStage,
    Reply,
    Subject,
    Truth,
    base_item,
)
from datasets.models import FineLabel, Material, Origin, Project, Region, Review
from datasets.models.labels import DISCARDED
from datasets.study.rules import FineRules, Rules
from datasets.study.taxonomy import Study

NOT_MATERIAL = "not_material"
# Neither an import nor a curator has given the fine label.
OPEN_TO_VOTES = ("", Origin.WORKER, Origin.MODEL)


class FineStage(LabellingStage):
    name = "fine"
    title = "Fine labels"
    pitch = "Look at a marked part of an image and choose the label that fits it best."
    assumed_seconds = 4.0

    def subjects(self, study: Study, image_ids: Sequence[int]) -> Iterator[Subject]:
        rules = study.rules.fine
        regions = (
            Region.objects.filter(image_id__in=image_ids, fine_origin__in=OPEN_TO_VOTES)
            .exclude(origin=Origin.MODEL)
            .exclude(review__in=DISCARDED)
            .exclude(review=Review.UNREVIEWED, support=0)
        )
        for region in regions.order_by("id"):
            material = study.materials_by_id.get(region.material_id)
            area = round((region.x1 - region.x0) * (region.y1 - region.y0), 6)
            if material and material.fine_labels and area > rules.skip_up_to_area:
                rule = _rule(rules, choices=len(material.fine_labels) + 1)
                yield Subject(region.image_id, region.material_id, rule, region.pk)

    def workers_needed(self, project: Project) -> int:
        return project.rules.fine.votes

    def show(self, questions: Sequence[Question], rules: Rules) -> list[dict[str, Any]]:
        prefetch_related_objects(list(questions), "region", "material__fine_labels")
        return [
            base_item(q) | {"box": list(q.region.box_xyxy), "options": options_for(q.material)}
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
        by_region = {question.region_id: question for question in questions}
        regions = list(Region.objects.filter(pk__in=by_region))
        labels = FineLabel.objects.filter(material__in={region.material_id for region in regions})
        names = {str(label.pk): label.name for label in labels}
        for region in regions:
            question = by_region[region.pk]
            tally = question.tally if question.outcome else {}
            region.fine_votes = {names.get(choice, choice): n for choice, n in tally.items()}
            if region.fine_origin in OPEN_TO_VOTES:
                region.fine_state, region.fine_label_id = _label(question.outcome)
                region.fine_origin = Origin.WORKER if question.outcome else ""
        Region.objects.store(regions, "fine_state", "fine_label", "fine_origin", "fine_votes")

    def truth(self, question: Question, chosen: dict[str, Any]) -> Truth | None:
        labelled = Region.objects.filter(questions=question, fine_label__retired=False).standing()
        label_id = labelled.values_list("fine_label_id", flat=True).first()
        return Truth({"label": str(label_id)}, str(label_id)) if label_id else None

    def grade(self, reply: Reply, gold: Gold, item: dict[str, Any], rules: Rules) -> Grade:
        is_right = reply.choice == gold.truth["label"]
        right = next((o for o in item["options"] if o["id"] == gold.truth["label"]), None)
        if right is None:
            return Grade(None, None, "Its label has left the study.")
        text = f"This is “{right['name']}”. {right['description']}"
        if not is_right:
            text += f" You said “{reply.content['name']}”."
        return Grade(float(is_right), is_right, text, [item["box"]])


def options_for(material: Material) -> list[dict[str, str]]:
    options = [
        {"id": str(label.pk), "name": label.name, "description": label.description}
        for label in material.live_fine_labels
    ]
    other = {"name": f"not {material.name}", "description": "The box marks something else."}
    return [*options, {"id": NOT_MATERIAL, **other}]


def _rule(rules: FineRules, *, choices: int) -> Rule:
    if rules.rule == "weighted":
        return Weighted(rules.votes, choices)
    return Agreement(rules.votes, rules.threshold, choices)


def _label(outcome: str) -> tuple[Region.FineState, int | None]:
    without_label = {
        "": Region.FineState.UNKNOWN,
        UNDECIDED: Region.FineState.UNDECIDED,
        NOT_MATERIAL: Region.FineState.NOT_MATERIAL,
    }
    if outcome in without_label:
        return without_label[outcome], None
    return Region.FineState.LABELLED, int(outcome)
