"""Tells a worker that there is work. A lost message only delays it: the sweepers find it too."""

import logging
import threading
from typing import Any, TypeAlias

from celery import Task
from celery.canvas import Signature
from django.db import transaction

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 1.0
Sendable: TypeAlias = "Task[Any, Any] | Signature[Any]"

# For each task that is in its pause: whether it has been asked for again.
_is_wanted: dict[tuple[str, int], bool] = {}
_lock = threading.Lock()


def wake(task: Sendable, *arguments: int, queue: str = "default") -> None:
    """Send a task once the transaction commits."""
    transaction.on_commit(lambda: _send(task, arguments, queue))


def wake_soon(task: "Task[Any, Any]", argument: int) -> None:
    """At once, but at most once a pause from this process, so that a busy crowd makes batches."""
    key = task.name, argument

    def send_and_pause() -> None:
        pause = threading.Timer(PAUSE_SECONDS, end_pause)
        pause.daemon = True
        pause.start()
        _send(task, (argument,), "default")

    def end_pause() -> None:
        with _lock:
            if is_wanted := _is_wanted.pop(key):
                _is_wanted[key] = False
        if is_wanted:
            send_and_pause()

    def ask() -> None:
        with _lock:
            is_paused = _is_wanted[key] = key in _is_wanted
        if not is_paused:
            send_and_pause()

    transaction.on_commit(ask)


def _send(task: Sendable, arguments: tuple[int, ...], queue: str) -> None:
    try:
        task.apply_async(arguments, queue=queue)
    except Exception:
        logger.exception("The broker did not take %s", task.name)
