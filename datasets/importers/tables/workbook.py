"""Excel's .xlsx: the first sheet that has the headings."""

import datetime
import io
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from datasets.importers import zip_files
from datasets.importers.tables import base
from datasets.importers.tables.base import Row, Table
from datasets.text_files import check_size
from jobs.errors import Refusal

MAX_UNPACKED_BYTES = 2**31
# Every distinct text of the workbook is held in memory.
MAX_SHARED_STRINGS_BYTES = 2**28
DAMAGE = (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError, EOFError, zlib.error)

Cells = Iterator[tuple[int, list[str]]]


def read_workbook(path: Path, name: str, key_headings: Collection[str]) -> Table:
    # Slow to import, and seldom needed.
    import openpyxl

    check_size(path, base.MAX_BYTES, name)
    _check_unpacked_size(path, name)
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(
                io.BytesIO(path.read_bytes()), read_only=True, data_only=True
            )
    except DAMAGE as error:
        raise _unreadable(name) from error
    for sheet in book.worksheets:
        rows = _cells(sheet, name)
        for _, columns in islice(rows, base.HEADER_WITHIN_ROWS):
            if base.is_header(columns, key_headings):
                base.check_header(columns, name)
                return Table(columns, _rows(rows, columns, name), unit="row")
    raise base.NoHeader(name, key_headings)


def _check_unpacked_size(path: Path, name: str) -> None:
    with zip_files.open_zip(path, name) as archive:
        parts = archive.infolist()
    strings = sum(part.file_size for part in parts if "sharedStrings" in part.filename)
    is_large = sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES
    if is_large or strings > MAX_SHARED_STRINGS_BYTES or any(map(zip_files.is_bomb, parts)):
        raise Refusal(f"{name} unpacks to more than the limit for a workbook. Save it as CSV.")


def _cells(sheet: Any, name: str) -> Cells:
    # Some programs write a wrong size, beyond which nothing would be read.
    sheet.reset_dimensions()
    try:
        for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
            base.check_row_count(number - 1, name)
            cells = list(map(_text, values))
            while cells and not cells[-1]:
                cells.pop()
            yield number, cells
    except DAMAGE as error:
        raise _unreadable(name) from error


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return base.as_text(value)


def _rows(rows: Cells, columns: list[str], name: str) -> Iterator[tuple[int, Row]]:
    for number, cells in rows:
        if len(cells) > len(columns):
            raise Refusal(f"{name}, row {number}: a cell has no heading above it. Give it one.")
        if row := base.as_row(cells, columns):
            yield number, row


def _unreadable(name: str) -> Refusal:
    return Refusal(f"{name} is damaged, or is no .xlsx workbook. Save it again as .xlsx or CSV.")
