"""Describes images from a table with one row for each."""

import re
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from datasets.importers.base import ImportReport, SourceFile
from datasets.importers.dates import year_range
from datasets.importers.names import match_names
from datasets.importers.tables import column_key, read_table
from datasets.models import Image
from jobs.errors import Refusal

# For each field, the headings that mean it, best first. Other columns are kept as extras.
HEADINGS = {
    "file": ("file", "file name", "source name", "image file", "file path", "path", "image"),
    "title": ("title",),
    "artist": ("artist", "artist display name", "artist name", "creator", "painter"),
    "date_text": ("date text", "date", "object date", "year"),
    "year_from": ("year from", "object begin date"),
    "year_to": ("year to", "object end date"),
    "gallery": ("gallery", "museum", "collection"),
    "accession_number": ("accession number", "object number"),
    "licence": ("licence", "license", "rights"),
    "source_url": ("source url", "url"),
}


@dataclass(frozen=True)
class Metadata:
    name: str
    # The Image fields that the table sets, by the file name in each row.
    records: dict[str, dict[str, Any]]
    nameless_lines: list[str]


def read_metadata(file: SourceFile) -> Metadata:
    with file.open() as path:
        table = read_table(path, name=file.name, key_headings=HEADINGS["file"])
    by_key = {column_key(column): column for column in reversed(table.columns)}
    columns = {
        field: by_key[key]
        for field, headings in HEADINGS.items()
        for key in map(column_key, reversed(headings))
        if key in by_key
    }
    records: dict[str, dict[str, Any]] = {}
    nameless_lines = []
    for line_number, cells in table.rows:
        where = f"{file.name}, line {line_number}"
        record = _record(cells, columns)
        mention = record.pop("file")
        if not mention:
            nameless_lines.append(f"line {line_number}")
        elif records.setdefault(mention, record) != record:
            raise Refusal(f"{where}: {mention} has an earlier row that differs. Keep one of them.")
    return Metadata(file.name, records, nameless_lines)


def describe_images(metadata: Metadata, image_ids: dict[str, int], report: ImportReport) -> None:
    """`image_ids` maps the names of this import's files to their images."""
    matches = match_names(metadata.records, image_ids)
    records: dict[int, dict[str, Any]] = {}
    # Of two names for the same bytes, the first names the image, so its row describes it.
    for mention in sorted(matches, key=matches.__getitem__):
        records.setdefault(image_ids[matches[mention]], metadata.records[mention])
    images = Image.objects.in_bulk(records)
    with transaction.atomic():
        for pk, record in records.items():
            # What this table has no column for keeps its earlier value; an empty cell clears it.
            extra = images[pk].extra | record["extra"]
            values = record | {"extra": {key: value for key, value in extra.items() if value}}
            if any(getattr(images[pk], field) != value for field, value in values.items()):
                Image.objects.filter(pk=pk).update(**values)

    report.described = len(records)
    unmatched = [mention for mention in metadata.records if mention not in matches]
    report.note(
        f"Rows of {metadata.name} that match no single image", unmatched + metadata.nameless_lines
    )
    report.note(
        f"Images with no row in {metadata.name}",
        [name for name, pk in image_ids.items() if pk not in records],
    )
    report.note(
        "Dates kept as text, with no years read",
        sorted({r["date_text"] for r in records.values() if _has_unread_date(r)}),
    )


def _has_unread_date(record: dict[str, Any]) -> bool:
    return bool(record.get("date_text")) and record["year_from"] is None


def _record(cells: dict[str, str], columns: dict[str, str]) -> dict[str, Any]:
    record: dict[str, Any] = {field: cells[column] for field, column in columns.items()}
    if record.keys() & {"date_text", "year_from", "year_to"}:
        texts = [record.get(field, "") for field in ("year_from", "year_to")]
        given = [_year(text) for text in texts]
        if any(text and year is None for text, year in zip(texts, given, strict=True)):
            # Such as "unknown" or "c. 1600": it is date text, wherever it was put.
            record["date_text"] = record.get("date_text") or "–".join(filter(None, texts))
            given = [None, None]
        read = year_range(record.get("date_text", ""))
        record["year_from"], record["year_to"] = read if read and given == [None, None] else given
    record["extra"] = {
        column: value
        for column, value in cells.items()
        if column and column not in columns.values()
    }
    return record


def _year(text: str) -> int | None:
    match = re.fullmatch(r"(-?[0-9]{1,6})(?:\.0)?", text)
    return int(match[1]) if match else None
