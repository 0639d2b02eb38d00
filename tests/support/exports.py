import csv

from common.progress import no_progress
from curation.exports.orders import Order, export_to_folder
from curation.filters.explorer import read_filters
from curation.releases import making


def export(project, format_name, out, *, with_images=False, **filters):
    return export_to_folder(
        project, Order(format_name, with_images, read_filters(project, filters)), out
    )


def make_release(project, name="v1", **choices):
    """With no heartbeat, whose own connection would need the test's rows committed."""
    release = making.start_release(project, making.Choices(name, **choices), is_queued=False)
    making.release_job.work(release.job, no_progress)
    release.refresh_from_db()
    return release


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
