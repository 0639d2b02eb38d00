from typing import Any

from celery import Task
from django.db import transaction


def wake(task: "Task[Any, Any]", *arguments: int, queue: str = "default") -> None:
    """Send a task once the transaction commits.

    A broker fault is logged and goes no further: the sweepers find the work in the database.
    """

    def send() -> None:
        task.apply_async(arguments, queue=queue)

    transaction.on_commit(send, robust=True)
