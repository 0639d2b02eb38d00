"""Reads a stage's answers into arrays, for the fit."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, takewhile
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from annotation.consensus.learning.ballots import UNKNOWN, Ballots, Flags, Indices, Numbers
from annotation.consensus.learning.pictures import Pictures
from annotation.consensus.rules import UNDECIDED
from annotation.models import HAS_OPEN_SLOT, Answer, Page, Question, Standing
from annotation.stages.base import Stage
from annotation.stages.voted import VotedStage
from datasets.images import embeddings
from datasets.models import Project

# A fit reads the questions of so many of the latest answers, so its cost stops growing.
LATEST_ANSWERS = 200_000
# And so many questions besides: older ones that have no probability yet, and the next to be asked.
BACKLOG, UPCOMING = 30_000, 12_000
CHUNK_SIZE = 20_000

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


def usable_answers(project: Project, stage: Stage, most: int) -> tuple[QuerySet[Answer], int]:
    """Those that can speak for their worker, and the page from which the latest `most` are."""
    pages = Page.objects.filter(
        worker__project=project, stage=stage.name, kind__in=Page.REAL_WORK, saved_answers__gt=0
    )
    sizes = list(pages.order_by("-id").values_list("id", "saved_answers")[:most])
    kept = len(list(takewhile(most.__gt__, accumulate(size for _, size in sizes))))
    first_id = sizes[kept][0] if kept < len(sizes) else 0
    is_usable = Q(status__in=[Status.COUNTED, Status.SURPLUS]) | Q(
        status=Status.GOLD, page__gte=first_id
    )
    answers = Answer.objects.filter(
        is_usable, page__stage=stage.name, page__kind__in=Page.REAL_WORK
    )
    return answers, first_id


def latest_questions(project: Project, stage: Stage, first_page_id: int) -> QuerySet[Any]:
    """As a subquery."""
    pages = Page.objects.filter(worker__project=project, stage=stage.name, pk__gte=first_page_id)
    return Answer.objects.filter(page__in=pages).values("question")


def read_table(project: Project, stage: VotedStage) -> Table | None:
    """None if nobody has voted."""
    materials = project.materials.live().prefetch_related("fine_labels")
    options = {it.pk: [option.id for option in stage.options_for(it)] for it in materials}
    options = {pk: choices for pk, choices in options.items() if len(choices) > 1}
    answers, first_page_id = usable_answers(project, stage, LATEST_ANSWERS)
    asked, latest = (
        project.questions.filter(stage=stage.name),
        latest_questions(project, stage, first_page_id),
    )
    parts, has_backlog = [Question.objects.filter(pk__in=latest)], False
    if first_page_id:
        unfitted = asked.filter(state=Question.State.DECIDED, probability=None, votes__gt=0)
        unfitted = unfitted.filter(material__in=options).exclude(outcome=UNDECIDED).order_by("id")
        parts.append(unfitted[:BACKLOG])
        has_backlog = unfitted[BACKLOG:].exists()
    votes = [answers.filter(question__in=part.values("id")) for part in parts]
    if stage.rules_in(project.rules).is_learned:
        fresh = asked.filter(HAS_OPEN_SLOT, votes=0)
        parts.append(fresh.order_by("place", "id")[:UPCOMING])

    questions = _without_repeats(_read_questions(project, stage, part, options) for part in parts)
    group_of = dict(zip(questions["id"].tolist(), questions["group"].tolist(), strict=True))
    choices = list(options.values())
    cast = _without_repeats(_read_answers(part, group_of, choices) for part in votes)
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
        has_backlog=has_backlog,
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
    questions: QuerySet[Question],
    options: dict[int, list[str]],
) -> np.ndarray:
    groups = {pk: group for group, pk in enumerate(options)}
    numbers = {pk: {choice: at for at, choice in enumerate(its)} for pk, its in options.items()}
    live = project.golds.filter(retired_at=None, question__stage=stage.name)
    gold = dict(live.values_list("question", "group"))
    subject = "region" if stage.asks_about_regions else "image"
    rows = questions.values_list(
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

    in_study = (row for row in rows.iterator(CHUNK_SIZE) if row[1] in groups)
    return np.fromiter(map(as_numbers, in_study), QUESTION_TYPE)


def _read_answers(
    answers: QuerySet[Answer], group_of: dict[int, int], choices: list[list[str]]
) -> np.ndarray:
    """Not those for a label that has left the study."""
    numbers = [{choice: at for at, choice in enumerate(its)} for its in choices]
    rows = answers.values_list("id", "question", "worker", "page", "choice", "status")
    counted = Status.COUNTED.value
    return np.fromiter(
        (
            (pk, question, worker, page, number, status == counted)
            for pk, question, worker, page, choice, status in rows.iterator(CHUNK_SIZE)
            if question in group_of
            and (number := numbers[group_of[question]].get(choice)) is not None
        ),
        ANSWER_TYPE,
    )


def _without_repeats(parts: Iterable[np.ndarray]) -> np.ndarray:
    """In order of id."""
    rows = np.concatenate(list(parts))
    return rows[np.unique(rows["id"], return_index=True)[1]]
