from typing import Any

from celery import shared_task
from django.dispatch import receiver

from datasets import changes
from datasets.models import Project
from jobs.waking import wake
from ml.background import model_jobs, outline_jobs


@shared_task
def sweep() -> None:
    for project in outline_jobs.projects_owed():
        outline_jobs.keep_outlining(project)


@shared_task
def keep_learning() -> None:
    model_jobs.keep_learning()


@receiver(changes.outlines_owed)
def wake_outliner(project: Project, **kwargs: Any) -> None:
    wake(sweep)
