"""How an app declares long work, and how the work is started and cancelled."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from common.progress import Progress
from jobs.models import Job
from jobs.waking import wake

# Returns the job's result. After a crash it runs again, so it must tolerate its own leftovers.
Work = Callable[[Job, Progress], dict[str, Any]]


@dataclass(frozen=True)
class JobKind:
    name: str
    queue: str
    work: Work
    exclusive: bool

    def jobs(self, project_id: int) -> QuerySet[Job]:
        return Job.objects.filter(project_id=project_id, kind=self.name).order_by("-id")

    @transaction.atomic
    def start(self, project_id: int, title: str, /, **arguments: Any) -> Job:
        """Queue a job. For an exclusive kind, return the active one if there is one."""
        identity = {"kind": self.name, "project_id": project_id, "exclusive": self.exclusive}
        details = {"title": title, "queue": self.queue, "arguments": arguments}
        if self.exclusive:
            job, is_new = Job.objects.get_or_create(**identity, finished_at=None, defaults=details)
        else:
            job, is_new = Job.objects.create(**identity, **details), True
        if is_new:
            wake_runner(job)
        return job

    def start_in_foreground(self, project_id: int, title: str, **arguments: Any) -> Job:
        """Already claimed, for the caller to run under `running.attempting`."""
        claim = {"state": Job.State.RUNNING, "attempt_token": uuid.uuid4(), "attempts": 1}
        details = {"title": title, "queue": self.queue, "arguments": arguments}
        return Job.objects.create(kind=self.name, project_id=project_id, **details, **claim)


JOB_KINDS: dict[str, JobKind] = {}


def job_kind(name: str, *, queue: str, exclusive: bool = False) -> Callable[[Work], JobKind]:
    """Declare a kind of job. Use it in an app's `tasks` module, which every worker imports."""

    def register(work: Work) -> JobKind:
        JOB_KINDS[name] = JobKind(name, queue, work, exclusive)
        return JOB_KINDS[name]

    return register


def wake_runner(job: Job) -> None:
    # By name, since the task imports this module.
    wake("jobs.tasks.run", job.pk, queue=job.queue)


def cancel_job(job: Job) -> None:
    """A queued job ends now; a running one at its next report of progress."""
    same = Job.objects.filter(pk=job.pk)
    same.filter(state=Job.State.QUEUED).end(Job.State.CANCELLED)
    same.filter(state=Job.State.RUNNING).update(cancel_requested=True)
