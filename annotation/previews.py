"""What a change would do: it is made, followed to its end, looked at, and rolled back.

So there is no second account of the rules to go wrong. Nothing reaches from one image to another,
which lets it go a few images at a time, and keep no worker waiting long.
"""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from annotation import pipeline
from annotation.models import Answer, Question, Worker
from annotation.quality import voiding
from annotation.questions import tallies
from annotation.stages import STAGES
from common.chunks import chunks
from common.progress import Progress, no_progress
from datasets import changes
from datasets.models import Image, Project, Region
from datasets.projects.studies import write_study
from datasets.study.taxonomy import Study

MAX_EXAMPLES = 12
# In presence. A try takes them through every step, twice.
QUESTIONS_PER_TRY = 300
State = Question.State


class Change(NamedTuple):
    project: Project
    # All that it can reach.
    images: QuerySet[Image]
    # For these images alone, and to a copy of the project's row.
    make: Callable[[Project, Sequence[int]], object]


@dataclass
class Effect:
    """On one stage's questions. Each that changes is counted once."""

    title: str
    reopened: int = 0
    settled: int = 0
    relabelled: int = 0
    added: int = 0
    cancelled: int = 0


@dataclass(frozen=True)
class Example:
    image_id: int
    image: str
    material: str
    stage: str


@dataclass
class Preview:
    effects: list[Effect]
    reopened: int = 0
    reopened_examples: list[Example] = field(default_factory=list)
    # Those that leave the dataset, and how many of them have a fine label.
    regions_lost: int = 0
    fine_labels_lost: int = 0
    regions_gained: int = 0
    # Those that stay, merged again from more or fewer workers' boxes.
    regions_merged: int = 0


class Snapshot(NamedTuple):
    # By id: its stage, state and outcome.
    questions: dict[int, tuple[str, str, str]]
    # By id: its support, and its fine label's id.
    regions: dict[int, tuple[int | None, int | None]]


def change_of_study(project: Project, study: Study) -> Change:
    def make(copy: Project, image_ids: Sequence[int]) -> None:
        write_study(copy, study)
        Image.objects.filter(pk__in=image_ids).update(questions_owed=True)

    return Change(project, project.images.all(), make)


def voiding_of(worker: Worker) -> Change:
    def make(copy: Project, image_ids: Sequence[int]) -> None:
        asked = Question.objects.filter(image__in=image_ids)
        theirs = list(worker.answers.filter(question__in=asked).values_list("id", flat=True))
        voiding.take_out(copy, Answer.objects.filter(pk__in=theirs))

    voted_on = worker.answers.filter(status=Answer.Status.COUNTED).values("question__image")
    return Change(worker.project, Image.objects.filter(pk__in=voted_on), make)


def preview(change: Change, progress: Progress = no_progress) -> Preview:
    every = list(change.images.order_by("id").values_list("id", flat=True))

    def tries() -> Iterator[list[int]]:
        for start in range(0, len(every), step := images_per_try(change.project)):
            progress(start, len(every))
            yield every[start : start + step]

    return _try_on(change, tries())


def estimate(change: Change, *, most_tries: int, seconds: float) -> tuple[Preview, int]:
    """With how many images it is from. They are drawn at random, until tries or time run out."""
    every = list(change.images.order_by("id").values_list("id", flat=True))
    step, deadline = images_per_try(change.project), time.monotonic() + seconds
    drawn, tried = random.Random(0).sample(every, min(most_tries * step, len(every))), list[int]()

    def tries() -> Iterator[list[int]]:
        for some in chunks(drawn, step):
            tried.extend(some)
            yield sorted(some)
            if time.monotonic() > deadline:
                return

    result = _try_on(change, tries())
    for counts in (result, *result.effects):
        for name, count in vars(counts).items():
            if isinstance(count, int) and count:
                setattr(counts, name, int(float(f"{count * len(every) / len(tried):.2g}")))
    return result, len(tried)


def _try_on(change: Change, tries: Iterable[list[int]]) -> Preview:
    result, reopened_ids = Preview([Effect(stage.title) for stage in STAGES.values()]), []
    for image_ids in tries:
        before, after = _try_out(change, image_ids)
        reopened_ids += _count_questions(result, before, after)
        _count_regions(result, before, after)

    result.reopened = len(reopened_ids)
    first = Question.objects.filter(pk__in=reopened_ids[:MAX_EXAMPLES]).order_by("id")
    result.reopened_examples = [
        Example(q.image_id, str(q.image), q.material.name, STAGES[q.stage].title)
        for q in first.select_related("image", "material")
    ]
    return result


def images_per_try(project: Project) -> int:
    return max(1, QUESTIONS_PER_TRY // project.materials.live().count())


@transaction.atomic
def _try_out(change: Change, image_ids: list[int]) -> tuple[Snapshot, Snapshot]:
    copy = Project.objects.get(pk=change.project.pk)
    changes.lock_project(copy)
    # All at once and in order, as a submission takes them, or the two could deadlock.
    its = Question.objects.filter(image__in=image_ids).values_list("id", flat=True)
    list(tallies.locking(list(its)).values_list("id"))
    # Work that was owed already is not this change's doing.
    pipeline.catch_up_on(copy, image_ids)
    before = _snapshot(image_ids)
    change.make(copy, image_ids)
    pipeline.catch_up_on(copy, image_ids)
    after = _snapshot(image_ids)
    transaction.set_rollback(True)
    return before, after


def _snapshot(image_ids: list[int]) -> Snapshot:
    questions = Question.objects.filter(image__in=image_ids).order_by("id")
    regions = Region.objects.filter(image__in=image_ids).exportable()
    return Snapshot(
        {row[0]: row[1:] for row in questions.values_list("id", "stage", "state", "outcome")},
        {row[0]: row[1:] for row in regions.values_list("id", "support", "fine_label")},
    )


def _count_questions(result: Preview, before: Snapshot, after: Snapshot) -> list[int]:
    """Returns the ids of those that reopen."""
    effects, reopened_ids = dict(zip(STAGES, result.effects, strict=True)), []
    for pk, (stage, state, outcome) in after.questions.items():
        _, old_state, old_outcome = before.questions.get(pk, (stage, State.CANCELLED, ""))
        effect = effects[stage]
        if (state, outcome) == (old_state, old_outcome):
            continue
        if state == State.CANCELLED:
            effect.cancelled += 1
        elif outcome and old_outcome:
            effect.relabelled += 1
        elif outcome:
            effect.settled += 1
        elif old_outcome:
            effect.reopened += 1
            reopened_ids.append(pk)
        else:
            effect.added += 1
    return reopened_ids


def _count_regions(result: Preview, before: Snapshot, after: Snapshot) -> None:
    result.regions_gained += len(after.regions.keys() - before.regions.keys())
    for pk, (support, fine_label_id) in before.regions.items():
        if pk in after.regions:
            result.regions_merged += support != after.regions[pk][0]
        else:
            result.regions_lost += 1
            result.fine_labels_lost += fine_label_id is not None
