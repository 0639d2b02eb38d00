"""Judges questions again after the status of some of their answers has changed."""

from django.db.models import QuerySet

from annotation.models import Answer
from annotation.questions import tallies
from datasets import changes
from datasets.models import Project

BATCH_SIZE = 2000


def recount_questions(project: Project, answers: QuerySet[Answer]) -> None:
    """Call it under the project's lock."""
    # In order of id, so that locks taken batch by batch are in order too.
    ids = sorted(answers.values_list("question_id", flat=True))
    for start in range(0, len(ids), BATCH_SIZE):
        questions = list(tallies.locking(ids[start : start + BATCH_SIZE]))
        promoted = tallies.recount(questions)
        for question in questions:
            # The tally may be the same while the answers behind it, and so the boxes, are not.
            question.label_owed = True
        tallies.save_recount(questions, promoted)
    changes.questions_owed.send(Project, project=project)
