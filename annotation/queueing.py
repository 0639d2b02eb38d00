"""The order in which questions are asked, and each worker's bookmark in it.

Part-answered questions come first, in the order in which they last changed. So whatever gains an
open slot goes behind every bookmark, and nobody's lease has to pass over all that they have
answered. The other ranks follow, in their turns.
"""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.models import HAS_OPEN_SLOT, Answer, Question, Report, Standing

PLACES_PER_RANK = 2**60
# A place is given before its transaction commits, by a clock that may be another machine's.
BOOKMARK_LAG = timedelta(seconds=60)
# For a recount, whose transaction can take longer than that.
LATER = timedelta(hours=1)
BOOKMARK_EVERY = timedelta(seconds=30)


def requeue(question: Question, moment: datetime) -> None:
    if question.rank == Question.Rank.PART_ANSWERED:
        question.place = _place_at(moment)
    else:
        question.place = question.rank * PLACES_PER_RANK + question.turn


def unanswered_by(standing: Standing) -> QuerySet[Question]:
    """Questions with an open slot that this worker can answer, in the order of asking."""
    answered = Answer.objects.filter(question=OuterRef("pk"), worker=standing.worker_id)
    reported = Report.objects.filter(image=OuterRef("image"), worker=standing.worker_id)
    return Question.objects.filter(
        HAS_OPEN_SLOT,
        ~Exists(answered),
        ~Exists(reported),
        project=standing.worker.project_id,
        stage=standing.stage,
        place__gte=standing.bookmark,
    ).order_by("place", "id")


def move_bookmark(standing: Standing) -> None:
    """Now and then, and in memory."""
    now = timezone.now()
    if standing.bookmarked_at and now < standing.bookmarked_at + BOOKMARK_EVERY:
        return
    settled = _place_at(now - BOOKMARK_LAG)
    first = (
        unanswered_by(standing).filter(place__lt=settled).values_list("place", flat=True).first()
    )
    standing.bookmark, standing.bookmarked_at = first or settled, now


def _place_at(moment: datetime) -> int:
    return round(moment.timestamp() * 1_000_000)
