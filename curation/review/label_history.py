"""How a label came to be what it is: every answer behind it and every decision on it, in order."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from django.db.models import Count, Q, QuerySet

from annotation.models import Answer, Worker
from annotation.stages import STAGES
from curation.common.cards import status_words
from datasets.labels.history import undoable
from datasets.models import Change, Image, Material, Origin, Project, Region


@dataclass(frozen=True)
class Entry:
    # None for how the label began, where that was by no answer or decision.
    at: datetime | None
    what: str
    worker: Worker | None = None
    curator: str | None = None
    # An answer's.
    status: str | None = None
    status_words: str = ""
    # Set if the decision can be undone.
    decision_id: int | None = None
    # How many regions that decision changed.
    region_count: int = 0


def region_history(region: Region) -> list[Entry]:
    drew = Q(pk__in=region.drawn_boxes.values("answer"))
    answers = Answer.objects.filter(
        drew | Q(question__region=region), question__image=region.image_id
    )
    entries = _merged(region.project, answers, region.changes.all())
    if earlier := region.relabelled_from:
        return [Entry(None, f"It took the place of a region of {earlier.material}"), *entries]
    if region.maker_id:
        return [Entry(None, f"{region.maker_id} proposed it"), *entries]
    if region.support is None and not region.changes.filter(before__isnull=True).exists():
        return [Entry(None, "It was imported"), *entries]
    return entries


def presence_history(image: Image, material: Material) -> list[Entry]:
    answers = Answer.objects.filter(
        question__image=image, question__material=material, question__region=None
    )
    changes = image.changes.filter(material=material, region=None)
    entries = _merged(image.project, answers, changes)
    was_imported = changes.filter(before__origin=Origin.IMPORT).exists()
    if was_imported or image.presences.filter(material=material, origin=Origin.IMPORT).exists():
        return [Entry(None, "It was imported"), *entries]
    return entries


def _merged(project: Project, answers: QuerySet[Answer], changes: QuerySet[Change]) -> list[Entry]:
    entries = [*_answered(project, answers), *_decided(project, changes)]
    return sorted(entries, key=lambda entry: entry.at.timestamp() if entry.at else 0)


def _answered(project: Project, answers: QuerySet[Answer]) -> Iterator[Entry]:
    """Not answers to gold or in an experiment, which say nothing about the label."""
    names = cache(lambda stage: stage.choice_names(project))
    about_it = answers.filter(gold=None, question__trial=None).order_by("id")
    for answer in about_it.select_related("worker", "page", "question"):
        stage = STAGES[answer.question.stage]
        what = stage.describe(answer.question, answer.content, names(stage))
        what = f"voted “{what}” in {stage.title.lower()}" if stage.is_voted_on else what
        yield Entry(
            answer.page.submitted_at,
            what,
            worker=answer.worker,
            status=answer.status,
            status_words=status_words(answer),
        )


def _decided(project: Project, changes: QuerySet[Change]) -> Iterator[Entry]:
    open_to_undo = undoable(project).filter(pk__in=changes.values("decision"))
    sizes = dict(open_to_undo.values_list("id").annotate(Count("changes__region")))
    for change in changes.select_related("decision__curator").defer("before").order_by("id"):
        decision = change.decision
        yield Entry(
            decision.created_at,
            f"undid a decision, and so {change.summary}" if decision.undoes_id else change.summary,
            curator=decision.curator.username,
            decision_id=decision.pk if decision.pk in sizes else None,
            region_count=sizes.get(decision.pk, 0),
        )
