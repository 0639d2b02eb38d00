"""Claims a job and runs it, with a heartbeat."""

import logging
import threading
import traceback
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import Error, connection
from django.db.models import F
from django.utils import timezone

from common.broken_imports import end_process_if_import_broke
from common.errors import GPU_IS_FULL, Refusal, is_out_of_gpu_memory
from common.outages import is_outage
from common.progress import Progress, no_progress
from jobs.kinds import JOB_KINDS
from jobs.models import Job
from jobs.sweeping import MAX_ATTEMPTS

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 1.0


class Stopped(Exception):
    """The job was cancelled, or given to another attempt."""


class Attempt:
    """One run of a job. Every write names the token, so a superseded attempt changes nothing."""

    def __init__(self, job: Job) -> None:
        self.row = Job.objects.filter(pk=job.pk, attempt_token=job.attempt_token)
        self.result: dict[str, Any] = {}
        self.counts = {"done": 0, "total": 0}
        self.show: Progress = no_progress
        self.must_stop = False
        self.over = threading.Event()

    def progress(self, done: int, total: int) -> None:
        # No write here: the work may be inside a read-only snapshot.
        self.counts = {"done": done, "total": total}
        self.show(done, total)
        if self.must_stop:
            raise Stopped

    def beat(self) -> None:
        while not self.over.wait(HEARTBEAT_SECONDS):
            try:
                wanted = self.row.filter(cancel_requested=False)
                self.must_stop = not wanted.update(heartbeat_at=timezone.now(), **self.counts)
            except Error:
                logger.exception("A heartbeat was lost")
                connection.close()
        connection.close()

    def finish(self, state: Job.State, **fields: Any) -> None:
        self.row.update(state=state, finished_at=timezone.now(), **self.counts, **fields)


def run_job(job_id: int, show: Progress = no_progress) -> None:
    """Run the job if it is still queued, so that a repeated message does nothing."""
    token = uuid.uuid4()
    claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
        state=Job.State.RUNNING,
        attempt_token=token,
        attempts=F("attempts") + 1,
        heartbeat_at=timezone.now(),
    )
    if not claimed:
        return

    job = Job.objects.get(pk=job_id, attempt_token=token)
    try:
        with attempting(job, is_retried=True) as attempt:
            attempt.show = show
            attempt.result = JOB_KINDS[job.kind].work(job, attempt.progress)
    except (Stopped, Refusal):
        return
    except Exception as error:
        end_process_if_import_broke(error)
        logger.exception("Job %s (%s) failed", job_id, job.kind)


@contextmanager
def attempting(job: Job, *, is_retried: bool = False) -> Iterator[Attempt]:
    """Keep a claimed job's heart beating, and record how it ends. Exceptions pass through.

    With `is_retried`, one that meets an outage falls silent, for the sweeper to queue in a minute.
    If it were queued at once, a repeated message could spend its attempts on the same outage.
    """
    attempt = Attempt(job)
    heart = threading.Thread(target=attempt.beat, daemon=True)
    heart.start()
    try:
        yield attempt
    except (Stopped, KeyboardInterrupt):
        attempt.finish(Job.State.CANCELLED)
        raise
    except Refusal as refusal:
        attempt.finish(Job.State.FAILED, error=str(refusal))
        raise
    except Exception as error:
        if not (is_retried and is_outage(error) and job.attempts < MAX_ATTEMPTS):
            summary = traceback.format_exception_only(error)[-1].splitlines()[0]
            summary = GPU_IS_FULL if is_out_of_gpu_memory(error) else summary
            attempt.finish(Job.State.FAILED, error=summary, log=traceback.format_exc())
        raise
    else:
        attempt.finish(Job.State.DONE, result=attempt.result)
    finally:
        attempt.over.set()
        heart.join()
