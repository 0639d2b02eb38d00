"""Reads many rows as the database's driver gives them, without Django's work on each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import FloatField, IntegerField, QuerySet

if TYPE_CHECKING:
    from numpy.typing import NDArray

ROWS_PER_BLOCK, NUMBER_ROWS_PER_BLOCK = 2000, 10_000


def row_blocks(
    rows: QuerySet[Any, Any], size: int = ROWS_PER_BLOCK
) -> Iterator[Sequence[tuple[Any, ...]]]:
    """Of a `values_list`. JSON comes as text, and from SQLite a truth as a number."""
    try:
        statement, arguments = rows.query.sql_with_params()
    except EmptyResultSet:
        return
    with connection.chunked_cursor() as cursor:
        cursor.execute(statement, arguments)
        while block := cursor.fetchmany(size):
            yield block


def column_blocks(
    rows: QuerySet[Any, Any],
    form: Callable[[Any], Any] = lambda value: value,
    form_numbers: Callable[[Sequence[Any]], Iterable[Any]] = iter,
) -> Iterator[list[Iterable[Any]]]:
    """Each block's columns, as Django gives them. Each different value is formed only once."""
    compiler = rows.all().query.get_compiler(connection=connection)
    compiler.setup_query()
    forms = [
        form_numbers if _is_number(column) else partial(map, _former(column, form))
        for column, _, _ in compiler.select
    ]
    for block in row_blocks(rows):
        yield [its(values) for its, values in zip(forms, zip(*block, strict=True), strict=True)]


def _is_number(column: Any) -> bool:
    field = column.output_field
    return isinstance(getattr(field, "target_field", field), IntegerField | FloatField)


def _former(column: Any, form: Callable[[Any], Any]) -> Callable[[Any], Any]:
    converters = connection.ops.get_db_converters(column) + column.get_db_converters(connection)

    @lru_cache(ROWS_PER_BLOCK)
    def formed(value: Any) -> Any:
        for convert in converters:
            value = convert(value, column, connection)
        return form(value)

    return formed


def number_blocks(rows: QuerySet[Any], *numbers: Any) -> Iterator["NDArray[Any]"]:
    """Rows by these columns, none of which may be null."""
    import numpy as np

    for block in row_blocks(rows.values_list(*numbers), NUMBER_ROWS_PER_BLOCK):
        cells = np.fromiter(chain.from_iterable(block), float, len(block) * len(numbers))
        yield cells.reshape(-1, len(numbers))
