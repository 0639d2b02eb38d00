"""Writes many rows from plain values, where making a model of each would cost ten times as much."""

import json
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, cast

from django.db import connection, models

# SQLite takes 32,766.
VALUES_PER_STATEMENT = 30_000
# As Django does: SQLite compares JSON as text, and no driver takes NumPy's scalars.
CONVERTERS: dict[type, Callable[[Any], Any]] = {
    models.JSONField: lambda value: "{}" if value == {} else json.dumps(value),
    models.FloatField: float,
    models.BooleanField: bool,
    models.DateTimeField: lambda moment: connection.ops.adapt_datetimefield_value(moment),
}


def insert_rows(
    model: type[models.Model],
    names: Sequence[str],
    rows: Sequence[Sequence[Any]],
    on_conflict: str = "",
) -> list[int]:
    """Returns their ids. The fields that are not named get their defaults.

    A value is None, a number, a text, a bool or a datetime, or else anything for a JSON field.
    """
    meta, given = model._meta, _fields(model, names)
    rest = [
        field for field in meta.concrete_fields if field.name not in names and not field.primary_key
    ]
    defaults = [field.get_db_prep_save(field.get_default(), connection) for field in rest]
    columns, as_stored = _quoted([*given, *rest]), _storer(given)
    places, ids = f"({','.join(['%s'] * len(columns))})", []
    with connection.cursor() as cursor:
        for start in range(0, len(rows), step := VALUES_PER_STATEMENT // len(columns)):
            some = rows[start : start + step]
            cursor.execute(
                f"INSERT INTO {meta.db_table} ({','.join(columns)}) "
                f"VALUES {','.join([places] * len(some))} {on_conflict} "
                f"RETURNING {_quoted([meta.pk])[0]}",
                list(chain.from_iterable(as_stored(row) + defaults for row in some)),
            )
            # They rise in the order of the rows, but need not be returned in it.
            ids += sorted(pk for (pk,) in cursor.fetchall())
    return ids


def create_rows(
    rows: Sequence[models.Model], on_conflict: str = "", *, with_ids: bool = False
) -> list[int]:
    """As bulk_create does, but it returns their ids and does not set them."""
    if not rows:
        return []
    every = [field for field in rows[0]._meta.concrete_fields if with_ids or not field.primary_key]
    values = list(map(attrgetter(*(field.attname for field in every)), rows))
    return insert_rows(type(rows[0]), [field.name for field in every], values, on_conflict)


def upsert_rows(rows: Sequence[models.Model], unique: Sequence[str], names: Sequence[str]) -> None:
    """Where there is a row with the same `unique` fields, only the named ones are written."""
    if rows:
        keys, written = (_quoted(_fields(type(rows[0]), some)) for some in (unique, names))
        settings = ",".join(f"{column}=EXCLUDED.{column}" for column in written)
        create_rows(
            rows,
            f"ON CONFLICT ({','.join(keys)}) DO UPDATE SET {settings}",
            with_ids="id" in unique,
        )


def update_rows(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    """Without bulk_update's CASE for every cell. The fields hold values as for `insert_rows`."""
    if not rows or not names:
        return
    meta, fields = rows[0]._meta, _fields(type(rows[0]), names)
    settings, as_stored = ",".join(f"{column}=%s" for column in _quoted(fields)), _storer(fields)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {meta.db_table} SET {settings} WHERE {_quoted([meta.pk])[0]}=%s",
            [[*as_stored([getattr(row, f.attname) for f in fields]), row.pk] for row in rows],
        )


def add_one(model: type[models.Model], name: str, ids: Sequence[int]) -> None:
    column, key = _quoted([*_fields(model, [name]), model._meta.pk])
    if ids:
        with connection.cursor() as cursor:
            cursor.execute(
                f"UPDATE {model._meta.db_table} SET {column}={column}+1 "
                f"WHERE {key} IN ({','.join(['%s'] * len(ids))})",
                ids,
            )


def _fields(model: type[models.Model], names: Sequence[str]) -> list["models.Field[Any, Any]"]:
    return cast(list["models.Field[Any, Any]"], list(map(model._meta.get_field, names)))


def _quoted(fields: Iterable["models.Field[Any, Any]"]) -> list[str]:
    return [f'"{field.column}"' for field in fields]


def _storer(fields: Sequence["models.Field[Any, Any]"]) -> Callable[[Sequence[Any]], list[Any]]:
    converters = [(at, CONVERTERS[type(f)]) for at, f in enumerate(fields) if type(f) in CONVERTERS]

    def as_stored(row: Sequence[Any]) -> list[Any]:
        values = list(row)
        for at, convert in converters:
            if values[at] is not None:
                values[at] = convert(values[at])
        return values

    return as_stored
