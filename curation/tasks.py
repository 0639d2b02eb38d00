from celery import shared_task

from curation import disputes, exporting, import_jobs, previews  # noqa: F401
from curation.experiments import preparing  # noqa: F401  It declares a kind of job.
from curation.models import Release
from curation.releases import making
from curation.removing import finishing
from datasets import scratch


@shared_task
def sweep() -> None:
    disputes.analyse_busy_projects()
    exporting.discard_old_archives()
    making.discard_unfinished_files(Release.objects.all())
    scratch.clear_abandoned()
    import_jobs.discard_abandoned_uploads()
    finishing.sweep()
