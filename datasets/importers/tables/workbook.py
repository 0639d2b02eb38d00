"""Excel's .xlsx: the first visible sheet that has the headings, as it is shown."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

from defusedxml.ElementTree import iterparse

from common.errors import Refusal
from common.text_files import check_size
from datasets.importers import zip_files
from datasets.importers.tables import base
from datasets.importers.tables.base import DateCell, Row, Table
from datasets.importers.tables.cell_formats import as_shown

MAX_UNPACKED_BYTES = 2**31
# Every distinct text of the workbook is held in memory.
MAX_SHARED_STRINGS_BYTES = 2**28
DAMAGE = (*zip_files.DAMAGE, LookupError, ValueError, ArithmeticError, SyntaxError, OSError)

# How a workbook writes a control character, such as the return in a text of two lines.
ESCAPE = re.compile(r"_x(00[01][0-9A-F])_")

Cells = Iterator[tuple[int, list[str]]]
# By the row that each starts in: its first column, counted from 1, its last column and last row.
Merges = dict[int, list[tuple[int, int, int]]]


def read_workbook(path: Path, name: str, key_headings: Collection[str]) -> Table:
    # Slow to import, and seldom needed.
    import openpyxl

    check_size(path, base.MAX_BYTES, name)
    _check_unpacked_size(path, name)
    with _refusing_damage(name), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        rows = _cells(sheet, name)
        for number, cells in islice(rows, base.HEADER_WITHIN_ROWS):
            columns = list(map(base.unwrapped, cells))
            if base.is_header(columns, key_headings):
                merges, unworked = _survey(sheet, name, number)
                columns = _spread(columns, merges.get(number, []))
                base.check_header(columns, name)
                gaps = {c: unworked[n] for n, c in enumerate(columns, start=1) if n in unworked}
                return Table(columns, _rows(rows, columns, merges, name), unit="row", gaps=gaps)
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
    with _refusing_damage(name):
        for number, row in enumerate(sheet.iter_rows(), start=1):
            base.check_row_count(number - 1, name)
            cells = list(map(_text, row))
            while cells and not cells[-1]:
                cells.pop()
            yield number, cells


def _text(cell: Any) -> str:
    shown = as_shown(cell.value, cell.number_format)
    text = base.as_text(ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), shown))
    if not isinstance(cell.value, date):
        return text
    dated = DateCell(text)
    dated.year = cell.value.year
    return dated


def _spread(headings: list[str], merges: list[tuple[int, int, int]]) -> list[str]:
    """A heading that is merged over several columns heads each: size, size (2), size (3)."""
    columns = list(headings)
    for left, right, _ in merges:
        if left <= len(headings) and (heading := headings[left - 1]):
            columns += [""] * (right - len(columns))
            columns[left:right] = [f"{heading} ({n})" for n in range(2, right - left + 2)]
    return columns


def _survey(sheet: Any, name: str, header_row: int) -> tuple[Merges, dict[int, str]]:
    """Finds what openpyxl passes over when it streams: merges, and formulas with no result.

    Of those formulas, it describes the first in each column.
    """
    from openpyxl.utils import coordinate_to_tuple, range_boundaries

    merges: Merges = defaultdict(list)
    unworked: dict[int, str] = {}
    with _refusing_damage(name), sheet._get_source() as source:
        for _, element in iterparse(source):
            tag = element.tag.rpartition("}")[2]
            if tag == "c" and _lacks_its_result(element):
                place = element.get("r")
                row, column = coordinate_to_tuple(place) if place else (header_row, 0)
                if row == header_row:
                    raise Refusal(_never_worked_out(name, place))
                if row > header_row:
                    unworked.setdefault(column, _never_worked_out(name, place))
            if tag == "row":
                element.clear()
            elif tag == "mergeCell":
                left, top, right, bottom = range_boundaries(element.attrib["ref"])
                if left and top and right and bottom:
                    merges[top].append((left, right, bottom))
    return merges, unworked


def _never_worked_out(name: str, place: str | None) -> str:
    return (
        f"{name}, cell {place}: its formula was never worked out. "
        "Open the workbook in a spreadsheet program, and save it."
    )


def _lacks_its_result(cell: Any) -> bool:
    """A result that is empty text is marked as text."""
    is_formula = len(cell) and cell[0].tag.endswith("}f")
    return bool(is_formula and not cell.findtext("{*}v") and cell.get("t") != "str")


def _rows(rows: Cells, columns: list[str], merges: Merges, name: str) -> Iterator[tuple[int, Row]]:
    # By column's index: the text of the merged cell that covers it, and its last row.
    covers: dict[int, tuple[str, int]] = {}
    for number, cells in rows:
        if len(cells) > len(columns):
            raise Refusal(f"{name}, row {number}: a cell has no heading above it. Give it one.")
        is_empty, cells = not cells, cells + [""] * (len(columns) - len(cells))
        for left, right, bottom in merges.get(number, ()):
            for index in range(left - 1, min(right, len(columns))):
                covers[index] = cells[left - 1], bottom
        for index, (text, bottom) in covers.items():
            if number <= bottom:
                cells[index] = text
        if not is_empty and (row := base.as_row(cells, columns)):
            yield number, row


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        advice = "Save it again as .xlsx or CSV."
        raise Refusal(f"{name} is damaged, or is no .xlsx workbook. {advice}") from error
