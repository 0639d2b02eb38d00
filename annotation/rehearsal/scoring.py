"""What a rehearsal cost, how right its labels are, and whom it stopped."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count, Sum

from annotation.consensus.boxes import match_boxes
from annotation.models import Answer, Page, Question, Standing, Worker
from annotation.rehearsal.crowd import Manner
from annotation.rehearsal.staging import Copy
from annotation.rehearsal.truth import SAME_INSTANCE_IOU
from datasets.models import Origin, Presence, Region

EARLY_PAGES = 5


@dataclass(frozen=True)
class Fate:
    """What became of one kind of worker in one stage."""

    took_part: int
    suspended: int
    # Never let past the test, or suspended within their first few pages of work.
    stopped_early: int


@dataclass(frozen=True)
class StageResult:
    settled: int
    unsettled: int
    votes: int
    gold_answers: int
    hours: float
    cost: Decimal
    # Of the labels given, the share that is right; of what is really there, the share found.
    accuracy: float | None
    recall: float | None
    workers: dict[str, Fate]


def score_stage(copy: Copy, stage: str, crowd: dict[Worker, Manner], wage: Decimal) -> StageResult:
    questions = copy.project.questions.filter(stage=stage)
    answers = Answer.objects.filter(question__stage=stage)
    hours = answers.aggregate(total=Sum("seconds", default=0))["total"] / 3600
    right, given, found, there = SCORERS[stage](copy)
    return StageResult(
        settled=questions.filter(state=Question.State.DECIDED).count(),
        unsettled=questions.filter(state=Question.State.OPEN).count(),
        votes=answers.filter(gold=None).count(),
        gold_answers=answers.exclude(gold=None).count(),
        hours=round(hours, 2),
        cost=round(Decimal(hours) * wage, 2),
        accuracy=round(right / given, 4) if given else None,
        recall=round(found / there, 4) if there else None,
        workers=_fates(stage, crowd),
    )


def _score_presence(copy: Copy) -> tuple[int, int, int, int]:
    rows = Presence.objects.filter(origin=Origin.WORKER)
    cases = Counter(
        (material in copy.scenes[image_id].instances, state == Presence.State.PRESENT)
        for image_id, material, state in rows.values_list("image_id", "material__name", "state")
    )
    found = cases[True, True]
    return found + cases[False, False], cases.total(), found, found + cases[True, False]


def _score_clicks(copy: Copy) -> tuple[int, int, int, int]:
    drawn: dict[tuple[int, int], list[Region]] = {}
    for region in Region.objects.filter(origin=Origin.WORKER):
        drawn.setdefault((region.image_id, region.material_id), []).append(region)
    right = there = 0
    asked = copy.project.questions.filter(stage="clicks", state=Question.State.DECIDED)
    for image_id, material_id, name in asked.values_list("image", "material", "material__name"):
        truth = [instance.box_xyxy for instance in copy.scenes[image_id].instances.get(name, [])]
        boxes = [region.box_xyxy for region in drawn.get((image_id, material_id), [])]
        right += len(match_boxes(boxes, truth, SAME_INSTANCE_IOU))
        there += len(truth)
    return right, sum(map(len, drawn.values())), right, there


def _score_fine(copy: Copy) -> tuple[int, int, int, int]:
    right = given = there = 0
    for region in Region.objects.filter(fine_origin=Origin.WORKER).select_related(
        "material", "fine_label"
    ):
        instance = copy.scenes[region.image_id].instance_at(region.material.name, region.box_xyxy)
        there += instance is not None
        if region.fine_label:
            given += 1
            right += instance is not None and instance.fine_label == region.fine_label.name
    return right, given, right, there


SCORERS = {"presence": _score_presence, "clicks": _score_clicks, "fine": _score_fine}


def _fates(stage: str, crowd: dict[Worker, Manner]) -> dict[str, Fate]:
    standings = Standing.objects.filter(stage=stage)
    states = dict(standings.values_list("worker_id", "state"))
    work = Page.objects.filter(stage=stage, kind=Page.Kind.WORK, saved_answers__gt=0)
    pages = dict(work.values_list("worker_id").annotate(Count("id")))
    fates = {}
    for name in sorted({manner.name for manner in crowd.values()}):
        ids = [w.pk for w, manner in crowd.items() if manner.name == name and w.pk in states]
        suspended = [pk for pk in ids if states[pk] == Standing.State.SUSPENDED]
        early = sum(pages.get(pk, 0) <= EARLY_PAGES for pk in suspended)
        early += sum(states[pk] == Standing.State.CANDIDATE and pk not in pages for pk in ids)
        fates[name] = Fate(len(ids), len(suspended), early)
    return fates
