from curation import ingesting
from jobs.progress import no_progress


def ingest(name, source, *, progress=no_progress, **options):
    """As the command does. Returns the project and the report."""
    with ingesting.prepare(name, str(source), **options) as ready:
        return ready.run(progress)


def metadata_of(project, *fields):
    return {row[0]: row[1:] for row in project.images.values_list("source_name", *fields)}
