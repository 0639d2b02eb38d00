"""The order in which questions are asked, and each worker's bookmark in it.

Part-answered questions come first, in the order in which they last changed. So whatever gains an
open slot goes behind every bookmark, and nobody's lease has to pass over all that they have
answered. The other ranks follow, in their turns.
"""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotation.experiments.pairing import PAIRS
from annotation.models import HAS_OPEN_SLOT, Answer, Question, Report, Standing
from annotation.models.experiments import second_image
from annotation.prepared import Prepared
from annotation.stages.base import Stage
from datasets.models import Image

PLACES_PER_RANK = 2**60
# A place is given before its transaction commits, by a clock that may be another machine's.
BOOKMARK_LAG = timedelta(seconds=60)
# For a recount, whose transaction can take longer than that.
LATER = timedelta(hours=1)
BOOKMARK_EVERY = timedelta(seconds=30)
LOOK_BACK_EVERY = timedelta(minutes=5)
# From a worker's last page.
SKIPS_LAST_FOR = timedelta(minutes=30)
SKIPS_KEPT = 200
PAGES_AHEAD = 6
# Reading these would be a third of a lease.
NEVER_SHOWN = (
    *("support", "prior", "image__corrections", "image__extra", "image__created_at"),
    *(f"image__{name}" for name in Image.METADATA_FIELDS),
)


def requeue(question: Question, moment: datetime) -> None:
    if question.rank == Question.Rank.PART_ANSWERED:
        question.place = _place_at(moment)
    else:
        question.place = question.rank * PLACES_PER_RANK + question.turn


def unanswered_by(standing: Standing) -> QuerySet[Question]:
    """Questions with an open slot that this worker can answer, in the order of asking."""
    return _unanswered(standing.stage, **_values_of(standing))


def count_unanswered(standing: Standing, excluded_ids: list[int], *, most: int) -> int:
    return _some_free.count(standing.stage, most, excluded_ids=excluded_ids, **_values_of(standing))


def take(
    standing: Standing,
    stage: Stage,
    count: int,
    excluded_ids: list[int],
    *,
    material_id: int | None = None,
    easy_first: bool = False,
) -> list[Question]:
    """The first of those that nobody else is taking, locked until the transaction ends.

    With `easy_first`, split votes are left to others for as long as there is other work.
    """
    values = _values_of(standing) | ({"material": material_id} if material_id else {})
    skipped = skipped_lately(standing)
    for is_easy in (True, False) if easy_first else (False,):
        shape = (stage.name, stage.one_material_per_page, count, is_easy)
        questions = _first_free(*shape, excluded_ids=excluded_ids, **values)
        # What they skipped may fill up a page, but does not come back as a page of its own.
        if questions and all(question.pk in skipped for question in questions):
            questions = _first_free(*shape, excluded_ids=[*excluded_ids, *skipped], **values)
        if questions:
            break
    first = next((question for question in questions if question.pk not in skipped), None)
    if first and (mates := stage.page_mates(first)):
        free = unanswered_by(standing).filter(**mates).exclude(pk__in=excluded_ids)
        free = free.select_for_update(skip_locked=True, no_key=True, of=["self"])
        return list(free.select_related("image", "material")[:count])
    return questions


def best_material(standing: Standing, count: int, *, easy_first: bool) -> int | None:
    """For a page, where votes are bought one at a time and leave a few to ask of each material.

    Those few wait until they half fill a page. Otherwise a page would be short, or be filled up
    with new questions of their material, and the crowd would never get to another.
    """
    soon = _soon(standing.stage, PAGES_AHEAD * count, easy_first, **_values_of(standing))
    begun = Counter(it.material_id for it in soon if it.rank == Question.Rank.PART_ANSWERED)
    fresh = (it.material_id for it in soon if it.rank == Question.Rank.FRESH)
    fullest, most = begun.most_common(1)[0] if begun else (None, 0)
    return fullest if 2 * most >= count else next(fresh, fullest)


def skipped_lately(standing: Standing) -> list[int]:
    is_recent = standing.last_page_at and timezone.now() - standing.last_page_at < SKIPS_LAST_FOR
    return list(standing.skipped_ids) if is_recent else []


def note_skipped(standing: Standing, question_ids: list[int], *, has_answered: bool) -> None:
    """In memory, before the standing takes note of the page. Other work ends the earlier skips."""
    earlier = [] if has_answered else skipped_lately(standing)
    standing.skipped_ids = [*earlier, *question_ids][-SKIPS_KEPT:]


def move_bookmark(standing: Standing) -> None:
    """Now and then, and in memory."""
    if not standing.bookmarked_at or abs(timezone.now() - standing.bookmarked_at) > BOOKMARK_EVERY:
        _find_bookmark(standing)


def look_back(standing: Standing) -> bool:
    """For a worker with no work: whether a wrong clock had put their bookmark past some."""
    if not standing.bookmarked_at or abs(timezone.now() - standing.bookmarked_at) < LOOK_BACK_EVERY:
        return False
    before, standing.bookmark = standing.bookmark, 0
    _find_bookmark(standing)
    standing.save(update_fields=["bookmark", "bookmarked_at"])
    return standing.bookmark < before


def _find_bookmark(standing: Standing) -> None:
    now = timezone.now()
    settled = _place_at(now - BOOKMARK_LAG)
    places = unanswered_by(standing).filter(place__lt=settled).values_list("place", flat=True)
    standing.bookmark, standing.bookmarked_at = next(iter(places[:1]), settled), now


def _values_of(standing: Standing) -> dict[str, int]:
    worker = standing.worker
    return {"worker": worker.pk, "project": worker.project_id, "bookmark": standing.bookmark}


def _unanswered(stage: str, *, worker: Any, project: Any, bookmark: Any) -> QuerySet[Question]:
    answered = Answer.objects.filter(question=OuterRef("pk"), worker=worker)
    reported = Report.objects.filter(image=OuterRef("image"), worker=worker)
    return Question.objects.filter(
        HAS_OPEN_SLOT,
        ~Exists(answered),
        ~Exists(reported),
        ~second_image(reports__worker=worker) if stage == PAIRS else Q(),
        project=project,
        stage=stage,
        place__gte=bookmark,
    ).order_by("place", "id")


@Prepared
def _first_free(
    stage: str,
    of_one_material: bool,
    count: int,
    is_easy: bool,
    *,
    excluded_ids: list[Any],
    material: Any = None,
    **values: Any,
) -> QuerySet[Question]:
    free = _unanswered(stage, **values).exclude(pk__in=excluded_ids)
    free = free.select_for_update(skip_locked=True, no_key=True, of=["self"])
    if is_easy:
        free = free.filter(dissent=0)
    if material is not None:
        free = free.filter(material=material)
    elif of_one_material and count > 1:
        # The subquery locks too, so the material has a question that nobody else is taking.
        free = free.filter(material=Subquery(free.values("material")[:1]))
    return free.select_related("image", "material").defer(*NEVER_SHOWN)[:count]


@Prepared
def _some_free(
    stage: str, most: int, *, excluded_ids: list[Any], **values: Any
) -> QuerySet[Question]:
    return _unanswered(stage, **values).exclude(pk__in=excluded_ids).only("id")[:most]


@Prepared
def _soon(stage: str, count: int, is_easy: bool, **values: Any) -> QuerySet[Question]:
    free = _unanswered(stage, **values).only("material", "rank")
    return (free.filter(dissent=0) if is_easy else free)[:count]


def _place_at(moment: datetime) -> int:
    return round(moment.timestamp() * 1_000_000)
