"""Reads a table in any of the formats that people keep one in. Every cell comes as text."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from datasets.importers.tables import delimited, documents, workbook
from datasets.importers.tables.base import Table
from jobs.errors import Refusal

SPREADSHEETS = {
    ".csv": delimited.read_delimited,
    ".tsv": delimited.read_delimited,
    ".xlsx": workbook.read_workbook,
}
DOCUMENTS = {
    ".json": documents.read_document,
    ".jsonl": documents.read_lines,
    ".ndjson": documents.read_lines,
}
READERS = SPREADSHEETS | DOCUMENTS
UNREAD = (".xls", ".ods", ".numbers", ".xml", ".parquet", ".gz")


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def read_table(path: Path, *, name: str, key_headings: Collection[str]) -> Table:
    """The header is the first row with one of `key_headings`; rows above it are a title."""
    if (suffix := suffix_of(name)) in UNREAD:
        raise Refusal(f"{name}: Impasto reads no {suffix} tables. Save it as CSV, XLSX or JSON.")
    return READERS.get(suffix, delimited.read_delimited)(path, name, key_headings)
