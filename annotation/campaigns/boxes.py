"""Counts the boxes of a task, for its bonus."""

from django.db.models import Q, QuerySet

from annotation.models import Answer, Assignment, Question, Visit
from datasets.models import Region


def count_drawn(visit: Visit) -> int:
    return sum(len(answer.content["instances"]) for answer in _answers(visit))


def count_accepted(visit: Visit) -> int:
    """Those behind a region that stands. Gold pays like the rest, or the pay would give it away."""
    answers = {answer.pk: answer for answer in _answers(visit)}
    nearby = Region.objects.filter(image__in=_answers(visit).values("question__image"))
    in_regions = sum(
        answer_id in answers
        for drawn_in in nearby.exportable().values_list("drawn_in", flat=True)
        for answer_id, _ in drawn_in
    )
    on_gold = [a for a in answers.values() if a.status == Answer.Status.GOLD and a.is_right]
    return in_regions + sum(len(answer.content["instances"]) for answer in on_gold)


def awaits_other_workers(visit: Visit) -> bool:
    """Boxes become regions only once their question has all its answers."""
    unsettled = Q(question__state=Question.State.OPEN) | Q(question__label_owed=True)
    return _answers(visit).filter(unsettled, status=Answer.Status.COUNTED).exists()


def _answers(visit: Visit) -> QuerySet[Answer]:
    real_work = [Assignment.Kind.WORK, Assignment.Kind.TRIAL]
    return Answer.objects.filter(assignment__visit=visit, assignment__kind__in=real_work)
