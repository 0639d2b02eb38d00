"""JSON and JSON Lines, with a row for each record."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from common.errors import Refusal
from common.text_files import parse_json, read_text
from datasets.importers.tables import base
from datasets.importers.tables.base import Row, Table

# Where APIs put their records. Anywhere else will do if it is the only list of them.
RECORD_KEYS = ("data", "artObjects", "artObject", "records", "results", "items", "rows")


def read_json(path: Path, name: str) -> Any:
    return parse_json(read_text(path, max_bytes=base.MAX_BYTES, name=name), name)


def read_document(path: Path, name: str, key_headings: Collection[str]) -> Table:
    return table_of(read_json(path, name), name, key_headings)


def read_lines(path: Path, name: str, key_headings: Collection[str]) -> Table:
    text = read_text(path, max_bytes=base.MAX_BYTES, name=name)
    base.check_row_count(text.count("\n"), name)
    lines = enumerate(text.split("\n"), start=1)
    records = [(n, parse_json(line, f"{name}, line {n},")) for n, line in lines if line.strip()]
    return _table(records, name, key_headings, "line")


def table_of(document: Any, name: str, key_headings: Collection[str]) -> Table:
    records = _records(document, key_headings)
    base.check_row_count(len(records), name)
    return _table(list(enumerate(records, start=1)), name, key_headings, "record")


def flatten(record: dict[str, Any]) -> Row:
    """{"a": {"b": 1}} has the column "a.b". The values in a list are joined by semicolons."""
    cells: dict[str, list[str]] = {}
    for column, value in _leaves(record, ""):
        cells.setdefault(column, []).append(base.as_text(value))
    return {column: "; ".join(filter(None, texts)) for column, texts in cells.items()}


def _leaves(value: Any, column: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{column}{'.' if column else ''}{base.as_text(key)}")
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, column)
    else:
        yield column, value


def _records(document: Any, key_headings: Collection[str]) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    for key in RECORD_KEYS:
        if isinstance(inner := document.get(key), dict) or (
            isinstance(inner, list) and _all_objects(inner)
        ):
            return inner if isinstance(inner, list) else [inner]
    if base.is_header(list(document), key_headings):
        return [document]
    if document and _all_objects(document.values()):
        # {"a.jpg": {"title": ...}, ...}
        return [{next(iter(key_headings)): key} | record for key, record in document.items()]
    lists = [v for v in document.values() if isinstance(v, list) and v and _all_objects(v)]
    return lists[0] if len(lists) == 1 else [document]


def _all_objects(values: Collection[Any]) -> bool:
    return all(isinstance(value, dict) for value in values)


def _table(
    records: list[tuple[int, Any]], name: str, key_headings: Collection[str], unit: str
) -> Table:
    rows = []
    for number, record in records:
        if not isinstance(record, dict):
            raise Refusal(
                f'{name}, {unit} {number}: each record must be an object, like {{"title": ...}}.'
            )
        rows.append((number, flatten(record)))
    columns = list(dict.fromkeys(column for _, row in rows for column in row))
    base.check_header(columns, name)
    if not base.is_header(columns, key_headings):
        raise base.NoHeader(name, key_headings)
    blank = dict.fromkeys(columns, "")
    return Table(columns, ((n, blank | row) for n, row in rows if any(row.values())), unit)
