"""Answers from someone whose identity the marketplace has yet to confirm.

Call these under the visit's lock.
"""

from django.db.models import QuerySet

from annotation.models import Answer, Visit
from annotation.quality import standing
from annotation.questions import tallies
from annotation.stages import STAGES
from datasets import changes
from datasets.models import Project

Status = Answer.Status


def count_answers(visit: Visit) -> None:
    """Those that had lost their slots are late work like any other."""
    waiting = _answers(visit).filter(status__in=[Status.PENDING, Status.UNVERIFIED], gold=None)
    answers = list(waiting.select_related("assignment").order_by("id"))
    questions = tallies.lock_questions([answer.question_id for answer in answers])
    their_standing = standing.standing_of(visit.worker, STAGES[visit.campaign.stage])
    for answer in answers:
        questions[answer.question_id].held -= answer.status == Status.PENDING
        tallies.cast(questions[answer.question_id], answer, their_standing)
    Answer.objects.bulk_update(answers, ["status"])
    tallies.save_questions(questions.values())
    if any(question.label_owed for question in questions.values()):
        changes.questions_owed.send(Project, project=visit.campaign.project)


def release_slots(visit: Visit) -> None:
    holding = _answers(visit).filter(status=Status.PENDING)
    tallies.free_slots(list(holding.values_list("question", flat=True)))
    holding.update(status=Status.UNVERIFIED)


def disown(visit: Visit) -> None:
    """This work may be someone else's, so it must not mark the named worker's record."""
    to_gold = _answers(visit).filter(status=Status.GOLD)
    if to_gold.update(status=Status.UNVERIFIED, score=None, is_right=None):
        # What they have since done under a confirmed id stands.
        since = visit.worker.visits.filter(is_verified=True, saved_at__gt=visit.started_at)
        earlier = {} if since.exists() else visit.standing_before
        standing.put_back(visit.worker, STAGES[visit.campaign.stage], earlier)


def has_errors_on_gold(visit: Visit) -> bool:
    return _answers(visit).filter(is_right=False).exists()


def _answers(visit: Visit) -> QuerySet[Answer]:
    return Answer.objects.filter(assignment__visit=visit)
