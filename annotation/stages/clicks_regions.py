"""Keeps the regions of a question equal to the merged boxes of its counted answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from annotation.consensus.boxes import match_boxes, merge_boxes, merge_extreme_points
from annotation.models import Answer, Question
from datasets import changes
from datasets.geometry import Points, box_around
from datasets.models import Flag, Origin, Outline, Project, Region, Review

SAME_INSTANCE_IOU = 0.5


@dataclass(frozen=True)
class Instance:
    points: Points
    # [answer id, index in that answer] for each worker who drew it.
    drawn_in: list[list[int]]


def write_regions(questions: Sequence[Question]) -> None:
    answers, regions = defaultdict(list), defaultdict(list)
    question_of = {}
    for answer in Answer.objects.filter(question__in=questions, gold=None).order_by("id"):
        question_of[answer.pk] = answer.question_id
        if answer.status == Answer.Status.COUNTED:
            answers[answer.question_id].append(answer)
    drawn = Region.objects.filter(image__in=[q.image_id for q in questions]).from_answers()
    for region in drawn.order_by("id"):
        regions[question_of.get(region.drawn_in[0][0])].append(region)

    empty = []
    for question in questions:
        instances = _merge(answers[question.pk])
        _reconcile(question, instances, regions[question.pk])
        if question.outcome and not instances:
            empty.append(question)
    _flag_none_found(questions, empty)
    changes.outlines_owed.send(Project, project=questions[0].project)


def _merge(answers: Sequence[Answer]) -> list[Instance]:
    clicks = [answer.content["instances"] for answer in answers]
    instances = []
    for merged in merge_boxes([[box_around(points) for points in own] for own in clicks]):
        members = [clicks[worker][index] for worker, index in merged.members]
        instances.append(
            Instance(
                members[0] if len(members) == 1 else merge_extreme_points(members),
                [[answers[worker].pk, index] for worker, index in merged.members],
            )
        )
    return sorted(instances, key=lambda instance: instance.drawn_in)


def _flag_none_found(questions: Sequence[Question], empty: Sequence[Question]) -> None:
    """A flag that a curator has resolved stays, and so is not raised again."""
    kind, pairs = Flag.Kind.NONE_FOUND, {(q.image_id, q.material_id) for q in questions}
    nearby = Flag.objects.filter(kind=kind, resolved_at=None, image__in={pk for pk, _ in pairs})
    old = [flag.pk for flag in nearby if (flag.image_id, flag.material_id) in pairs]
    Flag.objects.filter(pk__in=old).delete()
    new = [
        Flag(kind=kind, project_id=q.project_id, image_id=q.image_id, material_id=q.material_id)
        for q in empty
    ]
    Flag.objects.bulk_create(new, ignore_conflicts=True)


def _reconcile(question: Question, instances: list[Instance], regions: list[Region]) -> None:
    """A region keeps its id through a recount, even if no answer holds it any longer."""
    orphans, newcomers = list(regions), []
    for instance in instances:
        same = (r for r in orphans if any(box in r.drawn_in for box in instance.drawn_in))
        if region := next(same, None):
            orphans.remove(region)
            _update(region, instance)
        elif question.outcome:
            newcomers.append(instance)

    # Whoever draws an orphan's instance again adopts it, with its fine label.
    adoptable = [region for region in orphans if region.review != Review.REJECTED]
    matches = match_boxes(
        [box_around(instance.points) for instance in newcomers],
        [region.box_xyxy for region in adoptable],
        SAME_INSTANCE_IOU,
    )
    adopted = {index: adoptable[orphan] for index, orphan, _ in matches}
    for index, instance in enumerate(newcomers):
        _update(adopted.get(index) or _new_region(question), instance)

    orphans = [region for region in orphans if region not in adopted.values()]
    if orphans:
        Region.objects.filter(pk__in=[region.pk for region in orphans]).update(support=0)


def _new_region(question: Question) -> Region:
    return Region(
        project_id=question.project_id,
        image_id=question.image_id,
        material_id=question.material_id,
        origin=Origin.WORKER,
    )


def _update(region: Region, instance: Instance) -> None:
    region.drawn_in, region.support = instance.drawn_in, len(instance.drawn_in)
    # A box that a curator has judged stays as they saw it.
    if region.extreme_points == instance.points or not region.is_awaiting_review:
        region.save(update_fields=["drawn_in", "support"])
        return
    is_moved = region.pk is not None
    region.extreme_points, region.outline_owed, region.outline_error = instance.points, True, ""
    region.x0, region.y0, region.x1, region.y1 = box_around(instance.points)
    region.save()
    if is_moved:
        Outline.objects.filter(region=region).delete()
