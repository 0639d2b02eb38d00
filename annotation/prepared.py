"""Queries that are built and compiled once. Without it a page of 40 costs half as much again.

It leans on the inside of Django's compiler, so a test holds each query to the plain ORM's.
"""

from collections.abc import Callable, Hashable
from copy import copy
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Model, QuerySet

from common import kept_plans

Row = TypeVar("Row", bound=Model)


class Slot(Expression):
    """Stands in a query for a number or a text that comes later."""

    def __init__(self, name: str, index: int | None = None) -> None:
        super().__init__()
        self.name, self.index = name, index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]

    def value_in(self, values: dict[str, Any]) -> Any:
        return values[self.name] if self.index is None else values[self.name][self.index]


class Compiled(NamedTuple):
    rows: Any
    compiler: Any
    sql: str
    parameters: tuple[Any, ...]
    converters: Any
    # For PostgreSQL to keep.
    statement: str | None


class Prepared(Generic[Row]):
    """Decorates a function that builds a queryset. Calling it then gives the rows.

    Positional arguments shape the query, which is compiled for each set of them. Keyword arguments
    are values, or lists of values, for which the function is given slots.
    """

    def __init__(self, build: Callable[..., QuerySet[Row]]) -> None:
        self.build = build
        self._compiled = lru_cache(maxsize=256)(self._compile)

    def __call__(self, *shape: Hashable, **values: Any) -> list[Row]:
        connection = connections[DEFAULT_DB_ALIAS]
        once = self._once(connection.vendor, shape, values)
        sent = _to_send(connection, once, values)
        # Shallow copies, since other threads are using the originals.
        rows: QuerySet[Row]
        compiler, query, rows = (
            copy(once.compiler),
            copy(once.rows.query),
            QuerySet(once.rows.model),
        )
        compiler.connection, compiler.as_sql = connection, lambda: sent
        compiler.get_converters = lambda columns: once.converters
        query.get_compiler = lambda using: compiler
        rows.query = query
        return list(rows)

    def count(self, *shape: Hashable, **values: Any) -> int:
        connection = connections[DEFAULT_DB_ALIAS]
        sql, parameters = _plain(self._once(connection.vendor, shape, values), values)
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT COUNT(*) FROM ({sql}) counted", parameters)
            return int(cursor.fetchone()[0])

    def _once(self, vendor: str, shape: tuple[Hashable, ...], values: dict[str, Any]) -> Compiled:
        lengths = tuple((k, len(v) if isinstance(v, list) else None) for k, v in values.items())
        return self._compiled(vendor, shape, lengths)

    def _compile(
        self, vendor: str, shape: tuple[Hashable, ...], lengths: tuple[tuple[str, int | None], ...]
    ) -> Compiled:
        slots = {
            name: Slot(name) if length is None else [Slot(name, at) for at in range(length)]
            for name, length in lengths
        }
        rows = self.build(*shape, **slots)
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, _, _ in compiler.select])
        statement = None
        if vendor == "postgresql":
            statement = kept_plans.with_constants(compiler.connection, sql, parameters, Slot)
        return Compiled(rows, compiler, sql, parameters, converters, statement)


def _plain(once: Compiled, values: dict[str, Any]) -> tuple[str, list[Any]]:
    return once.sql, [p.value_in(values) if isinstance(p, Slot) else p for p in once.parameters]


def _to_send(connection: Any, once: Compiled, values: dict[str, Any]) -> tuple[str, list[Any]]:
    if not once.statement:
        return _plain(once, values)
    given = [p.value_in(values) for p in once.parameters if isinstance(p, Slot)]
    return kept_plans.call_of(connection, once.statement, len(given)), given
