import errno
import threading
from datetime import timedelta

import pytest
from django.utils import timezone
from kombu import Connection

from common.errors import Refusal
from impasto.celery import app
from jobs import running, sweeping, tasks
from jobs.file_broker import Transport
from jobs.kinds import JOB_KINDS, JobKind, cancel_job
from jobs.models import Job
from jobs.running import run_job
from tests.support.site import eventually


@pytest.fixture
def kind(monkeypatch):
    monkeypatch.setattr(running, "HEARTBEAT_SECONDS", 0.02)

    def declare(work, exclusive=False):
        monkeypatch.setitem(JOB_KINDS, "test", JobKind("test", "bulk", work, exclusive))
        return JOB_KINDS["test"]

    return declare


def fall_silent():
    Job.objects.update(heartbeat_at=timezone.now() - timedelta(minutes=2))


def test_a_message_delivered_twice_runs_the_job_once(transactional_db, kind):
    calls = []
    job = kind(lambda job, progress: calls.append(job.arguments) or {"n": 1}).start(1, "A", x=2)
    run_job(job.pk)
    run_job(job.pk)

    job.refresh_from_db()
    assert (calls, job.state, job.result) == ([{"x": 2}], "done", {"n": 1})


@pytest.mark.parametrize(
    ("error", "message", "has_log"),
    [(Refusal("No images."), "No images.", False), (KeyError("x"), "KeyError: 'x'", True)],
)
def test_a_failure_is_recorded_in_one_line(transactional_db, kind, error, message, has_log):
    def work(job, progress):
        raise error

    job = kind(work).start(1, "A")
    run_job(job.pk)
    job.refresh_from_db()
    assert (job.state, job.error, "Traceback" in job.log) == ("failed", message, has_log)


def test_a_running_job_shows_progress_and_stops_when_cancelled(transactional_db, kind):
    def work(job, progress):
        progress(3, 10)
        eventually(lambda: Job.objects.filter(done=3, total=10).exists())
        cancel_job(job)
        eventually(lambda: progress(4, 10))

    job = kind(work).start(1, "A")
    run_job(job.pk)
    assert Job.objects.get().state == "cancelled"


def test_a_superseded_attempt_cannot_write(transactional_db, kind, monkeypatch):
    monkeypatch.setattr(running, "HEARTBEAT_SECONDS", 100)

    def work(job, progress):
        if job.attempts == 1:
            fall_silent()
            sweeping.sweep_jobs()
            run_job(job.pk)
        return {"attempt": job.attempts}

    run_job(kind(work).start(1, "A").pk)
    assert Job.objects.get().result == {"attempt": 2}


def test_a_job_that_keeps_killing_its_worker_is_given_up(db, kind):
    kind(None).start(1, "A")
    Job.objects.update(state="running", attempts=sweeping.MAX_ATTEMPTS)
    sweeping.sweep_jobs()
    assert Job.objects.get().state == "running"

    fall_silent()
    sweeping.sweep_jobs()
    assert "died 3 times" in Job.objects.get(state="failed").error


def test_a_restart_requeues_running_jobs_without_counting_against_them(db, kind):
    kind(None).start(1, "A")
    Job.objects.update(state="running", attempts=sweeping.MAX_ATTEMPTS)
    sweeping.requeue_interrupted_jobs()
    assert Job.objects.values_list("state", "attempts").get() == ("queued", 0)


def test_a_broker_fault_costs_only_time(transactional_db, kind, monkeypatch):
    def broken(*arguments, **options):
        raise ConnectionError

    run = app.tasks[tasks.run.name]
    monkeypatch.setattr(run, "apply_async", broken)
    job = kind(None).start(1, "A")

    sent = []
    monkeypatch.setattr(run, "apply_async", lambda ids, _, queue: sent.append((ids, queue)))
    fall_silent()
    sweeping.sweep_jobs()
    assert sent == [((job.pk,), "bulk")]


def test_an_exclusive_kind_has_one_active_job_per_project(db, kind):
    exclusive = kind(None, exclusive=True)
    first = exclusive.start(1, "A")
    assert exclusive.start(1, "B") == first != exclusive.start(2, "C")
    cancel_job(first)
    assert exclusive.start(1, "D") != first


def test_the_file_broker_delivers_whole_messages_while_others_write(tmp_path):
    def connect():
        folders = {"data_folder_in": str(tmp_path), "data_folder_out": str(tmp_path)}
        options = folders | {"polling_interval": 0.0001}
        return Connection("localhost", transport=Transport, transport_options=options)

    def produce():
        with connect() as broker:
            queue = broker.SimpleQueue("work")
            for number in range(300):
                queue.put(number)

    producer = threading.Thread(target=produce)
    producer.start()
    with connect() as broker:
        queue = broker.SimpleQueue("work", no_ack=True)
        received = [queue.get(timeout=30).payload for _ in range(300)]
    producer.join()
    assert sorted(received) == list(range(300))


def test_a_job_that_meets_an_outage_is_tried_again_later_but_not_for_ever(transactional_db, kind):
    def fill(job, progress):
        raise OSError(errno.ENOSPC, "No space left on device")

    job, seen = kind(fill).start(1, "Filling"), []
    for _ in range(3):
        # The second message must not spend an attempt on the same outage.
        run_job(job.pk)
        run_job(job.pk)
        fall_silent()
        sweeping.sweep_jobs()
        job.refresh_from_db()
        seen.append((job.attempts, job.state))
    assert seen == [(1, "queued"), (2, "queued"), (3, "failed")]
    assert "No space" in job.error
