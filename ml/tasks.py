from celery import shared_task

from ml.background import index_jobs, model_jobs, outline_jobs


@shared_task
def sweep() -> None:
    for project in outline_jobs.projects_owed():
        outline_jobs.keep_outlining(project)
    index_jobs.keep_indexing()


@shared_task
def keep_learning() -> None:
    model_jobs.keep_learning()
