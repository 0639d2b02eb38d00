"""Keeps a question's tally, outcome and slots in step with its answers (invariant 3)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from annotation.consensus.rules import rule_from
from annotation.models import Answer, Question

CHANGING_FIELDS = ["rule", "state", "tally", "outcome", "needed", "held", "rank", "label_owed"]


def lock_questions(ids: Iterable[int]) -> dict[int, Question]:
    """In order of id and in one statement, so that two transactions cannot deadlock."""
    locked = Question.objects.filter(pk__in=ids).order_by("id").select_for_update(no_key=True)
    return {question.pk: question for question in locked}


def save_questions(questions: Iterable[Question]) -> None:
    # An upsert of rows that exist: one statement, without bulk_update's CASE for every cell.
    Question.objects.bulk_create(
        questions, update_conflicts=True, unique_fields=["id"], update_fields=CHANGING_FIELDS
    )


def count_vote(question: Question, choice: str) -> Answer.Status:
    """A vote that comes after the outcome is kept, and changes nothing."""
    if question.state != Question.State.OPEN:
        return Answer.Status.SURPLUS
    question.tally = question.tally | {choice: question.tally.get(choice, 0) + 1}
    judge(question)
    return Answer.Status.COUNTED


def judge(question: Question) -> None:
    verdict = rule_from(question.rule).judge(question.tally)
    question.label_owed |= verdict.outcome != question.outcome
    question.outcome, question.needed = verdict.outcome, verdict.needed
    question.state = Question.State.DECIDED if verdict.outcome else Question.State.OPEN
    if question.tally:
        question.rank = Question.Rank.PART_ANSWERED


def recount(questions: Sequence[Question]) -> list[Answer]:
    """Judge each question afresh from its answers, in memory.

    Surplus answers are counted too, in stored order, for as long as the question needs votes:
    their workers cannot be asked again. Returns those, for the caller to save.
    """
    answers = defaultdict(list)
    for answer in Answer.objects.filter(question__in=questions).order_by("id").defer("content"):
        answers[answer.question_id].append(answer)

    promoted = []
    for question in questions:
        own = answers[question.pk]
        question.tally = dict(Counter(a.choice for a in own if a.status == Answer.Status.COUNTED))
        judge(question)
        for answer in own:
            if answer.status == Answer.Status.SURPLUS and question.state == Question.State.OPEN:
                answer.status = count_vote(question, answer.choice)
                promoted.append(answer)
    return promoted
