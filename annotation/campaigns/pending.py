"""Answers from someone whose identity the marketplace has yet to confirm.

Call these under the task's lock.
"""

from django.db.models import QuerySet

from annotation.models import Answer, Task
from annotation.quality import standing
from annotation.questions import tallies
from annotation.stages import STAGES
from datasets import changes
from datasets.models import Project

Status = Answer.Status


def count_answers(task: Task) -> None:
    """Those that had lost their slots are late work like any other."""
    waiting = _answers(task).filter(status__in=[Status.PENDING, Status.UNVERIFIED], gold=None)
    answers = list(waiting.select_related("page").order_by("id"))
    questions = tallies.lock_questions([answer.question_id for answer in answers])
    their_standing = standing.standing_of(task.worker, STAGES[task.campaign.stage])
    for answer in answers:
        questions[answer.question_id].held -= answer.status == Status.PENDING
        tallies.cast(questions[answer.question_id], answer, their_standing)
    Answer.objects.bulk_update(answers, ["status"])
    tallies.save_questions(questions.values())
    if answers:
        changes.questions_owed.send(Project, project=task.campaign.project)


def release_slots(task: Task) -> None:
    holding = _answers(task).filter(status=Status.PENDING)
    tallies.free_slots(list(holding.values_list("question", flat=True)))
    holding.update(status=Status.UNVERIFIED)


def disown(task: Task) -> None:
    """This work may be someone else's, so it must not mark the named worker's record."""
    to_gold = _answers(task).filter(status=Status.GOLD)
    if to_gold.update(status=Status.UNVERIFIED, score=None, is_right=None):
        # What they have since done under a confirmed id stands.
        since = task.worker.tasks.filter(is_verified=True, saved_at__gt=task.started_at)
        earlier = {} if since.exists() else task.standing_before
        standing.put_back(task.worker, STAGES[task.campaign.stage], earlier)


def has_errors_on_gold(task: Task) -> bool:
    return _answers(task).filter(is_right=False).exists()


def _answers(task: Task) -> QuerySet[Answer]:
    return Answer.objects.filter(page__task=task)
