"""Keeps a question's tally, outcome and slots in step with its answers (invariant 3)."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.consensus.rules import Learned, Support, Verdict, Weighted, rule_from
from annotation.consensus.weights import stranger_weight, vote_weight
from annotation.models import Answer, Page, Question, Standing
from annotation.questions import queues
from annotation.stages import STAGES
from common.bulk import upsert_rows

CHANGING_FIELDS = [
    *("rule", "gets_all_votes", "turn", "rank", "place", "needed", "held"),
    *("state", "tally", "support", "votes", "dissent", "outcome", "probability", "label_owed"),
    "prior",
]


class Vote(NamedTuple):
    """As much of an answer as a recount needs."""

    pk: int
    status: str
    choice: str
    weight: float | None


def lock_questions(ids: Iterable[int]) -> dict[int, Question]:
    return {question.pk: question for question in locking(ids)}


def locking(ids: Iterable[int]) -> QuerySet[Question]:
    """In order of id and in one statement, so that two transactions cannot deadlock."""
    return Question.objects.filter(pk__in=ids).order_by("id").select_for_update(no_key=True)


def save_questions(questions: Collection[Question], *, delay: timedelta = timedelta(0)) -> None:
    moment = timezone.now() + delay
    for question in questions:
        queues.requeue(question, moment)
    # An upsert of rows that exist: one statement, without bulk_update's CASE for every cell.
    upsert_rows(list(questions), ["id"], CHANGING_FIELDS)


def free_slots(ids: Sequence[int]) -> None:
    """One for each time that a question is named."""
    questions = lock_questions(set(ids))
    for pk in ids:
        if pk in questions:
            questions[pk].held -= 1
    save_questions(questions.values())


def weigh(question: Question, choice: str, standing: Standing | None = None) -> float | None:
    """What a vote from this worker, or else a stranger, is worth, if the question's rule asks."""
    match rule_from(question.rule):
        case Weighted(choices=choices):
            return vote_weight(standing.record if standing else {}, choice, choices)
        case Learned(choices=choices):
            weights: dict[str, float] = standing.weights if standing else {}
            return weights.get(choice, stranger_weight(choices))
    return None


def cast(question: Question, answer: Answer, standing: Standing) -> None:
    """Count a new answer if its worker may vote, and set its status. See `_may_still_count`."""
    is_real_work = answer.page.kind == Page.Kind.WORK
    if standing.worker.voided_at:
        answer.status = Answer.Status.VOID
    elif standing.careless_from_id and answer.page.pk >= standing.careless_from_id:
        answer.status = Answer.Status.SET_ASIDE
    elif standing.state == Standing.State.QUALIFIED or (
        standing.state == Standing.State.CANDIDATE and is_real_work
    ):
        count_vote(question, answer)
    else:
        answer.status = Answer.Status.SURPLUS


def count_vote(question: Question, answer: Answer) -> None:
    """Sets the answer's status. One that comes after the outcome is kept, and changes nothing."""
    if question.state != Question.State.OPEN:
        answer.status = Answer.Status.SURPLUS
        return
    answer.status = Answer.Status.COUNTED
    _add_to_tally(question, answer)
    judge(question)


def judge(question: Question) -> None:
    question.votes = sum(question.tally.values())
    question.dissent = question.votes - max(question.tally.values(), default=0)
    verdict = rule_from(question.rule).judge(question.tally, _with_prior(question))
    if question.gets_all_votes and question.votes < question.rule["votes"]:
        verdict = Verdict(needed=question.rule["votes"] - question.votes)

    outcome = verdict.outcome and STAGES[question.stage].interpret(verdict.outcome, question)
    if outcome != question.outcome:
        question.label_owed, question.probability = True, None
    question.outcome, question.needed = outcome, verdict.needed
    question.state = Question.State.DECIDED if outcome else Question.State.OPEN
    if question.tally:
        question.rank = Question.Rank.PART_ANSWERED


def cancel(question: Question) -> None:
    """One that is decided stays so."""
    if question.state == Question.State.OPEN:
        question.state, question.needed = Question.State.CANCELLED, 0


def recount(questions: Sequence[Question]) -> list[int]:
    """Judge each question afresh from its answers, in memory.

    Surplus answers are counted too, in stored order, for as long as the question needs votes:
    their workers cannot be asked again. Returns their ids, for `save_recount`. A cancelled question
    needs none, and stays cancelled unless its counted answers decide it.
    """
    answers = defaultdict(list)
    usable = Answer.objects.filter(Q(status=Answer.Status.COUNTED) | _may_still_count())
    rows = usable.filter(question__in=[question.pk for question in questions]).order_by("id")
    for question_id, *vote in rows.values_list("question", *Vote._fields):
        answers[question_id].append(Vote(*vote))

    promoted = []
    for question in questions:
        tally_before, question.tally, question.support = question.tally, {}, {}
        for answer in answers[question.pk]:
            if answer.status == Answer.Status.COUNTED:
                _add_to_tally(question, answer)
        was_cancelled = question.state == Question.State.CANCELLED
        judge(question)
        if was_cancelled:
            cancel(question)
        for answer in answers[question.pk]:
            if answer.status == Answer.Status.SURPLUS and question.state == Question.State.OPEN:
                _add_to_tally(question, answer)
                judge(question)
                promoted.append(answer.pk)
        question.label_owed |= question.tally != tally_before
    return promoted


def save_recount(
    questions: Collection[Question], promoted_ids: list[int], *, delay: timedelta = queues.LATER
) -> None:
    Answer.objects.filter(pk__in=promoted_ids).update(status=Answer.Status.COUNTED)
    save_questions(questions, delay=delay)


def _add_to_tally(question: Question, answer: Answer | Vote) -> None:
    choice = answer.choice
    question.tally = question.tally | {choice: question.tally.get(choice, 0) + 1}
    # A vote cast under a rule that did not weigh it counts as a stranger's.
    if (plain := weigh(question, choice)) is not None:
        weight = plain if answer.weight is None else answer.weight
        question.support = question.support | {choice: question.support.get(choice, 0) + weight}


def _with_prior(question: Question) -> Support:
    support: dict[str, float] = question.support
    if not question.prior:
        return support
    prior = question.prior["log_odds"]
    return {choice: prior.get(choice, 0) + support.get(choice, 0) for choice in prior | support}


def _may_still_count() -> Q:
    """Surplus, unless its worker is suspended, or it was a trial that nobody has approved."""
    standing = Standing.objects.filter(worker=OuterRef("worker"), stage=OuterRef("question__stage"))
    is_suspended = Exists(standing.filter(state=Standing.State.SUSPENDED))
    is_qualified = Exists(standing.filter(state=Standing.State.QUALIFIED))
    is_real_work = ~Q(page__kind=Page.Kind.TRIAL)
    return Q(status=Answer.Status.SURPLUS) & ~is_suspended & (is_real_work | is_qualified)
