"""What must hold once the faults are over. Labels are worked out here afresh, from the answers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from django.db import connection
from django.db.models import Count

from annotation.models import Answer, Page, Question
from annotation.pipeline import projects_behind
from annotation.questions import planning
from benchmarks.servers import wait_for
from datasets.geometry import box_around
from datasets.models import Presence, Project
from datasets.projects.studies import load_study
from jobs.models import Job
from jobs.sweeping import MAX_ATTEMPTS
from ml.inference.outlines import regions_failed, regions_owed

# A killed job is taken up again after a minute's silence.
SETTLING_SECONDS = 300

Acknowledged = dict[int, tuple[list[dict[str, Any]], int]]


def problems(
    project: Project, acknowledged: Acknowledged, meanwhile: Callable[[], None]
) -> list[str]:
    connection.close()

    def owed() -> list[str]:
        meanwhile()
        kinds = {
            "labels": projects_behind(),
            "outlines": regions_owed(project),
            "jobs": Job.objects.filter(state__in=Job.ACTIVE),
        }
        return [what for what, rows in kinds.items() if rows.exists()]

    try:
        wait_for("the work that is owed", lambda: not owed(), SETTLING_SECONDS)
    except TimeoutError:
        return [f"Stuck: {', '.join(owed())}"]
    # One that was struck in each of its attempts rightly ends as failed.
    failed = Job.objects.filter(state=Job.State.FAILED, attempts__lt=MAX_ATTEMPTS)
    return [
        *(f"{job} failed: {job.error}" for job in failed),
        *(f"No outline: {region.outline_error}" for region in regions_failed(project)),
        *_lost_or_doubled(acknowledged),
        *_miscounted(project),
        *_unplanned(project),
    ]


def totals(project: Project) -> dict[str, int]:
    return {
        "answers": Answer.objects.count(),
        "presence labels": Presence.objects.count(),
        "outlined regions": project.regions.filter(outline__isnull=False).count(),
        "fine labels": project.regions.exclude(fine_label=None).count(),
        "exports": Job.objects.filter(kind="export", state=Job.State.DONE).count(),
        "jobs given up": Job.objects.filter(state=Job.State.FAILED).count(),
    }


def _lost_or_doubled(acknowledged: Acknowledged) -> Iterator[str]:
    stored = {(a.page_id, a.question_id): a.content for a in Answer.objects.all()}
    pages = Page.objects.in_bulk(acknowledged)
    for pk, (contents, saved) in acknowledged.items():
        found = (
            [stored.get((pk, question), {}) for question in pages[pk].question_ids]
            if pk in pages
            else []
        )
        if (
            saved != len(contents)
            or len(found) != saved
            or any(
                not sent.items() <= kept.items() for sent, kept in zip(contents, found, strict=True)
            )
        ):
            yield f"Page {pk} was acknowledged, and is not stored as it was sent"
    if len(stored) != (sent := sum(saved for _, saved in acknowledged.values())):
        yield f"{len(stored)} answers are stored, and {sent} were acknowledged"
    if Answer.objects.values("question", "worker").annotate(n=Count("id")).filter(n__gt=1):
        yield "Somebody has two votes on one question"


def _miscounted(project: Project) -> Iterator[str]:
    counted = defaultdict(list)
    for answer in Answer.objects.filter(status=Answer.Status.COUNTED):
        counted[answer.question_id].append(answer)
    leased = Page.objects.filter(state=Page.State.LEASED)
    held = Counter(pk for page in leased for pk in page.slot_question_ids)
    presence = {(p.image_id, p.material_id): p.state for p in Presence.objects.all()}
    boxes = defaultdict(list)
    for region in project.regions.all():
        boxes[region.image_id, region.material_id].append(region.box_xyxy)

    for question in project.questions.select_related("region"):
        answers, pair = counted[question.pk], (question.image_id, question.material_id)
        tally = Counter(answer.choice for answer in answers)
        if question.tally != tally or question.held != held[question.pk]:
            yield f"{question} has the wrong tally or slots"
        if question.stage == "presence":
            is_right = presence.get(pair) == _presence(question, tally)
        elif question.region:
            is_right = question.region.fine_label_id == _fine_label(question, tally)
        else:
            is_right = sorted(boxes[pair]) == _boxes(answers)
        if not is_right:
            yield f"The label of {question} is not what its answers give"


def _presence(question: Question, tally: Counter[str]) -> str | None:
    """The paper's rule: four of five."""
    if question.gets_all_votes and tally.total() < 5:
        return None
    if tally["no"] >= 2:
        return "doubtful" if tally["yes"] else "absent"
    return "present" if tally["yes"] >= 4 else None


def _fine_label(question: Question, tally: Counter[str]) -> int | None:
    if question.gets_all_votes and tally.total() < 5:
        return None
    return next((int(choice) for choice, count in tally.items() if count >= 4), None)


def _boxes(answers: list[Answer]) -> list[tuple[float, ...]]:
    """Two workers, who each mark the left thing or the right: one box if they chose alike."""
    if len(answers) < 2:
        return []
    a, b = (box_around(answer.content["instances"][0]) for answer in answers)
    if abs(a[0] - b[0]) > 50:
        return sorted([a, b])
    return [tuple((x + y) / 2 for x, y in zip(a, b, strict=True))]


def _unplanned(project: Project) -> Iterator[str]:
    image_ids = list(project.images.values_list("id", flat=True))
    plan = planning.make_plan(project, load_study(project), image_ids)
    if plan.new or plan.changed or plan.unwanted:
        yield "Some questions that the labels call for were never opened or cancelled"
