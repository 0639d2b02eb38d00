"""The site's other processes: model service, Celery workers and beat. No call returns."""

import logging
import math
import os
import socket
import sys
import threading
import time
import warnings
from collections.abc import Sequence
from typing import Any

import django

logger = logging.getLogger(__name__)

# These take every core for minutes, while people wait for the site and the model service.
NICENESS = {"infer": 10, "train": 15}
IDLE_SECONDS, RETRY_SECONDS = 180, 2
MAX_MODEL_CALL_BYTES = 16 * 2**20


def serve_models(listener: socket.socket) -> None:
    import waitress

    _let_idle_threads_sleep()
    django.setup()
    from ml.service.application import THREADS, make_application

    waitress.serve(
        make_application(),
        sockets=[listener],
        threads=THREADS,
        asyncore_use_poll=True,
        max_request_body_size=MAX_MODEL_CALL_BYTES,
    )


def _let_idle_threads_sleep() -> None:
    """Or torch's threads spin, and two models at once each run many times slower."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def child_environment() -> dict[str, str]:
    """For `python -P`, so that a `datasets` folder where the user stands cannot shadow ours."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}


def work(queues: Sequence[str]) -> None:
    """One task at a time. For more, start more of these."""
    _let_idle_threads_sleep()
    os.nice(NICENESS.get(" ".join(queues), 0))
    options = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    names = f"--queues={','.join(queues)}", f"--hostname={queues[0]}-{os.getpid()}@%h"
    _celery(queues, "worker", *names, *options)


def end_when_idle() -> None:
    """For a worker that its supervisor will start again. That gives its models' memory back."""
    from celery import signals

    idle_since: float | None = time.monotonic()

    def note(*, signal: object, **task: Any) -> None:
        nonlocal idle_since
        idle_since = None if signal is signals.task_prerun else time.monotonic()

    def watch() -> None:
        while time.monotonic() - (idle_since or math.inf) < IDLE_SECONDS:
            time.sleep(1)
        # A message that is taken just now is lost, and the sweeper sends another.
        os._exit(0)

    for signal in signals.task_prerun, signals.task_postrun:
        signal.connect(note, weak=False)
    threading.Thread(target=watch, daemon=True).start()


def schedule() -> None:
    """Sends each periodic task by its name, so it imports none of them."""
    from impasto.celery import app
    from jobs.clock import Scheduler

    scheduler = Scheduler(app)
    while True:
        try:
            time.sleep(scheduler.tick())
        except Exception:
            logger.exception("The scheduler could not reach the broker")
            time.sleep(RETRY_SECONDS)
            scheduler = Scheduler(app)


def _celery(roles: Sequence[str], *arguments: str) -> None:
    from celery import signals
    from celery.exceptions import SecurityWarning

    from impasto.celery import app

    def keep_our_logging(**kwargs: Any) -> None:
        """Celery leaves logging alone if this signal has a receiver."""

    # They would import every view.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    django.setup()
    from jobs.pulses import start_pulse

    signals.setup_logging.connect(keep_our_logging)
    start_pulse(lambda: roles)
    # Celery's warning about root is about pickled messages; ours are JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    app.start(["--quiet", *arguments])
