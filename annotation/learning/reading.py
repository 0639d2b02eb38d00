"""Reads a stage's answers into arrays, for the fit."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Q

from annotation.consensus.learning.ballots import UNKNOWN, Ballots, Flags, Indices, Numbers
from annotation.consensus.learning.pictures import Pictures
from annotation.consensus.rules import UNDECIDED
from annotation.models import HAS_OPEN_SLOT, Answer, Page, Question, Standing
from annotation.stages.base import Stage
from annotation.stages.voted import VotedStage
from common.chunks import in_chunks
from datasets.images import embeddings
from datasets.models import Project

# A fit reads the questions of so many of the latest answers, so its cost stops growing.
LATEST_ANSWERS = 200_000
# And so many questions besides: older ones that have no probability yet, and the next to be asked.
BACKLOG, UPCOMING = 30_000, 12_000

Status = Answer.Status
QUESTION_TYPE = np.dtype(
    [
        *((name, np.intp) for name in ("id", "group", "subject", "known", "outcome")),
        *((name, bool) for name in ("is_open", "is_sampled", "is_test")),
        ("probability", float),
    ]
)
ANSWER_TYPE = np.dtype(
    [
        *((name, np.intp) for name in ("id", "question", "worker", "page", "choice")),
        ("counts", bool),
    ]
)


class AnswerRow(NamedTuple):
    id: int
    question: int
    worker: int
    page: int
    choice: str
    status: str


@dataclass(frozen=True)
class People:
    """Whose pages a fit read. The arrays give the ids behind its numbers."""

    page_ids: Indices
    page_worker: Indices
    standings: list[Standing]
    excused_pages: Indices


@dataclass(frozen=True)
class Table:
    ballots: Ballots
    people: People
    # For each group: its material, and the choices behind its options.
    material_ids: list[int]
    choices: list[list[str]]
    # For each question. An outcome is an option, or UNKNOWN; a probability may be NaN.
    question_ids: Indices
    subject_ids: Indices
    outcomes: Indices
    probabilities: Numbers
    is_open: Flags
    is_sampled: Flags
    is_test: Flags
    # For each vote.
    answer_ids: Indices
    is_counted: Flags
    # Whether older labels that have no probability were left for the next fit.
    has_backlog: bool


def read_people(
    project: Project, stage: Stage, page_ids: Indices, worker_ids: Indices
) -> tuple[People, Indices]:
    """From each answer's page and worker. Returns the number of each answer's page too."""
    pages, firsts, page = np.unique(page_ids, return_index=True, return_inverse=True)
    workers, page_worker = np.unique(worker_ids[firsts], return_inverse=True)
    stored = Standing.objects.filter(worker__project=project, stage=stage.name)
    by_worker = {it.worker_id: it for it in stored.select_related("worker").defer("skipped_ids")}
    standings = [by_worker[pk] for pk in workers.tolist()]
    until = [np.inf if it.worker.is_curator else it.watched_after_id for it in standings]
    excused = np.flatnonzero(pages <= np.array(until)[page_worker])
    return People(pages, page_worker, standings, excused), page


class Window:
    """The pages behind a stage's latest answers.

    It reads by lists of ids. With subqueries, PostgreSQL can take minutes over a table that has
    grown since it was last analysed, as that of a new study has.
    """

    def __init__(self, project: Project, stage: Stage, most_answers: int) -> None:
        pages = Page.objects.filter(
            worker__project=project, stage=stage.name, kind__in=Page.REAL_WORK, saved_answers__gt=0
        )
        self.sizes = dict(pages.order_by("-id").values_list("id", "saved_answers"))
        count = bisect(list(accumulate(self.sizes.values())), most_answers - 1) + 1
        self.page_ids = list(self.sizes)[:count]
        self.is_whole = count >= len(self.sizes)

    def question_ids(self) -> set[int]:
        on_pages = (Answer.objects.filter(page__in=ids) for ids in in_chunks(self.page_ids))
        return {pk for answers in on_pages for pk in answers.values_list("question", flat=True)}

    def answers(self, question_ids: Iterable[int]) -> Iterator[AnswerRow]:
        """All that can speak for their worker, older ones too, but of gold only the latest."""
        is_usable = Q(status__in=[Status.COUNTED, Status.SURPLUS]) | Q(
            status=Status.GOLD, page__gte=min(self.page_ids, default=0)
        )
        for ids in in_chunks(question_ids):
            rows = Answer.objects.filter(is_usable, question__in=ids).values_list(
                *AnswerRow._fields
            )
            yield from (row for row in map(AnswerRow._make, rows) if row.page in self.sizes)


def read_table(project: Project, stage: VotedStage) -> Table | None:
    """None if nobody has voted."""
    materials = project.materials.live().prefetch_related("fine_labels")
    options = {it.pk: [option.id for option in stage.options_for(it)] for it in materials}
    options = {pk: choices for pk, choices in options.items() if len(choices) > 1}
    asked = project.questions.filter(stage=stage.name).values_list("id", flat=True)
    window, backlog, upcoming = Window(project, stage, LATEST_ANSWERS), [], []
    if not window.is_whole:
        unfitted = asked.filter(state=Question.State.DECIDED, probability=None, votes__gt=0)
        unfitted = unfitted.filter(material__in=options).exclude(outcome=UNDECIDED)
        backlog = list(unfitted.order_by("id")[:BACKLOG])
    if stage.rules_in(project.rules).is_learned:
        upcoming = list(asked.filter(HAS_OPEN_SLOT, votes=0).order_by("place", "id")[:UPCOMING])

    voted_on, choices = window.question_ids().union(backlog), list(options.values())
    questions = _read_questions(project, stage, voted_on.union(upcoming), options)
    group_of = dict(zip(questions["id"].tolist(), questions["group"].tolist(), strict=True))
    cast = _read_answers(window.answers(voted_on), group_of, choices)
    if not len(cast):
        return None
    people, page = read_people(project, stage, cast["page"], cast["worker"])
    ballots = Ballots(
        question=np.searchsorted(questions["id"], cast["question"]),
        worker=people.page_worker[page],
        choice=cast["choice"],
        page=page,
        group=questions["group"],
        known=questions["known"],
        option_counts=np.array([*map(len, choices)]),
        shares_options=bool(stage.options),
        excused_pages=people.excused_pages,
    )
    return Table(
        ballots,
        people,
        material_ids=list(options),
        choices=choices,
        question_ids=questions["id"],
        subject_ids=questions["subject"],
        outcomes=questions["outcome"],
        probabilities=questions["probability"],
        is_open=questions["is_open"],
        is_sampled=questions["is_sampled"],
        is_test=questions["is_test"],
        answer_ids=cast["id"],
        is_counted=cast["counts"],
        has_backlog=len(backlog) == BACKLOG,
    )


def read_pictures(stage: VotedStage, table: Table) -> Pictures | None:
    """Not those of the test images, on which models are scored."""
    read = embeddings.region_vectors if stage.asks_about_regions else embeddings.image_vectors
    ids, vectors = read(np.unique(table.subject_ids[~table.is_test]).tolist())
    if not len(ids):
        return None
    # Copies of a picture are one picture, or each would give the other's label away.
    rows: dict[int, int] = {}
    first = [rows.setdefault(hash(vector.tobytes()), row) for row, vector in enumerate(vectors)]
    at = np.searchsorted(ids, table.subject_ids).clip(max=len(ids) - 1)
    return Pictures(vectors, np.where(ids[at] == table.subject_ids, np.array(first)[at], UNKNOWN))


def _read_questions(
    project: Project,
    stage: VotedStage,
    ids: Iterable[int],
    options: dict[int, list[str]],
) -> np.ndarray:
    groups = {pk: group for group, pk in enumerate(options)}
    numbers = {pk: {choice: at for at, choice in enumerate(its)} for pk, its in options.items()}
    live = project.golds.filter(retired_at=None, question__stage=stage.name)
    gold = dict(live.values_list("question", "group"))
    subject = "region" if stage.asks_about_regions else "image"
    columns = (
        *("id", "material", subject, stage.vouched_choice(), "outcome"),
        *("state", "gets_all_votes", "image__split", "probability"),
    )

    def as_numbers(row: tuple[Any, ...]) -> tuple[Any, ...]:
        pk, material, subject_id, vouched, outcome, state, is_sampled, split, probability = row
        return (
            *(pk, groups[material], subject_id),
            numbers[material].get(gold.get(pk, vouched), UNKNOWN),
            numbers[material].get(outcome and stage.choice_behind(outcome), UNKNOWN),
            *(state == "open", is_sampled, split == "test"),
            np.nan if probability is None else probability,
        )

    parts = (Question.objects.filter(pk__in=some).values_list(*columns) for some in in_chunks(ids))
    in_study = (row for part in parts for row in part if row[1] in groups)
    return _by_id(np.fromiter(map(as_numbers, in_study), QUESTION_TYPE))


def _read_answers(
    answers: Iterable[AnswerRow], group_of: dict[int, int], choices: list[list[str]]
) -> np.ndarray:
    """Not those for a label that has left the study."""
    numbers = [{choice: at for at, choice in enumerate(its)} for its in choices]
    rows = (
        (pk, question, worker, page, number, status == "counted")
        for pk, question, worker, page, choice, status in answers
        if question in group_of and (number := numbers[group_of[question]].get(choice)) is not None
    )
    return _by_id(np.fromiter(rows, ANSWER_TYPE))


def _by_id(rows: np.ndarray) -> np.ndarray:
    return rows[np.argsort(rows["id"])]
