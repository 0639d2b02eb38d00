"""How far each stage has come, for a curator and for one worker."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Sum

from annotation import leasing, workers
from annotation.models import Question, Worker
from annotation.stages import STAGES
from annotation.stages.base import Stage
from datasets.models import Project

# A worker is told "1,000+" beyond this, which keeps the count cheap in a large study.
COUNT_UP_TO = 1000


@dataclass(frozen=True)
class StageProgress:
    stage: Stage
    open: int
    settled: int
    eligible_workers: int
    workers_needed: int

    @property
    def total(self) -> int:
        return self.open + self.settled

    @property
    def lacks_workers(self) -> bool:
        return self.eligible_workers < self.workers_needed


@dataclass(frozen=True)
class WorkerProgress:
    name: str
    title: str
    allowed: bool
    answered: int
    waiting: int


def study_progress(project: Project) -> list[StageProgress]:
    rows = project.questions.values_list("stage", "state").annotate(count=Count("id"))
    counts = {(stage, state): count for stage, state, count in rows}
    return [
        StageProgress(
            stage,
            open=counts.get((name, Question.State.OPEN), 0),
            settled=counts.get((name, Question.State.DECIDED), 0),
            eligible_workers=workers.count_eligible(project, stage),
            workers_needed=stage.workers_needed(project.rules),
        )
        for name, stage in STAGES.items()
    ]


def worker_progress(worker: Worker) -> list[WorkerProgress]:
    answered = dict(worker.assignments.values_list("stage").annotate(Sum("saved_answers")))
    held_ids = {name: set[int]() for name in STAGES}
    for name, question_ids in leasing.held_pages(worker).values_list("stage", "question_ids"):
        held_ids[name].update(question_ids)

    rules, waiting = worker.project.rules, Counter[str]()
    for name, stage in STAGES.items():
        if stage.admits(worker, rules):
            free = leasing.unanswered_by(worker, stage).exclude(pk__in=held_ids[name])
            waiting[name] = min(free[:COUNT_UP_TO].count() + len(held_ids[name]), COUNT_UP_TO)
    return [
        WorkerProgress(
            name, stage.title, stage.admits(worker, rules), answered.get(name, 0), waiting[name]
        )
        for name, stage in STAGES.items()
    ]
