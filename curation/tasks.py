from celery import shared_task

from curation import exporting, ingesting


@shared_task
def sweep() -> None:
    exporting.discard_old_archives()
    ingesting.discard_abandoned_uploads()
