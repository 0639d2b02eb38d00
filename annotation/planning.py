"""Brings the questions about some images into line with what the study wants asked.

Imports, settled labels, curators' decisions and changes to the study all come down to this.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from annotation import counting
from annotation.consensus.rules import Rule, rule_document
from annotation.models import Answer, Question
from annotation.stages import STAGES
from datasets.models import Project
from datasets.study.taxonomy import Study

QUESTIONS_PER_BATCH = 1500


@dataclass
class Plan:
    new: list[Question] = field(default_factory=list)
    # Questions to judge again, because their rule has changed or they are wanted once more.
    rules: dict[int, Rule] = field(default_factory=dict)
    # Open questions that are no longer wanted, each with its stage.
    unwanted: dict[int, str] = field(default_factory=dict)


def images_per_batch(study: Study) -> int:
    return max(1, QUESTIONS_PER_BATCH // len(study.materials))


def make_plan(project: Project, study: Study, image_ids: Sequence[int]) -> Plan:
    """Only reads, so it also serves to preview a study that is not saved."""
    asked = Question.objects.filter(image_id__in=image_ids)
    existing = {
        (row.stage, row.subject_key): row
        for row in asked.values_list("id", "stage", "subject_key", "rule", "state", named=True)
    }
    document = cache(rule_document)
    plan = Plan()
    for stage in STAGES.values():
        for subject in stage.subjects(study, image_ids):
            row = existing.pop((stage.name, subject.key), None)
            if row is None:
                plan.new.append(
                    Question(
                        project=project,
                        stage=stage.name,
                        subject_key=subject.key,
                        image_id=subject.image_id,
                        material_id=subject.material_id,
                        region_id=subject.region_id,
                        rule=document(subject.rule),
                        needed=subject.rule.judge({}).needed,
                    )
                )
            elif row.rule != document(subject.rule) or row.state == Question.State.CANCELLED:
                plan.rules[row.id] = subject.rule
    plan.unwanted = {r.id: r.stage for r in existing.values() if r.state == Question.State.OPEN}
    return plan


def carry_out(plan: Plan) -> None:
    """Call it under the project's lock."""
    Question.objects.bulk_create(plan.new)
    questions = counting.lock_questions([*plan.rules, *plan.unwanted])
    promoted = rejudge(plan, [questions[pk] for pk in plan.rules])
    Answer.objects.filter(pk__in=[a.pk for a in promoted]).update(status=Answer.Status.COUNTED)
    for pk in plan.unwanted:
        # It may have been decided since the plan was made.
        if questions[pk].state == Question.State.OPEN:
            questions[pk].state, questions[pk].needed = Question.State.CANCELLED, 0
    counting.save_questions(questions.values())


def rejudge(plan: Plan, questions: Sequence[Question]) -> list[Answer]:
    """Put questions under their planned rules, in memory; see `counting.recount`."""
    for question in questions:
        question.rule = rule_document(plan.rules[question.pk])
    return counting.recount(questions)
