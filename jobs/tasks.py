from celery import shared_task

from jobs.running import run_job
from jobs.sweeping import sweep_jobs


@shared_task
def run(job_id: int) -> None:
    run_job(job_id)


@shared_task
def sweep() -> None:
    sweep_jobs()
