"""Reads a row of an images.csv that Impasto wrote, perhaps edited since."""

from dataclasses import replace

from datasets.cells import unescape_cell
from datasets.importers.records import Entry, read_entry
from datasets.importers.tables.base import Row

EXTRA = "extra."
# They are about the file and its place in the project, and no table sets them.
NOT_METADATA = ("width", "height", "split", "sha256", "image_id", "file_name")


def is_exported(columns: list[str]) -> bool:
    return "source_name" in columns


def read_exported_entry(escaped: Row) -> Entry:
    row = {column: unescape_cell(cell).strip() for column, cell in escaped.items()}
    is_whole = "sha256" in row or {"image_id", "file_name"} <= row.keys()
    facts = {column: row.pop(column, "") for column in NOT_METADATA if is_whole}
    extra = {c.removeprefix(EXTRA): row.pop(c) for c in escaped if c.startswith(EXTRA)}
    is_approximate = row.pop("date_is_approximate", "").lower() == "true"

    entry = read_entry(row)
    entry.record["extra"] |= extra
    if is_approximate:
        entry.record["date_is_approximate"] = True
    if not is_whole:
        return entry
    # Two images can share a source name, and an export's own files have other names.
    mentions = {
        "SHA-256": facts["sha256"],
        "source name": row["source_name"],
        "exported name": facts["file_name"],
    }
    return replace(entry, mentions=mentions)
