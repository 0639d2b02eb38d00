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
    flag_about,
    replace_flags,
)
from datasets.models import Flag, Origin, Presence, Project, Region, Review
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
        _keep_what_curators_accepted([q for q in questions if q.outcome != State.PRESENT])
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
                    votes=q.tally,
                    origin=Origin.WORKER,
                )
                for q in ours
                if q.outcome
            ],
            update_conflicts=True,
            unique_fields=["image", "material"],
            update_fields=["state", "votes"],
        )
        _flag_regions_left_behind(ours)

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


def _keep_what_curators_accepted(denied: Sequence[Question]) -> None:
    """Where the votes no longer say present but an accepted region does, it stays present."""
    images = {question.image_id for question in denied}
    accepted = Region.objects.filter(image__in=images, review=Review.ACCEPTED)
    pairs = {(question.image_id, question.material_id) for question in denied}
    for image_id, material_id in pairs & set(accepted.values_list("image", "material")):
        voted = Presence.objects.filter(image=image_id, material=material_id, origin=Origin.WORKER)
        voted.filter(state=State.PRESENT).update(origin=Origin.CURATOR)


def _flag_regions_left_behind(questions: Sequence[Question]) -> None:
    """Regions are marked only once a material is present, but a recount can take that back."""
    drawn = Region.objects.filter(image__in={q.image_id for q in questions}).from_answers()
    boxed = set(drawn.exportable().values_list("image_id", "material_id"))
    for question in questions:
        if (question.image_id, question.material_id) in boxed:
            kind = Flag.Kind.CONTRADICTED
            old = Flag.objects.filter(
                kind=kind, image=question.image_id, material=question.material_id
            )
            is_denied = question.outcome in (State.DOUBTFUL, State.ABSENT)
            replace_flags(old, [flag_about(question, kind)] if is_denied else [])
