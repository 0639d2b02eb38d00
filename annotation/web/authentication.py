from typing import Any, NamedTuple

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from annotation.models import Task, Worker
from annotation.workers import tokens


class Caller(NamedTuple):
    worker: Worker
    # Set for a marketplace's worker, whose token reaches only this task's pages.
    task: Task | None = None


class WorkerTokenAuthentication(BaseAuthentication):
    """Sets `request.auth` to the caller. Cookies play no part."""

    def __init__(self, *, locks: bool = False) -> None:
        self.locks = locks

    def authenticate(self, request: Request) -> tuple[None, Caller]:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if worker := tokens.worker_for(token, locked=self.locks):
            return None, Caller(worker)
        if task := tokens.task_for(token):
            return None, Caller(task.worker, task)
        raise AuthenticationFailed("This link no longer works. Ask whoever sent it for a new one.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class WorkerTokenScheme(OpenApiAuthenticationExtension):
    target_class = WorkerTokenAuthentication
    name = "workerToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        description = "The last part of a worker's personal link, or a paid task's token."
        return {"type": "http", "scheme": "bearer", "description": description}
