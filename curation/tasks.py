from celery import shared_task

from common import scratch
from curation.experiments import preparing  # noqa: F401  It declares a kind of job.
from curation.exports import orders
from curation.imports import background
from curation.models import Release
from curation.releases import making
from curation.removing import finishing
from curation.review import disputes  # noqa: F401
from curation.study import previews  # noqa: F401


@shared_task
def sweep() -> None:
    orders.discard_old_archives()
    making.discard_unfinished_files(Release.objects.all())
    scratch.clear_abandoned()
    background.discard_abandoned_uploads()
    finishing.sweep()
