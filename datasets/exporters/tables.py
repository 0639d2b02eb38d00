"""CSV: one table each for images, presence and regions, and any that the caller adds."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, starmap
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet

from common.cells import escape_cell
from common.chunks import chunks
from common.raw_rows import column_blocks, row_blocks
from datasets.exporters.base import (
    CHUNK_SIZE,
    Counts,
    Dataset,
    Destination,
    Format,
    Table,
    exported_file_name,
)
from datasets.models import EXTRA, Image
from datasets.models.labels import (
    ATTENTION_FIELDS,
    FINE_PROBABILITY,
    PRESENCE_PROBABILITY,
    attention_of,
    by_votes,
)

if TYPE_CHECKING:
    from _typeshed import SupportsWrite

IMAGE_COLUMNS = ("source_name", "width", "height", *Image.METADATA_FIELDS, "split", "sha256")
PRESENCE_COLUMNS: dict[str, Any] = {
    "image_id": "image_id",
    "source_name": "image__source_name",
    "material": "material__name",
    "state": "state",
    "origin": "origin",
    "votes": "votes",
    "category_id": "material__category_id",
    "probability": PRESENCE_PROBABILITY,
    "picture_helped": by_votes("is_pictured", "origin"),
}
REGION_COLUMNS: dict[str, Any] = {
    "region_id": "id",
    "image_id": "image_id",
    "source_name": "image__source_name",
    "material": "material__name",
    "x0": "x0",
    "y0": "y0",
    "x1": "x1",
    "y1": "y1",
    "extreme_points": "extreme_points",
    "origin": "origin",
    "support": "support",
    "review": "review",
    "score": "score",
    "fine_state": "fine_state",
    "fine_label": "fine_label__name",
    "fine_label_origin": "fine_origin",
    "fine_label_votes": "fine_votes",
    "outline_area": "outline__area",
    "outline_origin": "outline__origin",
    "outline_method": "outline__maker",
    "outline_review": "outline__review",
    "model_version": "maker",
    "audit": "audit",
    "audit_votes": "audit_votes",
    "category_id": "material__category_id",
    "is_crowd": "is_crowd",
    "fine_label_probability": FINE_PROBABILITY,
    "fine_label_picture_helped": by_votes("fine_is_pictured", "fine_origin"),
    "outline_quality": "outline__quality",
}

_as_json = json.JSONEncoder(ensure_ascii=False, sort_keys=True).encode
_escaped = lru_cache(1024)(escape_cell)


@dataclass(frozen=True)
class StoredRows:
    """A table's rows from a `values_list`, which is read a column at a time."""

    rows: QuerySet[Any, Any]
    # Gives one more column, in the same order.
    last: Callable[[], Iterator[Any]] | None = None

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return self._rows(lambda value: value, iter)

    def csv_lines(self) -> Iterator[str]:
        return map(",".join, self._rows(_as_csv, _numbers_as_csv))

    def _rows(self, form: Callable[[Any], Any], form_numbers: Any) -> Iterator[tuple[Any, ...]]:
        blocks = column_blocks(self.rows, form, form_numbers)
        last = [map(cache(form), self.last())] if self.last else []
        return chain.from_iterable(zip(*columns, *last, strict=False) for columns in blocks)


def export(dataset: Dataset, destination: Destination) -> Counts:
    counts, tables = {}, [*label_tables(dataset), *dataset.extra_tables]
    tables += [dataset.error_rates] if dataset.error_rates else []
    for done, table in enumerate(tables, start=1):
        counts[table.name] = write_table(table, destination)
        dataset.progress(done, len(tables))
    return counts


def label_tables(dataset: Dataset) -> list[Table]:
    presences = dataset.subset.presences().values_list(*PRESENCE_COLUMNS.values())
    return [
        _images(dataset),
        Table("presence", list(PRESENCE_COLUMNS), StoredRows(presences)),
        _regions(dataset),
    ]


def write_table(table: Table, destination: Destination) -> int:
    with (
        destination.open(f"{table.name}.csv") as file,
        io.TextIOWrapper(file, "utf-8", newline="") as text,
    ):
        return write_csv(table, text)


def write_csv(table: Table, text: "SupportsWrite[str]") -> int:
    writer, count = csv.writer(text), 0
    writer.writerow(map(_cell, table.columns))
    if isinstance(table.rows, StoredRows):
        for lines in chunks(table.rows.csv_lines(), CHUNK_SIZE):
            text.write(csv.excel.lineterminator.join([*lines, ""]))
            count += len(lines)
        return count
    for row in table.rows:
        writer.writerow(map(_cell, row))
        count += 1
    return count


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return _escaped(value)
    return _as_json(value) if isinstance(value, (list, dict)) else value


def _as_csv(value: Any) -> str:
    # Beside a second cell, since a lone empty one is quoted.
    csv.writer(line := io.StringIO()).writerow((_cell(value), ""))
    return line.getvalue().removesuffix(f",{csv.excel.lineterminator}")


def _numbers_as_csv(numbers: Sequence[float | None]) -> list[str]:
    return ["" if number is None else str(number) for number in numbers]


def _regions(dataset: Dataset) -> Table:
    regions = dataset.subset.regions()

    def attention() -> Iterator[Any]:
        rows = chain.from_iterable(row_blocks(regions.values_list(*ATTENTION_FIELDS)))
        return starmap(cache(attention_of), rows)

    rows = StoredRows(regions.values_list(*REGION_COLUMNS.values()), attention)
    return Table("regions", [*REGION_COLUMNS, "outline_attention"], rows)


def _images(dataset: Dataset) -> Table:
    extras = dataset.subset.images().values_list("extra", flat=True).iterator(CHUNK_SIZE)
    extra_keys = sorted({key for extra in extras for key in extra})

    def rows() -> Iterator[Sequence[Any]]:
        stored = dataset.subset.images().values_list(*IMAGE_COLUMNS, "id", "extra")
        for source_name, *cells, pk, extra in stored.iterator(CHUNK_SIZE):
            file_name = exported_file_name(pk, source_name)
            yield [source_name, *cells, pk, file_name, *map(extra.get, extra_keys)]

    columns = [*IMAGE_COLUMNS, "image_id", "file_name", *(EXTRA + key for key in extra_keys)]
    return Table("images", columns, rows())


FORMAT = Format(
    "csv",
    "CSV",
    "Tables of images, presence, regions and any ratings; for curators, every answer too.",
    export,
    can_hold_image_files=False,
)
