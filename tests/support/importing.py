import io
import zipfile

from django.core.files.base import ContentFile
from django.utils import timezone

from common.progress import no_progress
from curation.imports import foreground
from curation.imports.background import Order, import_job, start_import
from datasets.importers.sources.uploads import receive_upload
from jobs.models import Job


def ingest(name, source, *, progress=no_progress, **options):
    """As the command does. Returns the project and the report."""
    with foreground.prepare(name, str(source), **options) as ready:
        return ready.run(progress)


def metadata_of(project, *fields):
    return {row[0]: row[1:] for row in project.images.values_list("source_name", *fields)}


def drop(project, files):
    """As the site's drop zone does, with contents by name. Returns the finished job."""
    ids = [receive_upload(project, name, ContentFile(data)).pk for name, data in files.items()]
    return finished(start_import(project, Order(upload_ids=ids)))


def finished(job):
    job.result = import_job.work(job, no_progress)
    job.state, job.finished_at = Job.State.DONE, timezone.now()
    job.save()
    return job


def zipped(entries, encoding=None):
    """With `encoding`, as Windows writes one: the names are in that, and not marked."""
    file = io.BytesIO()
    names = {name: name.encode(encoding or "utf-8") for name in entries}
    stand_ins = {name: chr(65 + n) * len(names[name]) for n, name in enumerate(entries)}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(stand_ins[name] if encoding else name, content)
    content = file.getvalue()
    for name in entries if encoding else ():
        content = content.replace(stand_ins[name].encode(), names[name])
    return content
