"""Chooses what goes on a page: open questions, with gold mixed in, or gold alone."""

import random
from typing import Any, NamedTuple

from django.db.models import QuerySet

from annotation.models import (
    Gold,
    Page,
    Question,
)
from annotation.pages.situation import Situation
from annotation.prepared import Prepared
from annotation.quality import gold_supply
from annotation.quality.gold_supply import Pick
from annotation.questions import queues
from annotation.stages import STAGES
from datasets.study.rules import Rules

Kind = Page.Kind


class Entry(NamedTuple):
    question: Question
    gold_id: int | None = None


def compose(
    kind: Page.Kind,
    situation: Situation,
    rules: Rules,
    *,
    size: int,
    excluded_ids: list[int],
) -> list[Entry]:
    """The open questions among them are locked until the transaction ends."""
    standing = situation.standing
    worker, stage = standing.worker, STAGES[standing.stage]
    if kind == Kind.TUTORIAL:
        picks = gold_supply.pick_for_tutorial(gold_supply.unseen_by(worker, stage), stage, rules)
        untold = [pick.gold_id for pick in picks if not pick.is_revealed]
        Gold.objects.filter(pk__in=untold).update(is_revealed=True)
        return _shuffled([], picks)
    if kind == Kind.TEST:
        supply = gold_supply.unseen_by(worker, stage)
        return _shuffled([], gold_supply.pick_for_test(supply, stage, rules, standing))

    rate = 0 if worker.is_curator or kind == Kind.TRIAL else rules.quality.gold_rate
    questions = queues.take(standing, stage, size, excluded_ids)
    if not questions and queues.look_back(standing):
        questions = queues.take(standing, stage, size, excluded_ids)
    if not questions or not rate:
        return [Entry(question) for question in questions]
    if not situation.has_gold:
        return _shuffled(questions, [])

    material_id = questions[0].material_id if stage.one_material_per_page else None
    taken = {*excluded_ids, *(question.pk for question in questions)}
    supply = gold_supply.unseen_by(worker, stage, material_id=material_id)
    supply = [pick for pick in supply if pick.question_id not in taken]
    # A short page gets gold in proportion to its length.
    wanted = min(size, len(questions) / (1 - rate)) * rate
    picks = gold_supply.pick_for_work(supply, stage, worker, [q.pk for q in questions], wanted)
    return _shuffled(questions[: size - len(picks)], picks)


def _shuffled(questions: list[Question], picks: list[Pick]) -> list[Entry]:
    ids = [pick.question_id for pick in picks]
    gold_questions = {question.pk: question for question in (_to_show(ids=ids) if ids else ())}
    entries = [Entry(question) for question in questions]
    entries += [Entry(gold_questions[pick.question_id], pick.gold_id) for pick in picks]
    return random.sample(entries, len(entries))


@Prepared
def _to_show(*, ids: list[Any]) -> QuerySet[Question]:
    return Question.objects.filter(pk__in=ids).select_related("image", "material")
