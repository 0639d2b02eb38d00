"""Is this material in this image? Asked of a page of images at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

from annotation.consensus import rules as consensus
from annotation.consensus.rules import NO, YES, Tally
from annotation.models import Gold, Question
from annotation.stages.base import (
    Grade,
    LabellingStage,
    Reply,
    Subject,
    Truth,
    base_item,
)
from datasets.labels.derived import presence
from datasets.models import Origin, Presence, Project
from datasets.study.rules import Rules
from datasets.study.taxonomy import Study

State = Presence.State


class PresenceStage(LabellingStage):
    name = "presence"
    title = "Presence"
    pitch = "Look through a grid of images and click those that show a given material."
    assumed_seconds = 1.5
    one_material_per_page = True
    gold_classes = (YES, NO)

    def subjects(self, study: Study, image_ids: Sequence[int]) -> Iterator[Subject]:
        rules = study.rules.presence
        rule: consensus.Rule = consensus.Threshold(rules.votes, rules.threshold)
        if rules.rule == "weighted":
            rule = consensus.Weighted(rules.votes, choices=2)
        given = _known_without_votes(image_ids)
        for image_id in image_ids:
            for material_id in study.materials_by_id:
                if (image_id, material_id) not in given:
                    yield Subject(image_id, material_id, rule)

    def workers_needed(self, project: Project) -> int:
        return project.rules.presence.votes

    def show(self, questions: Sequence[Question], rules: Rules) -> list[dict[str, Any]]:
        return [base_item(question) for question in questions]

    def check(self, content: dict[str, Any], item: dict[str, Any]) -> Reply:
        present = content.get("present")
        if not isinstance(present, bool):
            raise ValueError("present must be true or false")
        return Reply({"present": present}, YES if present else NO)

    def interpret(self, outcome: str, tally: Tally) -> str:
        if outcome in (YES, consensus.PRESENT):
            return consensus.PRESENT
        return consensus.DOUBTFUL if tally.get(YES) else consensus.ABSENT

    def write_labels(self, questions: Sequence[Question]) -> None:
        settled = [
            Presence(
                image_id=q.image_id,
                material_id=q.material_id,
                by_votes=q.outcome,
                votes=q.tally if q.outcome else {},
            )
            for q in questions
        ]
        presence.store(settled, "by_votes", "votes")

    def truth(self, question: Question, chosen: dict[str, Any]) -> Truth | None:
        known = Presence.objects.filter(image=question.image_id, material=question.material_id)
        state = known.values_list("state", flat=True).first()
        if state not in (State.PRESENT, State.ABSENT):
            return None
        return Truth({"present": state == State.PRESENT}, YES if state == State.PRESENT else NO)

    def grade(self, reply: Reply, gold: Gold, item: dict[str, Any], rules: Rules) -> Grade:
        is_right = reply.content == gold.truth
        shows = "shows" if gold.truth["present"] else "does not show"
        explanation = f"This image {shows} {item['material']['name']}. You said {reply.choice}."
        return Grade(float(is_right), is_right, explanation)


def _known_without_votes(image_ids: Sequence[int]) -> set[tuple[int, int]]:
    given = Presence.objects.filter(image_id__in=image_ids).exclude(origin=Origin.WORKER)
    return set(given.values_list("image_id", "material_id"))
