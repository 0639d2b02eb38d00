from celery import shared_task

from curation import disputes, exporting, ingesting
from curation.releases import making  # noqa: F401  It declares a kind of job.


@shared_task
def sweep() -> None:
    disputes.analyse_busy_projects()
    exporting.discard_old_archives()
    ingesting.discard_abandoned_uploads()
