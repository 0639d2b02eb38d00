"""How far each stage has come, for a curator and for one worker."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet, Subquery, Sum

from annotation.models import Campaign, InstructionsVersion, Page, Question, Standing, Worker
from annotation.prepared import Prepared
from annotation.quality import admission
from annotation.quality.standing import standing_of
from annotation.questions import queues
from annotation.stages import stages_of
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
    has_skipped: bool
    instructions: dict[str, str]
    knows_instructions: bool


def count_questions(project: Project) -> dict[tuple[str, str], int]:
    """By stage and state, for the materials that are in the study."""
    counts = Counter[tuple[str, str]]()
    # An index alone gives each of these, where a count by state would read every row.
    for stage, count in project.questions.values_list("stage").annotate(count=Count("*")):
        counts[stage, State.DECIDED] = count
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
    [past] = _with_past(tuple(stage.name for stage in asked_about), worker=worker.pk)
    standings = {standing.stage: standing for standing in _standings(worker=worker.pk)}
    rules, in_hand, stages = worker.project.rules, _in_hand(worker=worker.pk), []
    for stage in asked_about:
        name = stage.name
        standing = standings.get(name) or Standing(stage=name)
        standing.worker, answered = worker, getattr(past, f"answered_{name}") or 0
        try:
            kind: str = admission.next_kind(worker, stage, standing, rules)
        except admission.Closed:
            kind = CLOSED
        waiting = _waiting(standing, in_hand) if kind in (Kind.WORK, Kind.TRIAL) else 0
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
                answered,
                rounded,
                is_exact,
                has_skipped=bool(queues.skipped_lately(standing)),
                instructions={"text": text, "html": as_html(text)},
                knows_instructions=bool(answered) and (getattr(past, f"text_{name}") or "") == text,
            )
        )
    return stages


def has_work(worker: Worker, stage: Stage) -> bool:
    return _waiting(standing_of(worker, stage), _in_hand(worker=worker.pk)) > 0


def _waiting(standing: Standing, in_hand: list[Page]) -> int:
    held_ids = [pk for it in in_hand if it.stage == standing.stage for pk in it.slot_question_ids]
    return queues.count_unanswered(standing, held_ids, most=COUNT_UP_TO) + len(held_ids)


@Prepared
def _with_past(stages: tuple[str, ...], *, worker: Any) -> QuerySet[Any]:
    """For each stage: their answers, and the latest instructions under which they saved any."""
    past: dict[str, Any] = {}
    for name in stages:
        saved = Page.objects.filter(worker=worker, stage=name, saved_answers__gt=0)
        seen = InstructionsVersion.objects.filter(pk__in=saved.values("instructions"))
        past[f"answered_{name}"] = Subquery(
            saved.values("worker").annotate(it=Sum("saved_answers")).values("it")
        )
        past[f"text_{name}"] = Subquery(seen.order_by("-number").values("text")[:1])
    found: QuerySet[Any] = Worker.objects.filter(pk=worker).only("id").annotate(**past)
    return found


@Prepared
def _standings(*, worker: Any) -> QuerySet[Standing]:
    return Standing.objects.filter(worker=worker)


@Prepared
def _in_hand(*, worker: Any) -> QuerySet[Page]:
    held = Page.objects.filter(worker=worker, state=Page.State.LEASED)
    return held.only("stage", "question_ids", "gold_ids")
