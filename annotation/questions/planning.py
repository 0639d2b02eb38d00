"""Brings the questions about some images into line with what the study wants asked.

Imports, settled labels, curators' decisions and changes to the study all come down to this.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from django.utils import timezone

from annotation.consensus.rules import rule_document
from annotation.models import Gold, Question
from annotation.questions import queues, tallies
from annotation.questions.draws import draw_for
from annotation.stages import STAGES
from annotation.stages.base import Stage, Subject
from common.bulk import create_rows
from datasets.models import Image, Project
from datasets.projects.saved_subsets import Focus, focus_among
from datasets.study.rules import Rules
from datasets.study.taxonomy import Study

# In presence. To reopen these, and all that follow from them, takes about a fifth of a second.
QUESTIONS_PER_BATCH = 600
TURNS = 2**32
# Before every other question of its rank, and after those of the rank before.
HEAD_START = 2**52

_rule_document = cache(rule_document)


class Terms(NamedTuple):
    """How a question is asked. The names are those of its fields."""

    rule: dict[str, Any]
    gets_all_votes: bool
    turn: int


@dataclass
class Plan:
    new: list[Question] = field(default_factory=list)
    # Questions to judge again, because their terms have changed or they are wanted once more.
    changed: dict[int, Terms] = field(default_factory=dict)
    # Open questions that are no longer wanted.
    unwanted: list[int] = field(default_factory=list)


def images_per_batch(study: Study) -> int:
    return max(1, QUESTIONS_PER_BATCH // len(study.materials))


def wanted_subjects(study: Study, image_ids: Sequence[int]) -> dict[tuple[str, str], Subject]:
    """By stage and subject key. Gold has its answer, and needs no more votes."""
    on_hold = set(Image.objects.filter(pk__in=image_ids, on_hold=True).values_list("pk", flat=True))
    shown = [pk for pk in image_ids if pk not in on_hold]
    live_gold = Gold.objects.filter(question__image__in=image_ids, retired_at=None)
    gold = set(live_gold.values_list("question__stage", "question__subject_key"))
    return {
        (stage.name, subject.key): subject
        for stage in STAGES.values()
        if not stage.is_switched_off(study.rules)
        for subject in stage.subjects(study, shown)
        if subject.material_id in study.materials_by_id and (stage.name, subject.key) not in gold
    }


def must_wait(stage: Stage, subject: Subject, study: Study, focus: Focus) -> bool:
    """Until a curator opens its image or its label to the crowd."""
    is_held = subject.image_id in focus.left_out or study.materials_by_id[subject.material_id].waits
    return is_held and _is_steered(stage, subject, study)


def make_plan(project: Project, study: Study, image_ids: Sequence[int]) -> Plan:
    rows = Question.objects.filter(image_id__in=image_ids).values_list(
        "id", "stage", "subject_key", "state", "rule", "gets_all_votes", "turn", named=True
    )
    existing = {(row.stage, row.subject_key): row for row in rows}
    plan, focus = Plan(), focus_among(project, image_ids)
    for (stage, key), subject in wanted_subjects(study, image_ids).items():
        # What is decided still follows the study's rules, so that a preview shows what it costs.
        is_decided = (stage, key) in existing and existing[
            stage, key
        ].state == Question.State.DECIDED
        if not is_decided and must_wait(STAGES[stage], subject, study, focus):
            continue
        terms, row = _terms(STAGES[stage], subject, study.rules), existing.pop((stage, key), None)
        if subject.image_id in focus.first and _is_steered(STAGES[stage], subject, study):
            terms = terms._replace(turn=terms.turn - HEAD_START)
        if subject.span and row and is_decided:
            # A model keeps changing the order, which is no reason to count these again.
            terms = terms._replace(turn=row.turn)
        if row is None:
            question = Question(
                project=project,
                stage=stage,
                subject_key=key,
                image_id=subject.image_id,
                material_id=subject.material_id,
                region_id=subject.region_id,
                trial_id=subject.trial_id,
                **terms._asdict(),
            )
            tallies.judge(question)
            queues.requeue(question, timezone.now())
            plan.new.append(question)
        elif row.state == Question.State.CANCELLED or terms != row[-len(terms) :]:
            plan.changed[row.id] = terms
    plan.unwanted = [row.id for row in existing.values() if row.state == Question.State.OPEN]
    return plan


def carry_out(plan: Plan) -> None:
    """Call it under the project's lock."""
    create_rows(plan.new)
    questions = tallies.lock_questions([*plan.changed, *plan.unwanted])
    for pk, terms in plan.changed.items():
        question = questions[pk]
        question.rule, question.gets_all_votes, question.turn = terms
        question.state = Question.State.OPEN
        if terms.rule["kind"] != "learned" or (terms.gets_all_votes and question.is_pictured):
            question.label_owed |= question.is_pictured
            question.prior = None
    promoted = tallies.recount([questions[pk] for pk in plan.changed])
    for pk in plan.unwanted:
        tallies.cancel(questions[pk])
    tallies.save_recount(questions.values(), promoted)


def _is_steered(stage: Stage, subject: Subject, study: Study) -> bool:
    """An audit or an experiment has its own selection."""
    return stage.is_on(study.rules) and not subject.trial_id


def _terms(stage: Stage, subject: Subject, rules: Rules) -> Terms:
    # Drawn from the subject, not from chance, so that planning twice gives the same terms.
    is_sampled = draw_for(stage.name, subject.key) < rules.quality.all_votes_share
    # In order, page after page shows the same images, and gold among them would stand out.
    is_shuffled = rules.quality.gold_rate or subject.batch is not None or subject.span
    start, end = subject.span or (0, 1)
    drawn = start + (end - start) * draw_for("turn", subject.key)
    turn = int(((subject.batch or 0) + drawn) * TURNS) if is_shuffled else 0
    return Terms(_rule_document(subject.rule), stage.is_voted_on and is_sampled, turn)
