"""Reads a CSV table as spreadsheets save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from datasets.text_files import read_text
from jobs.errors import Refusal

MAX_BYTES = 2**28
DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 20


@dataclass(frozen=True)
class Table:
    columns: list[str]
    # (line number, cells by column); read lazily, so a fault further down raises on the way.
    rows: Iterator[tuple[int, dict[str, str]]]


def column_key(heading: str) -> str:
    """Makes "File Name", "file_name" and "filename" alike."""
    return re.sub(r"[\W_]+", "", heading.casefold())


def read_table(path: Path, *, name: str, key_headings: Collection[str]) -> Table:
    """The header is the first line with one of `key_headings`; lines above it are a title."""
    text = read_text(path, max_bytes=MAX_BYTES, name=name)
    if "\0" in text:
        raise Refusal(f"{name} holds NUL bytes, so it is not UTF-8 text. Save it as “CSV UTF-8”.")
    lines = io.StringIO(text)
    keys = {column_key(heading) for heading in key_headings}
    for line_number, line in enumerate(islice(lines, HEADER_WITHIN_LINES), start=1):
        splits = {mark: _split_header(line, mark) for mark in DELIMITERS}
        delimiter = max(splits, key=lambda mark: len(splits[mark]))
        columns = splits[delimiter]
        if keys & {column_key(column) for column in columns}:
            _refuse_repeated(columns, name)
            return Table(columns, _rows(lines, delimiter, columns, line_number, name))
    raise Refusal(f"{name} has no column headed “{next(iter(key_headings))}”. Add that heading.")


def _split_header(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _refuse_repeated(columns: list[str], name: str) -> None:
    for column, count in Counter(filter(None, columns)).items():
        if count > 1:
            raise Refusal(f"{name} has {count} columns headed “{column}”. Rename or remove one.")


def _rows(
    lines: Iterator[str], delimiter: str, columns: list[str], header_line: int, name: str
) -> Iterator[tuple[int, dict[str, str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line_number = header_line + 1
    try:
        for raw_cells in reader:
            cells = [cell.strip() for cell in raw_cells]
            if any(cells[len(columns) :]):
                raise Refusal(
                    f"{name}, line {line_number}: there are more cells than headings. "
                    f"Put quotes round any cell that holds {delimiter!r}."
                )
            cells = (cells + [""] * len(columns))[: len(columns)]
            if any(cells) and cells != columns:
                yield line_number, dict(zip(columns, cells, strict=True))
            line_number = header_line + reader.line_num + 1
    except csv.Error as error:
        raise Refusal(f"{name}, line {line_number}: {error}. Check its quotes.") from error
