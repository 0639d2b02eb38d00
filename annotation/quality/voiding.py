"""Undoes all of a worker's work, and brings it back. Their pages, and so their pay, stay."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import counting, planning, recounting
from annotation.models import Answer, Question, Worker
from annotation.previewing import Preview, PreviewBuilder
from datasets import changes
from datasets.models import Region
from datasets.study.storing import load_study
from jobs.errors import Refusal

Status = Answer.Status


@dataclass(frozen=True)
class VoidingPreview:
    answers: int
    questions: Preview
    # Drawn by nobody else, so they leave the exports and are flagged.
    regions_lost: int
    fine_labels_lost: int
    # Drawn by others too, so they are merged again.
    regions_shared: int


def preview_voiding(worker: Worker) -> VoidingPreview:
    study, builder = load_study(worker.project), PreviewBuilder()
    counted = worker.answers.filter(status=Status.COUNTED)
    for ids in recounting.question_id_batches(counted):
        questions = list(
            Question.objects.filter(pk__in=ids).exclude(state=Question.State.CANCELLED)
        )
        wanted = planning.wanted_subjects(study, list({q.image_id for q in questions}))
        questions = [q for q in questions if (q.stage, q.subject_key) in wanted]
        with builder.watching(questions):
            counting.recount(questions, without=worker)

    boxes = counted.filter(question__stage="clicks")
    answer_ids = set(boxes.values_list("id", flat=True))
    nearby = Region.objects.filter(image__in=boxes.values("question__image")).exportable()
    theirs = [
        region
        for region in nearby
        if region.is_awaiting_review and any(pk in answer_ids for pk, _ in region.drawn_in)
    ]
    lost = [region for region in theirs if region.support == 1]
    return VoidingPreview(
        answers=_standing_answers(worker).count(),
        questions=builder.build(),
        regions_lost=len(lost),
        fine_labels_lost=sum(region.fine_label_id is not None for region in lost),
        regions_shared=len(theirs) - len(lost),
    )


@transaction.atomic
def void_worker(worker: Worker, *, curator: User, reason: str) -> None:
    changes.lock_project(worker.project)
    worker.lock()
    if worker.voided_at:
        return
    worker.answers.filter(status=Status.COUNTED).update(was_counted=True)
    _standing_answers(worker).update(status=Status.VOID)
    recounting.recount_questions(worker.project, worker.answers.filter(was_counted=True))
    worker.voided_at = timezone.now()
    worker.save(update_fields=["voided_at"])
    worker.reports.filter(image=None, resolved_at=None).update(resolved_at=worker.voided_at)
    worker.log("work undone", reason, actor=curator)


@transaction.atomic
def restore_worker(worker: Worker, *, curator: User, reason: str) -> None:
    """Their answers count as before, beside any that were bought in their place."""
    changes.lock_project(worker.project)
    worker.lock()
    if not worker.voided_at:
        return
    if worker.withdrawn_at and worker.reports.filter(image=None).exists():
        raise Refusal("They withdrew and asked for their answers to be removed, so those stay out.")
    worker.answers.filter(was_counted=True).update(status=Status.COUNTED, was_counted=False)
    worker.answers.filter(status=Status.VOID).update(status=Status.SURPLUS)
    recounting.recount_questions(worker.project, _standing_answers(worker))
    worker.voided_at = None
    worker.save(update_fields=["voided_at"])
    worker.log("work restored", reason, actor=curator)


def _standing_answers(worker: Worker) -> QuerySet[Answer]:
    return worker.answers.filter(status__in=[Status.COUNTED, Status.SURPLUS])
