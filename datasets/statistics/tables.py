"""The numbers behind each chart, as tables."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from datasets.exporters.base import Table
from datasets.statistics.heatmaps import Heatmap
from datasets.statistics.report import PERIOD_YEARS, Shares, Statistics

# The header, then the rows.
Rows = Iterator[Sequence[Any]]


def _counts(statistics: Statistics) -> Rows:
    yield "material", "fine_label", "regions", "unreviewed_model_regions"
    for name, counts in statistics.materials.items():
        yield name, "", counts.regions, counts.unreviewed_regions
        yield from ((name, label, count, "") for label, count in counts.fine_labels.items())


def _years(statistics: Statistics) -> Rows:
    yield "year_from", "year_to", "images"
    for year, count in statistics.images_per_20_years.items():
        yield year, year + PERIOD_YEARS - 1, count


def _galleries(statistics: Statistics) -> Rows:
    yield "gallery", "images"
    yield from statistics.images_per_gallery.items()


def _presence(statistics: Statistics) -> Rows:
    yield "material", "images_present", "images_settled", "share", "why_no_share"
    for name, counts in statistics.materials.items():
        share = statistics.presence[name], statistics.no_share.get(name, "")
        yield name, counts.images_present, counts.images_settled, *share


def _materials_per_image(statistics: Statistics) -> Rows:
    yield "materials", "images"
    yield from enumerate(statistics.materials_per_image.histogram)


def _matrix(corner: str, matrix: dict[str, Shares]) -> Rows:
    yield corner, *matrix
    yield from ((name, *row.values()) for name, row in matrix.items())


def _centuries(statistics: Statistics) -> Rows:
    yield "year_from", "material", "images_settled", "share", "overall_share", "p_value", "t_test_p"
    for century in statistics.centuries:
        for name, share in century.presence.items():
            shares = century.images_settled[name], share, statistics.presence[name]
            yield century.first_year, name, *shares, century.p_values[name], century.t_test_p_value


TABLES: dict[str, Callable[[Statistics], Rows]] = {
    "counts": _counts,
    "years": _years,
    "galleries": _galleries,
    "presence-shares": _presence,
    "materials-per-image": _materials_per_image,
    "cooccurrence": lambda statistics: _matrix("material", statistics.cooccurrence),
    "likelihood": lambda statistics: _matrix("given", statistics.likelihood),
    "centuries": _centuries,
}


def statistics_table(name: str, statistics: Statistics) -> Table:
    rows = TABLES[name](statistics)
    return Table(name, next(rows), rows)


def heatmap_table(heatmaps: list[Heatmap]) -> Table:
    rows = (
        (heatmap.material, heatmap.fine_label, source, layer.boxes, row, column, round(share, 5))
        for heatmap in heatmaps
        for source, layer in heatmap.layers.items()
        for row, shares in enumerate(layer.shares.tolist())
        for column, share in enumerate(shares)
    )
    columns = "material", "fine_label", "source", "boxes", "row", "column", "share"
    return Table("heatmaps", columns, rows)
