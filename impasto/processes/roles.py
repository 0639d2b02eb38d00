"""The site's other processes: model service, Celery workers and beat. No call returns."""

import os
import socket
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import django

# These take every core for minutes, while people wait for the site and the model service.
NICENESS = {"infer": 10, "train": 15}
MAX_MODEL_CALL_BYTES = 16 * 2**20


def serve_models(listener: socket.socket | None = None) -> None:
    """With no listener it takes a free port on loopback, and tells the rest of this home."""
    import waitress

    _let_idle_threads_sleep()
    django.setup()
    from common import model_service
    from ml.service.application import THREADS, make_application

    if listener is None:
        listener = socket.create_server(("127.0.0.1", 0))
        model_service.address_file().write_text("{}:{}".format(*listener.getsockname()))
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


def schedule() -> None:
    _celery(["beat"], "beat")


def _celery(roles: Sequence[str], *arguments: str) -> None:
    from celery import signals
    from celery.exceptions import SecurityWarning

    from impasto.celery import app

    def keep_our_logging(**kwargs: Any) -> None:
        """Celery leaves logging alone if this signal has a receiver."""

    django.setup()
    from jobs.pulses import start_pulse

    signals.setup_logging.connect(keep_our_logging)
    start_pulse(roles)
    # Celery's warning about root is about pickled messages; ours are JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    app.start(["--quiet", *arguments])
