"""Judges questions again after the status of some of their answers has changed."""

from collections.abc import Iterator

from django.db.models import QuerySet

from annotation import counting
from annotation.models import Answer, Question
from datasets import changes
from datasets.models import Image, Project

BATCH_SIZE = 2000


def question_id_batches(answers: QuerySet[Answer]) -> Iterator[list[int]]:
    """In order of id, so that locks taken batch by batch are in order too."""
    ids = sorted(answers.values_list("question_id", flat=True))
    for start in range(0, len(ids), BATCH_SIZE):
        yield ids[start : start + BATCH_SIZE]


def recount_questions(project: Project, answers: QuerySet[Answer]) -> None:
    """Call it under the project's lock. A cancelled question is recounted if it is revived."""
    for ids in question_id_batches(answers):
        locked = counting.lock_questions(ids).values()
        questions = [q for q in locked if q.state != Question.State.CANCELLED]
        promoted = counting.recount(questions)
        for question in questions:
            # The tally may be the same while the answers behind it, and so the boxes, are not.
            question.label_owed = True
        counting.save_recount(questions, promoted)
        images = Image.objects.filter(pk__in={question.image_id for question in locked})
        changes.knowledge_changed(project, images)
