"""Reads many rows as the database's driver gives them, without Django's work on each."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

if TYPE_CHECKING:
    from numpy.typing import NDArray

ROWS_PER_BLOCK = 5000


def row_blocks(rows: QuerySet[Any, Any]) -> Iterator[Sequence[tuple[Any, ...]]]:
    """Of a `values_list`. JSON comes as text, and from SQLite a truth as a number."""
    try:
        statement, arguments = rows.query.sql_with_params()
    except EmptyResultSet:
        return
    with connection.chunked_cursor() as cursor:
        cursor.execute(statement, arguments)
        while block := cursor.fetchmany(ROWS_PER_BLOCK):
            yield block


def number_blocks(rows: QuerySet[Any], *numbers: Any) -> Iterator["NDArray[Any]"]:
    """Rows by these columns, none of which may be null."""
    import numpy as np

    for block in row_blocks(rows.values_list(*numbers)):
        cells = np.fromiter(chain.from_iterable(block), float, len(block) * len(numbers))
        yield cells.reshape(-1, len(numbers))
