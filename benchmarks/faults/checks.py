"""What must hold once the faults are over. Labels are worked out here afresh, from the answers."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from decimal import Decimal

from django.db import connection
from django.db.models import Count
from django.utils import timezone

from annotation.campaigns import decisions, rounds, steering
from annotation.learning import fits
from annotation.models import Answer, Campaign, Learning, Page, Payment, Question
from annotation.pipeline import projects_behind
from annotation.questions import planning
from benchmarks.faults import books
from benchmarks.faults.people import People
from benchmarks.faults.studies import Studies
from benchmarks.record import Record
from benchmarks.servers import wait_for
from benchmarks.stand_ins.sides import Side
from datasets.models import Image, ImageVector, Outline, Presence, Project, Region
from datasets.projects import lifecycle
from datasets.projects.studies import load_study
from jobs.models import Job
from jobs.sweeping import MAX_ATTEMPTS
from ml.inference import indexing
from ml.inference.outlines import regions_failed, regions_owed

SETTLING_SECONDS = 900
STILL_FOR = timedelta(seconds=15)


def what_is_stuck(studies: Studies, campaign: Campaign, meanwhile: Callable[[], None]) -> list[str]:
    """Closes the campaign, and waits for all work that is owed."""
    connection.close()
    steering.close(campaign, curator=lifecycle.operator())

    def owed() -> list[str]:
        meanwhile()
        _hasten_what_was_killed()
        is_indexed = studies.learned.rules.presence.rule == "learned"
        kinds = {
            "labels": projects_behind().exists(),
            "outlines": regions_owed(studies.drawn).exists(),
            "jobs": Job.objects.filter(state__in=Job.ACTIVE).exists(),
            "fits": bool(fits.projects_owed()),
            "the index": is_indexed and indexing.images_owed(studies.learned).exists(),
            "removals": Image.objects.filter(removal__isnull=False).exists(),
            "the campaign": Campaign.objects.exclude(due_at=None).exists(),
        }
        return [what for what, is_owed in kinds.items() if is_owed]

    try:
        wait_for("the work that is owed", lambda: not owed(), SETTLING_SECONDS)
    except TimeoutError:
        return [f"Stuck: {', '.join(owed())}"]
    return []


def problems(studies: Studies, people: People) -> Iterator[str]:
    # One that was struck in each of its attempts rightly ends as failed.
    for job in Job.objects.filter(state=Job.State.FAILED, attempts__lt=MAX_ATTEMPTS):
        yield f"{job} failed: {job.error}"
    yield from (f"No outline: {it.outline_error}" for it in regions_failed(studies.drawn))
    if Image.objects.filter(pk__in=people.removed_image_ids).exists():
        yield "An image whose removal was acknowledged is still there"
    yield from _lost_or_doubled(people)
    for project in studies:
        yield from Record(project, said={}, imported={}).problems()
        yield from _unplanned(project)


def problems_of_pay(
    campaign: Campaign, side: Side, people: People, opening_balance: Decimal
) -> Iterator[str]:
    campaign.refresh_from_db()
    yield from (f"{task} awaits a curator" for task in decisions.open_tasks(campaign))
    yield from books.wrongly_paid(campaign, side, people.endings)
    yield from books.differences(campaign, side, opening_balance)


def totals(people: People) -> dict[str, int]:
    return {
        "answers": Answer.objects.count(),
        "presence labels": Presence.objects.count(),
        "outlines": Outline.objects.count(),
        "fine labels": Region.objects.exclude(fine_label=None).count(),
        "stages fitted": Learning.objects.count(),
        "images indexed": ImageVector.objects.count(),
        "images removed": len(people.removed_image_ids),
        "payments": Payment.objects.filter(state=Payment.State.PAID).count(),
        "exports": Job.objects.filter(kind="export", state=Job.State.DONE).count(),
        "jobs given up": Job.objects.filter(state=Job.State.FAILED).count(),
        **people.counts,
    }


def _hasten_what_was_killed() -> None:
    """Ages a claim that has stood still for some seconds, in place of waiting minutes for it."""
    now, long_ago = timezone.now(), timezone.now() - timedelta(hours=1)
    silent = Job.objects.filter(state__in=Job.ACTIVE, heartbeat_at__lt=now - STILL_FOR)
    silent.update(heartbeat_at=long_ago)
    Campaign.objects.filter(claimed_until__lt=now + rounds.CLAIM - STILL_FOR).update(
        claimed_until=long_ago
    )
    Learning.objects.filter(is_running=True, due_at__lt=now + fits.CLAIM - STILL_FOR).update(
        due_at=long_ago
    )


def _lost_or_doubled(people: People) -> Iterator[str]:
    """An answer goes only with its image."""
    stored = {(a.page_id, a.question_id): a.content for a in Answer.objects.all()}
    pages, live = (
        Page.objects.in_bulk(people.acknowledged),
        set(Question.objects.values_list("id", flat=True)),
    )
    for pk, contents in people.acknowledged.items():
        if pk not in pages:
            yield f"Page {pk} was acknowledged, and is gone"
            continue
        for question_id, sent in zip(pages[pk].question_ids, contents, strict=True):
            kept = stored.pop((pk, question_id), {})
            if question_id in live and not sent.items() <= kept.items():
                yield f"Page {pk} was acknowledged, and is not stored as it was sent"
    if stored:
        yield f"{len(stored)} answers are stored that were never acknowledged"
    if Answer.objects.values("question", "worker").annotate(n=Count("id")).filter(n__gt=1):
        yield "Somebody has two votes on one question"


def _unplanned(project: Project) -> Iterator[str]:
    image_ids = list(project.images.values_list("id", flat=True))
    plan = planning.make_plan(project, load_study(project), image_ids)
    if plan.new or plan.changed or plan.unwanted:
        yield "Some questions that the labels call for were never opened or cancelled"
