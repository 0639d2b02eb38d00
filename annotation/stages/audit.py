"""Is this model-made box good or bad? A fixed number of votes, with no stopping early."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import prefetch_related_objects

from annotation.consensus.rules import Collect, Tally
from annotation.models import Question
from annotation.stages.base import Reply, Stage, Subject, base_item
from datasets.models import Project, Region
from datasets.study.rules import Rules
from datasets.study.taxonomy import Study

GOOD, BAD = "good", "bad"
VERDICTS = {GOOD: Region.Audit.VERIFIED, BAD: Region.Audit.FAILED}


class AuditStage(Stage):
    name = "audit"
    title = "Audit"
    pitch = "Say whether a box that a computer drew fits the material that it names."
    assumed_seconds = 3.0

    def subjects(self, study: Study, image_ids: Sequence[int]) -> Iterator[Subject]:
        rule = Collect(study.rules.audit.votes)
        regions = Region.objects.filter(image_id__in=image_ids, audit_set__isnull=False).standing()
        rows = regions.order_by("id").values_list("id", "image", "material", "audit_set")
        for pk, image_id, material_id, audit_set in rows:
            yield Subject(image_id, material_id, rule, pk, batch=audit_set)

    def workers_needed(self, project: Project) -> int:
        return project.rules.audit.votes

    def show(self, questions: Sequence[Question], rules: Rules) -> list[dict[str, Any]]:
        """Not the score, which would sway the vote."""
        prefetch_related_objects(list(questions), "region")
        return [base_item(q) | {"box": list(q.region.box_xyxy)} for q in questions if q.region]

    def check(self, content: dict[str, Any], item: dict[str, Any]) -> Reply:
        if content.get("label") not in (GOOD, BAD):
            raise ValueError(f"label must be {GOOD!r} or {BAD!r}")
        return Reply({"label": content["label"]}, content["label"])

    def interpret(self, outcome: str, tally: Tally) -> str:
        return GOOD if tally.get(GOOD, 0) > tally.get(BAD, 0) else BAD

    def write_labels(self, questions: Sequence[Question]) -> None:
        regions = Region.objects.in_bulk([question.region_id for question in questions])
        for question in questions:
            region = regions[question.region_id]
            region.audit_votes = question.tally if question.outcome else {}
            unjudged = Region.Audit.UNASKED if region.audit_set is None else Region.Audit.ASKED
            region.audit = VERDICTS.get(question.outcome, unjudged)
        Region.objects.store(regions.values(), "audit", "audit_votes")
