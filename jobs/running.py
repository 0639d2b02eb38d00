"""Claims a job and runs it, with a heartbeat."""

import logging
import threading
import traceback
import uuid
from typing import Any

from django.db import DatabaseError, connection
from django.db.models import F
from django.utils import timezone

from jobs.errors import Refusal
from jobs.kinds import KINDS
from jobs.models import Job

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 1.0


class Stopped(Exception):
    """The job was cancelled, or given to another attempt."""


class Attempt:
    """One run of a job. Every write names the token, so a superseded attempt changes nothing."""

    def __init__(self, job_id: int, token: uuid.UUID) -> None:
        self.row = Job.objects.filter(pk=job_id, attempt_token=token)
        self.counts = {"done": 0, "total": 0}
        self.must_stop = False
        self.over = threading.Event()

    def progress(self, done: int, total: int) -> None:
        # No write here: the work may be inside a read-only snapshot.
        self.counts = {"done": done, "total": total}
        if self.must_stop:
            raise Stopped

    def beat(self) -> None:
        while not self.over.wait(HEARTBEAT_SECONDS):
            try:
                wanted = self.row.filter(cancel_requested=False)
                self.must_stop = not wanted.update(heartbeat_at=timezone.now(), **self.counts)
            except DatabaseError:
                logger.exception("A heartbeat was lost")
                connection.close()
        connection.close()

    def finish(self, state: Job.State, **fields: Any) -> None:
        self.row.update(state=state, finished_at=timezone.now(), **self.counts, **fields)


def run_job(job_id: int) -> None:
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

    attempt = Attempt(job_id, token)
    job = attempt.row.get()
    heart = threading.Thread(target=attempt.beat, daemon=True)
    heart.start()
    try:
        result = KINDS[job.kind].work(job, attempt.progress)
    except Stopped:
        attempt.finish(Job.State.CANCELLED)
    except Refusal as refusal:
        attempt.finish(Job.State.FAILED, error=str(refusal))
    except Exception as error:
        logger.exception("Job %s (%s) failed", job_id, job.kind)
        summary = traceback.format_exception_only(error)[-1].splitlines()[0]
        attempt.finish(Job.State.FAILED, error=summary, log=traceback.format_exc())
    else:
        attempt.finish(Job.State.DONE, result=result)
    finally:
        attempt.over.set()
        heart.join()
