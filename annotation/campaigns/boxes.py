"""Counts the boxes of a task, for its bonus."""

from django.db.models import Q, QuerySet

from annotation.models import Answer, Assignment, Question, Visit
from datasets.models import Region


def count_drawn(visit: Visit) -> int:
    return sum(len(answer.content["instances"]) for answer in _answers(visit))


def count_accepted(visit: Visit) -> int:
    """Those behind a region that stands, and those that still await another worker's answer.

    Gold pays like the rest, or the pay would give it away.
    """
    unsettled = Q(question__state=Question.State.OPEN) | Q(question__label_owed=True)
    without_regions = _answers(visit).filter(
        Q(unsettled, status=Answer.Status.COUNTED) | Q(status=Answer.Status.GOLD, is_right=True)
    )
    others = set(_answers(visit).exclude(pk__in=without_regions).values_list("id", flat=True))
    nearby = Region.objects.filter(image__in=_answers(visit).values("question__image"))
    in_regions = sum(
        answer_id in others
        for drawn_in in nearby.exportable().values_list("drawn_in", flat=True)
        for answer_id, _ in drawn_in
    )
    return in_regions + sum(len(answer.content["instances"]) for answer in without_regions)


def _answers(visit: Visit) -> QuerySet[Answer]:
    real_work = [Assignment.Kind.WORK, Assignment.Kind.TRIAL]
    return Answer.objects.filter(assignment__visit=visit, assignment__kind__in=real_work)
