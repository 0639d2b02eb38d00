from celery import shared_task

from curation import disputes, exporting, import_jobs, previews  # noqa: F401
from curation.experiments import preparing  # noqa: F401  It declares a kind of job.
from curation.releases import making  # noqa: F401  So does this.
from curation.removing import finishing


@shared_task
def sweep() -> None:
    disputes.analyse_busy_projects()
    exporting.discard_old_archives()
    import_jobs.discard_abandoned_uploads()
    finishing.sweep()
