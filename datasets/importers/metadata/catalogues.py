"""Opens a file that says something about images: a table, a museum's records, or IIIF."""

from collections.abc import Iterator
from dataclasses import dataclass

from common.errors import Refusal
from datasets.importers.base import ImportReport, SourceFile
from datasets.importers.metadata import iiif
from datasets.importers.metadata.exported import is_exported, read_exported_entry
from datasets.importers.metadata.museums import museum_of
from datasets.importers.metadata.museums.base import Museum
from datasets.importers.metadata.records import KEY_HEADINGS, Entry, columns_read, read_entry
from datasets.importers.tables import documents, read_table, suffix_of
from datasets.importers.tables.base import Table


@dataclass(frozen=True)
class Catalogue:
    name: str
    table: Table
    museum: Museum | None

    def entries(self) -> Iterator[tuple[str, Entry]]:
        """Each with its place in the file."""
        read = read_exported_entry if is_exported(self.table.columns) else read_entry
        for number, row in self.table.rows:
            entry = self.museum.entry(row) if self.museum else read(row)
            yield f"{self.name}, {self.table.unit} {number}", entry


def open_catalogue(file: SourceFile, report: ImportReport) -> Catalogue | iiif.Node:
    with file.open() as path:
        if suffix_of(file.name) != ".json":
            table = read_table(
                path, name=file.name, key_headings=KEY_HEADINGS, encoding=file.encoding
            )
        elif iiif.is_iiif(document := documents.read_json(path, file.name)):
            return dict(document)
        else:
            _refuse_other_standards(document, file.name)
            table = documents.table_of(document, file.name, KEY_HEADINGS)
    if table.sample:
        report.note(
            f"{file.name} was read as {file.encoding}; check that this is right", [table.sample]
        )
    museum = museum_of(table.columns)
    table.check_whole(table.columns if museum else columns_read(table.columns))
    report.note("Some cells of an extra column were read as empty", list(table.gaps.values()))
    return Catalogue(file.name, table, museum)


def _refuse_other_standards(document: object, name: str) -> None:
    if isinstance(document, dict) and {"images", "categories"} <= document.keys():
        raise Refusal(f"{name} is a COCO file. Give it to `impasto ingest` with --annotations.")
    if isinstance(document, dict) and "linked.art" in str(document.get("@context")):
        raise Refusal(f"{name} is Linked Art, which Impasto does not read. Use its IIIF manifest.")
