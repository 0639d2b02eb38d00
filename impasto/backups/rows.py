"""Between a database's values and a backup's lines, a column of many rows at a time.

Most columns are the same in both, so most values are never touched by Python.
"""

import json
import uuid
from base64 import urlsafe_b64decode
from collections.abc import Iterable, Sequence
from types import NoneType
from typing import Any

from django.db import connection, models
from pydantic_core import PydanticSerializationError, from_json, to_json, to_jsonable_python

Column = Sequence[Any]
Field = models.Field[Any, Any]

# The fields whose values JSON and both databases hold alike. A subclass may convert them.
PLAIN: dict[type, type] = {
    models.AutoField: int,
    models.BigAutoField: int,
    models.BigIntegerField: int,
    models.IntegerField: int,
    models.PositiveIntegerField: int,
    models.PositiveSmallIntegerField: int,
    models.SmallIntegerField: int,
    models.BooleanField: bool,
    models.FloatField: float,
    models.CharField: str,
    models.SlugField: str,
    models.TextField: str,
}


def to_lines(fields: Sequence[Field], rows: Iterable[Sequence[Any]]) -> bytes:
    """Of rows as the database's driver gives them."""
    columns = [_as_written(*each) for each in zip(fields, zip(*rows, strict=True), strict=True)]
    try:
        lines = list(map(to_json, zip(*columns, strict=True)))
    except PydanticSerializationError:
        lines = [json.dumps(row).encode() for row in zip(*columns, strict=True)]
    return b"\n".join([*lines, b""])


def from_lines(fields: Sequence[Field], lines: bytes) -> list[Column]:
    """Each field's column, as the database stores it."""
    rows = _parsed(b"[%b]" % lines.rstrip().replace(b"\n", b","))
    if set(map(len, rows)) != {len(fields)}:
        raise ValueError(f"a row has not {len(fields)} values")
    return [_as_stored(*each) for each in zip(fields, zip(*rows, strict=True), strict=True)]


def _as_written(field: Field, values: Column) -> Column:
    if isinstance(field, models.JSONField):
        return _parsed(f"[{','.join(['null' if text is None else text for text in values])}]")
    if plain := _plain_type(field):
        # SQLite holds a truth as a number.
        return (
            [None if value is None else bool(value) for value in values]
            if plain is bool
            else values
        )
    column = field.get_col(field.model._meta.db_table)
    for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection):
        values = [convert(value, column, connection) for value in values]
    # PostgreSQL gives bytes as a memoryview.
    return list(to_jsonable_python(values, bytes_mode="base64", fallback=memoryview.tobytes))


def _as_stored(field: Field, values: Column) -> Column:
    if isinstance(field, models.JSONField):
        texts = _dumped(values)
        return [None if text == "null" else text for text in texts] if field.null else texts
    if isinstance(field, models.BinaryField):
        # Django reads the other alphabet of base 64, and would drop what it does not know.
        return [None if text is None else urlsafe_b64decode(text) for text in values]
    if set(map(type, values)) <= {_plain_type(field), NoneType}:
        return values
    # JSON holds times, decimals and UUIDs as text, which each field knows how to read.
    return [field.get_db_prep_save(field.to_python(value), connection) for value in values]


def _plain_type(field: Field) -> type | None:
    if isinstance(field, models.ForeignKey):
        return _plain_type(field.target_field)
    return PLAIN.get(type(field))


def _parsed(text: str | bytes) -> list[Any]:
    try:
        return list(from_json(text))
    except ValueError:
        # Slower, but it takes the lone surrogates in the name of a file that is not in UTF-8.
        return list(json.loads(text))


def _dumped(values: Column) -> list[str]:
    """Each as Django would write it, since SQLite compares JSON as text.

    Starting the encoder costs more than most values do, so they are dumped as one list and cut.
    """
    mark = uuid.uuid4().hex[:16]
    marked = [mark] * (2 * len(values) - 1)
    marked[::2] = values
    return json.dumps(marked, check_circular=False)[1:-1].split(f', "{mark}", ')
