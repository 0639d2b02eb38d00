"""Finds jobs whose worker died or whose message was lost."""

import time
from datetime import timedelta

from django.utils import timezone

from jobs.clock import pull_back
from jobs.kinds import wake_runner
from jobs.models import Job, JobQuerySet

SILENCE = timedelta(seconds=60)
MISSED_BEATS = timedelta(seconds=5)
MAX_ATTEMPTS = 3


def sweep_jobs() -> None:
    # Pauses after a failure, and periodic jobs, are timed from the last two.
    for field in ("heartbeat_at", "created_at", "finished_at"):
        pull_back(Job.objects.all(), field)
    silent = Job.objects.filter(heartbeat_at__lt=timezone.now() - SILENCE)
    lost = silent.filter(state=Job.State.RUNNING)
    error = f"Its process died {MAX_ATTEMPTS} times. The machine may be out of memory."
    lost.filter(attempts__gte=MAX_ATTEMPTS).end(Job.State.FAILED, error=error)
    _requeue(lost)
    _remind(silent.filter(state=Job.State.QUEUED))


def requeue_interrupted_jobs() -> None:
    """For a start with no worker alive: what was running was interrupted, through no fault."""
    running = Job.objects.filter(state=Job.State.RUNNING)
    running.update(attempts=0)
    _requeue(running)
    _remind(Job.objects.filter(state=Job.State.QUEUED))


def end_if_orphaned(job: Job) -> bool:
    """Cancel a job that no process is running. It may wait a few heartbeats to be sure."""
    if not job.is_active:
        return False
    unheard_for = max(timedelta(0), timezone.now() - job.heartbeat_at)
    time.sleep(max(0, (MISSED_BEATS - unheard_for).total_seconds()))
    silent = Job.objects.filter(pk=job.pk, state=job.state, heartbeat_at=job.heartbeat_at)
    return bool(silent.end(Job.State.CANCELLED))


def _requeue(jobs: JobQuerySet) -> None:
    jobs.filter(cancel_requested=True).end(Job.State.CANCELLED)
    jobs.update(state=Job.State.QUEUED, attempt_token=None)


def _remind(jobs: JobQuerySet) -> None:
    for job in list(jobs):
        Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now())
        wake_runner(job)
