"""Stores a page's answers and counts them, in one transaction."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotation import counting, tasks
from annotation.models import Answer, Assignment, Question, Worker
from annotation.stages import STAGES
from annotation.stages.base import Reply
from jobs.errors import Refusal
from jobs.waking import wake


@dataclass(frozen=True)
class Submitted:
    """A worker's answer to the item at `position` on the page, not yet checked."""

    position: int
    content: dict[str, Any]
    seconds: float | None = None


class BadAnswers(Refusal):
    def __init__(self, causes: dict[int, str]) -> None:
        self.causes = causes
        position, cause = next(iter(causes.items()))
        super().__init__(f"Answer {position + 1} cannot be saved: {cause}.")


class AlreadySubmitted(Refusal):
    pass


@transaction.atomic
def submit_page(worker: Worker, assignment_id: int, answers: Sequence[Submitted]) -> Assignment:
    """Items with no answer are asked again. A refused page stays open, to be sent once mended.

    Raises Assignment.DoesNotExist if the page is not this worker's.
    """
    assignment = worker.assignments.select_for_update(no_key=True).get(pk=assignment_id)
    replies = _check(assignment, answers)
    digest = _digest(replies)
    if assignment.state == Assignment.State.SUBMITTED:
        if digest != assignment.submission_digest:
            raise AlreadySubmitted("This page was already saved with other answers, which stand.")
        return assignment

    questions = counting.lock_questions(assignment.question_ids)
    # A lapsed page's question may have come round again and been answered there.
    answered = set(worker.answers.filter(question__in=questions).values_list("question", flat=True))
    seconds = {answer.position: answer.seconds for answer in answers}
    rows = []
    for position, question_id in enumerate(assignment.question_ids):
        question, reply = questions[question_id], replies.get(position)
        if assignment.state == Assignment.State.LEASED:
            question.held -= 1
        if reply is None and not question.tally:
            question.rank = Question.Rank.PASSED_OVER
        elif reply and question_id not in answered:
            rows.append(
                Answer(
                    question=question,
                    worker=worker,
                    assignment=assignment,
                    content=reply.content,
                    choice=reply.choice,
                    status=counting.count_vote(question, reply.choice),
                    seconds=seconds[position],
                )
            )
    Answer.objects.bulk_create(rows)
    counting.save_questions(questions.values())

    assignment.state, assignment.submitted_at = Assignment.State.SUBMITTED, timezone.now()
    assignment.submission_digest, assignment.saved_answers = digest, len(rows)
    assignment.save(update_fields=["state", "submitted_at", "submission_digest", "saved_answers"])
    if any(question.label_owed for question in questions.values()):
        wake(tasks.advance, worker.project_id)
    return assignment


def _check(assignment: Assignment, answers: Sequence[Submitted]) -> dict[int, Reply]:
    stage = STAGES[assignment.stage]
    replies, causes = {}, {}
    for answer in answers:
        if not 0 <= answer.position < len(assignment.page):
            causes[answer.position] = f"the page has only {len(assignment.page)} items"
        elif answer.position in replies:
            causes[answer.position] = "it was sent twice"
        else:
            try:
                item = assignment.page[answer.position]
                replies[answer.position] = stage.check(answer.content, item)
            except ValueError as error:
                causes[answer.position] = str(error)
    if causes:
        raise BadAnswers(causes)
    return replies


def _digest(replies: dict[int, Reply]) -> str:
    contents = {position: reply.content for position, reply in replies.items()}
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()
