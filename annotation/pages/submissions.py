"""Stores a page's answers and counts them, in one transaction."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import F, FilteredRelation, Q, QuerySet, Sum
from django.utils import timezone

from annotation import tasks
from annotation.campaigns import task_progress
from annotation.ledger import box_bonuses
from annotation.models import Answer, Gold, Page, Question, Standing, Worker
from annotation.pages import gone_items
from annotation.pages.gone_items import Reason
from annotation.prepared import Prepared
from annotation.quality import checks
from annotation.quality.admission import Closed
from annotation.quality.standing import record_page
from annotation.questions import queues, tallies
from annotation.stages import STAGES
from annotation.stages.base import Reply
from common.bulk import create_rows, update_rows
from common.errors import Refusal
from common.wording import count_of
from datasets.study.rules import Rules
from jobs.waking import wake_soon

RECEIPT_FIELDS = (
    "state",
    "submitted_at",
    "submission_digest",
    "saved_answers",
    "seconds",
    "notice",
    "feedback",
)
# An image that is only on hold may be shown again, so its answer is kept.
WHY_NOT_SAVED = {
    Reason.ANSWERED: "you had already answered that on another page or device",
    Reason.REPORTED: "you reported the image",
    Reason.REMOVED: "the researchers have removed the image, which does not affect your pay",
}
# So many of a worker's reported images are always paid for. More are if they have answered as many.
REPORTS_ALWAYS_PAID = 3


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


def submit_page(worker: Worker, page_id: int, answers: Sequence[Submitted]) -> Page:
    """Items with no answer are asked again. A refused page stays open, to be sent once mended.

    Raises Page.DoesNotExist if the page is not this worker's.
    """
    with worker.turn():
        return _submit(worker, page_id, answers)


def _submit(worker: Worker, page_id: int, answers: Sequence[Submitted]) -> Page:
    page, standing = _lock_page(worker, page_id)
    replies = _check(page, answers)
    digest = _digest(replies)
    if page.state == Page.State.SUBMITTED:
        if digest != page.submission_digest:
            raise AlreadySubmitted("This page was already saved with other answers, which stand.")
        return page

    if worker.withdrawn_at:
        raise Closed("You have withdrawn, so this page was not saved.")
    rules, locked = worker.project.rules, _lock_questions(ids=page.question_ids, worker=worker.pk)
    questions, gone = {q.pk: q for q in locked}, gone_items.reasons(page, locked)
    unsaved = {at: gone[at] for at in replies if gone.get(at) in WHY_NOT_SAVED}
    rows = _new_answers(page, replies, [a for a in answers if a.position not in unsaved])
    excused = _count_excused(page, replies, gone, rows)
    _grade_gold(page, rows, replies, rules)
    _count_votes(page, questions, rows, replies, standing)
    create_rows([*rows.values()])

    page.state, page.submitted_at = Page.State.SUBMITTED, timezone.now()
    page.submission_digest, page.saved_answers = digest, len(rows)
    page.seconds = _seconds_spent(page, standing, answers)
    queues.move_bookmark(standing)
    dealt_with = {*replies, *gone}
    left_out = [pk for at, pk in enumerate(page.question_ids) if at not in dealt_with]
    queues.note_skipped(standing, left_out, has_answered=bool(rows))
    stage = STAGES[page.stage]
    if page.kind in Page.REAL_WORK and checks.is_watched(stage, rules):
        checks.note_answers(standing, stage, [row.choice for row in rows.values()])
    page.notice = f"{_describe_unsaved(page, unsaved)} {record_page(standing, page, rules)}".strip()
    update_rows([page], RECEIPT_FIELDS)
    if standing.weighing_owed or any(question.label_owed for question in locked):
        wake_soon(tasks.advance, worker.project_id)
    if page.task:
        removed = [replies[at].content for at in unsaved if unsaved[at] == Reason.REMOVED]
        box_bonuses.keep_count_of_unsaved(page, page.task, removed)
        task_progress.credit_page(page, page.task, excused=excused)
    return page


def _lock_page(worker: Worker, page_id: int) -> tuple[Page, Standing]:
    """With the worker's standing in its stage, from the same statement."""
    for page in _page_with_standing(pk=page_id, worker=worker.pk):
        standing = getattr(page, "standing", None) or Standing(stage=page.stage)
        page.worker = standing.worker = worker
        return page, standing
    raise Page.DoesNotExist


@Prepared
def _page_with_standing(*, pk: Any, worker: Any) -> QuerySet[Any]:
    in_its_stage = Q(worker__standings__stage=F("stage"))
    pages: QuerySet[Any] = Page.objects.filter(pk=pk, worker=worker).annotate(
        standing=FilteredRelation("worker__standings", condition=in_its_stage)
    )
    return pages.select_related("standing").select_for_update(no_key=True, of=["self"])


@Prepared
def _lock_questions(*, ids: list[Any], worker: Any) -> QuerySet[Any]:
    return gone_items.with_causes(tallies.locking(ids), worker)


def _new_answers(
    page: Page, replies: dict[int, Reply], answers: Sequence[Submitted]
) -> dict[int, Answer]:
    """By position."""
    return {
        answer.position: Answer(
            question_id=page.question_ids[answer.position],
            gold_id=page.gold_ids[answer.position],
            worker=page.worker,
            page=page,
            content=replies[answer.position].content,
            choice=replies[answer.position].choice,
            seconds=answer.seconds,
            is_check=page.question_ids[answer.position] in page.check_ids,
        )
        for answer in sorted(answers, key=lambda answer: answer.position)
    }


def _grade_gold(
    page: Page, rows: dict[int, Answer], replies: dict[int, Reply], rules: Rules
) -> None:
    golds = Gold.objects.in_bulk([row.gold_id for row in rows.values() if row.gold_id])
    for position, row in rows.items():
        if not row.gold_id:
            continue
        stage, item = STAGES[page.stage], page.items[position]
        grade = stage.grade(replies[position], golds[row.gold_id], item, rules)
        row.status = Answer.Status.GOLD
        if page.kind == Page.Kind.TUTORIAL:
            page.feedback.append({"position": position, **asdict(grade)})
        else:
            row.score, row.is_right = grade.score, grade.is_right


def _count_votes(
    page: Page,
    questions: dict[int, Question],
    rows: dict[int, Answer],
    replies: dict[int, Reply],
    standing: Standing,
) -> None:
    task = page.task
    slots = {
        position: questions[pk]
        for position, pk in enumerate(page.question_ids)
        if pk in questions and not page.gold_ids[position]
    }
    for position, question in slots.items():
        row = rows.get(position)
        if page.state == Page.State.LEASED:
            question.held -= 1
        if position not in replies:
            question.rank = Question.Rank.PASSED_OVER
        if not row:
            continue
        row.weight = tallies.weigh(question, row.choice, standing)
        if task is None or task.is_verified:
            tallies.cast(question, row, standing)
        elif task.awaits_verification:
            row.status = Answer.Status.PENDING
            question.held += 1
        else:
            row.status = Answer.Status.UNVERIFIED
    tallies.save_questions(slots.values())


def _count_excused(
    page: Page,
    replies: dict[int, Reply],
    gone: dict[int, Reason],
    rows: dict[int, Answer],
) -> int:
    """The items that are paid for though they have no answer."""
    # One can hold any number of lapsed copies of a page, so those earn only where work was done.
    is_live = page.state == Page.State.LEASED
    excused = [
        position
        for position, reason in gone.items()
        if reason != Reason.ANSWERED and position not in rows and (is_live or position in replies)
    ]
    reported = sum(gone[position] == Reason.REPORTED for position in excused)
    if reported and not _reports_in_earnest(page.worker, answers_now=len(rows)):
        return len(excused) - reported
    return len(excused)


def _reports_in_earnest(worker: Worker, *, answers_now: int) -> bool:
    """Reporting is no way to be paid without working."""
    answers = worker.pages.aggregate(total=Sum("saved_answers", default=0))["total"]
    most = max(answers + answers_now, REPORTS_ALWAYS_PAID)
    return bool(worker.reports.exclude(image=None).count() <= most)


def _describe_unsaved(page: Page, unsaved: dict[int, Reason]) -> str:
    if not unsaved:
        return ""
    why = "; ".join(WHY_NOT_SAVED[reason] for reason in sorted(set(unsaved.values())))
    if not page.saved_answers:
        return f"Nothing was saved: {why}."
    return f"Saved, except for {count_of(len(unsaved), 'answer')}: {why}."


def _seconds_spent(page: Page, standing: Standing, answers: Sequence[Submitted]) -> float:
    """A browser can claim any time, but no more can have passed than the server saw pass."""
    # A prefetched page is leased while the one before it is still being worked on.
    began = max(page.leased_at, standing.last_page_at or page.leased_at)
    elapsed = (timezone.now() - began).total_seconds()
    claimed = [answer.seconds for answer in answers if answer.seconds is not None]
    if elapsed < 0:
        # The clock was set back, so there is only their word.
        return sum(claimed)
    return min(sum(claimed), elapsed) if claimed else elapsed


def _check(page: Page, answers: Sequence[Submitted]) -> dict[int, Reply]:
    stage = STAGES[page.stage]
    replies, causes = {}, {}
    for answer in answers:
        if not 0 <= answer.position < len(page.items):
            causes[answer.position] = f"the page has only {len(page.items)} items"
        elif answer.position in replies:
            causes[answer.position] = "it was sent twice"
        else:
            try:
                item = page.items[answer.position]
                replies[answer.position] = stage.check(answer.content, item)
            except ValueError as error:
                causes[answer.position] = str(error)
    if causes:
        raise BadAnswers(causes)
    return replies


def _digest(replies: dict[int, Reply]) -> str:
    contents = {position: reply.content for position, reply in replies.items()}
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()
