"""Chooses what goes on a page: open questions, with gold mixed in, or gold alone."""

import random
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Subquery

from annotation import queueing
from annotation.models import (
    Assignment,
    Gold,
    Question,
    Standing,
)
from annotation.quality import gold_supply
from annotation.quality.gold_supply import Pick
from annotation.situation import Situation
from annotation.stages import STAGES
from annotation.stages.base import Stage
from datasets.study.rules import Rules

Kind = Assignment.Kind


class Entry(NamedTuple):
    question: Question
    gold_id: int | None = None


def compose(
    kind: Assignment.Kind,
    situation: Situation,
    rules: Rules,
    *,
    size: int,
    excluded_ids: Collection[int],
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
    questions = _take_questions(standing, stage, size, excluded_ids)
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


def _take_questions(
    standing: Standing, stage: Stage, count: int, excluded_ids: Collection[int]
) -> list[Question]:
    candidates = (
        queueing.unanswered_by(standing)
        .exclude(pk__in=excluded_ids)
        .select_for_update(skip_locked=True, no_key=True, of=["self"])
    )
    if stage.one_material_per_page:
        # The subquery locks too, so the material has a question that nobody else is taking.
        candidates = candidates.filter(material=Subquery(candidates.values("material")[:1]))
    return list(candidates.select_related("image", "material")[:count])


def _shuffled(questions: list[Question], picks: list[Pick]) -> list[Entry]:
    related = Question.objects.select_related("image", "material")
    gold_questions = related.in_bulk([pick.question_id for pick in picks])
    entries = [Entry(question) for question in questions]
    entries += [Entry(gold_questions[pick.question_id], pick.gold_id) for pick in picks]
    return random.sample(entries, len(entries))
