"""Tells a worker that there is work. A lost message only delays it: the sweepers find it too."""

import logging
import threading
from typing import TYPE_CHECKING, Any, TypeAlias

from django.conf import settings
from django.db import transaction
from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from celery import Celery, Task

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 1.0
# A Celery task, or its name.
Sendable: TypeAlias = "Task[Any, Any] | str"

# For each task that is in its pause: whether it has been asked for again.
_is_wanted: dict[tuple[str, int], bool] = {}
_lock = threading.Lock()


def celery_app() -> "Celery":
    """Imported at the first message, which most commands never send."""
    app: Celery = import_string(settings.IMPASTO_CELERY_APP)
    return app


def wake(task: Sendable, *arguments: int, queue: str = "default") -> None:
    """Send a task once the transaction commits."""
    transaction.on_commit(lambda: _send(_name_of(task), arguments, queue))


def wake_soon(task: Sendable, argument: int) -> None:
    """At once, but at most once a pause from this process, so that a busy crowd makes batches."""
    name = _name_of(task)
    key = name, argument

    def send_and_pause() -> None:
        pause = threading.Timer(PAUSE_SECONDS, end_pause)
        pause.daemon = True
        pause.start()
        _send(name, (argument,), "default")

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


def _name_of(task: Sendable) -> str:
    return task if isinstance(task, str) else task.name


def _send(name: str, arguments: tuple[int, ...], queue: str) -> None:
    try:
        celery_app().signature(name).apply_async(arguments, queue=queue)
    except Exception:
        logger.exception("The broker did not take %s", name)
