"""Curators' decisions as the pages and the API make them: recorded, checked and undoable."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef

from annotation.learning import lessons
from annotation.models import Answer
from annotation.quality import gold
from annotation.questions import tallies
from datasets.labels import editing, history, review
from datasets.labels.history import Decider
from datasets.masks.strokes import Stroke
from datasets.models import Decision, FineLabel, Image, Material, Project, Region

MAX_REGIONS, MAX_IMAGES = 1000, 240
VERDICTS = ("accept", "reject", "approve_outline")


@contextmanager
def deciding(
    by: Decider,
    image_ids: Collection[int],
    region_ids: Collection[int] | None = None,
    *,
    is_undoable: bool = True,
) -> Iterator[Decision]:
    with history.recording(by, image_ids, region_ids, is_undoable=is_undoable) as decision:
        yield decision
        gold.refuse_if_changed(image_ids)


def judge(by: Decider, region_ids: Collection[int], verdict: str) -> Decision:
    with deciding(by, _images_of(by.project, region_ids), region_ids) as decision:
        if verdict == "approve_outline":
            review.approve_outlines(by.project, region_ids, curator=by.curator)
        else:
            review.review_regions(
                by.project, region_ids, keep=verdict == "accept", curator=by.curator
            )
    return decision


def relabel(
    by: Decider, region_ids: Collection[int], material: Material, label: FineLabel | None
) -> Decision:
    with deciding(by, _images_of(by.project, region_ids), region_ids) as decision:
        editing.relabel(by.project, region_ids, material, label, curator=by.curator)
    return decision


def add_region(
    by: Decider,
    image: Image,
    material: Material,
    label: FineLabel | None,
    points: object,
    *,
    corrections: object = None,
    seal: str = "",
) -> Decision:
    with deciding(by, [image.pk], []) as decision:
        editing.add_region(
            image, material, label, points, corrections=corrections, seal=seal, curator=by.curator
        )
    return decision


def move_points(
    by: Decider, region: Region, points: object, *, replace_outline: bool = False
) -> Decision:
    with deciding(by, [region.image_id], [region.pk]) as decision:
        editing.move_points(region, points, replace_outline=replace_outline, curator=by.curator)
    return decision


def correct_outline(
    by: Decider,
    region: Region,
    strokes: Sequence[Stroke],
    *,
    start_afresh: bool,
    mended: object = None,
) -> Decision:
    with deciding(by, [region.image_id], [region.pk]) as decision:
        editing.correct_outline(
            region, strokes, start_afresh=start_afresh, mended=mended, curator=by.curator
        )
    return decision


def set_presence(by: Decider, image: Image, material: Material, *, present: bool) -> Decision:
    return set_presences(by, [image], material, present=present)


def set_presences(
    by: Decider, images: Sequence[Image], material: Material, *, present: bool
) -> Decision:
    ids = [image.pk for image in images]
    with deciding(by, ids) as decision:
        review.decide_presences(by.project, ids, material, present=present, curator=by.curator)
    return decision


@transaction.atomic
def undo(decision: Decision, *, curator: User) -> Decision:
    """Where it had overruled the votes, they speak again, as they stand today."""
    undoing = history.undo(decision, curator=curator)
    gold.refuse_if_changed(set(decision.changes.values_list("image", flat=True)))
    changed = decision.changes.filter(image=OuterRef("image"), material=OuterRef("material"))
    questions = decision.project.questions.filter(
        Exists(changed),
        Exists(Answer.objects.filter(question=OuterRef("pk"), gold=None)),
        image__in=decision.changes.values("image"),
        trial=None,
    )
    locked = tallies.lock_questions(list(questions.values_list("id", flat=True)))
    questions.filter(pk__in=locked).update(label_owed=True)
    lessons.take_back(decision)
    return undoing


def _images_of(project: Project, region_ids: Collection[int]) -> set[int]:
    return set(project.regions.filter(pk__in=region_ids).values_list("image", flat=True))
