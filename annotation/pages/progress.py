"""How far each stage has come, for a curator and for one worker."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Sum

from annotation.instructions import versions
from annotation.models import Campaign, Page, Question, Worker
from annotation.quality import admission
from annotation.quality.standing import standing_of
from annotation.questions import queues, slots
from annotation.stages import STAGES, stages_of
from annotation.stages.base import Stage
from annotation.stages.experiment import is_of_a_whole_image
from datasets.models import IN_STUDY, Project
from datasets.study.formatting import as_html

# A worker is told "1,000+" beyond this, which keeps the count cheap in a large study.
COUNT_UP_TO = 1000
CLOSED = "closed"
Kind, State = Page.Kind, Question.State


@dataclass(frozen=True)
class StageProgress:
    stage: Stage
    open: int
    settled: int
    eligible_workers: int
    gold_lacking: str
    workers_needed: int
    is_recruiting: bool

    @property
    def total(self) -> int:
        return self.open + self.settled

    @property
    def lacks_workers(self) -> bool:
        return self.eligible_workers < self.workers_needed and not self.is_recruiting


@dataclass(frozen=True)
class WorkerProgress:
    name: str
    title: str
    # The kind of page that comes next, or CLOSED.
    next: str
    answered: int
    waiting: int
    waiting_is_exact: bool
    instructions: dict[str, str]
    knows_instructions: bool


def count_questions(project: Project) -> dict[tuple[str, str], int]:
    """By stage and state, for the materials that are in the study."""
    counts = Counter[tuple[str, str]]()
    # An index alone gives each of these, where a count by state would read every row.
    for stage in STAGES:
        counts[stage, State.DECIDED] = project.questions.filter(stage=stage).count()
    for state in State.OPEN, State.CANCELLED:
        stages = project.questions.filter(state=state).values_list("stage")
        for stage, count in stages.annotate(count=Count("*")):
            counts[stage, state] = count
            counts[stage, State.DECIDED] -= count
    if project.materials.filter(retired=True).exists():
        removed = project.questions.filter(~IN_STUDY, ~is_of_a_whole_image())
        counts.subtract(removed.values_list("stage", "state"))
    return dict(+counts)


def study_progress(project: Project, counts: dict[tuple[str, str], int]) -> list[StageProgress]:
    running = project.campaigns.remote().filter(state=Campaign.State.RUNNING)
    recruiting = set(running.values_list("stage", flat=True))
    return [
        StageProgress(
            stage,
            open=counts.get((stage.name, State.OPEN), 0),
            settled=counts.get((stage.name, State.DECIDED), 0),
            eligible_workers=admission.count_eligible(project, stage),
            gold_lacking=admission.gold_lacking(project, stage, project.rules),
            workers_needed=stage.workers_needed(project),
            is_recruiting=stage.name in recruiting,
        )
        for stage in stages_of(project)
    ]


def worker_progress(worker: Worker, asked_about: list[Stage]) -> list[WorkerProgress]:
    answered = dict(worker.pages.values_list("stage").annotate(Sum("saved_answers")))
    rules, stages = worker.project.rules, []
    known = versions.last_worked_under(worker)
    for stage in asked_about:
        name = stage.name
        try:
            kind: str = admission.next_kind(worker, stage, standing_of(worker, stage), rules)
        except admission.Closed:
            kind = CLOSED
        waiting = _waiting(worker, stage) if kind in (Kind.WORK, Kind.TRIAL) else 0
        # An exact count would show whether the page just leased was gold.
        is_exact = waiting == 0 or (
            waiting < COUNT_UP_TO and (worker.is_curator or not rules.quality.gold_rate)
        )
        rounded = waiting if is_exact else 10 ** (len(str(waiting)) - 1)
        text = stage.rules_in(rules).instructions
        stages.append(
            WorkerProgress(
                name,
                stage.title,
                kind,
                answered.get(name, 0),
                rounded,
                is_exact,
                instructions={"text": text, "html": as_html(text)},
                knows_instructions=bool(answered.get(name)) and known.get(name, "") == text,
            )
        )
    return stages


def has_work(worker: Worker, stage: Stage) -> bool:
    return _waiting(worker, stage) > 0


def _waiting(worker: Worker, stage: Stage) -> int:
    in_hand = slots.held_pages(worker).filter(stage=stage.name).defer("items")
    held_ids = [pk for page in in_hand for pk in page.slot_question_ids]
    free = queues.unanswered_by(standing_of(worker, stage)).exclude(pk__in=held_ids)
    return free[:COUNT_UP_TO].count() + len(held_ids)
