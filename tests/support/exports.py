import csv

from curation.exporting import Order, export_to_folder
from curation.selecting.explorer import read_filters


def export(project, format_name, out, *, with_images=False, **filters):
    return export_to_folder(
        project, Order(format_name, with_images, read_filters(project, filters)), out
    )


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
