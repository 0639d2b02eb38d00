from typing import Any

from django.apps import AppConfig
from django.db import transaction

from jobs.waking import wake


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from datasets import changes

        changes.questions_owed.connect(wake_planner)


def wake_planner(project: Any, **kwargs: Any) -> None:
    # After the commit, so that these rows' locks are never held beside others.
    transaction.on_commit(lambda: project.learnings.filter(is_owed=False).update(is_owed=True))
    # By name, so that a command that plans nothing need not import the planner.
    wake("annotation.tasks.advance", project.pk)
