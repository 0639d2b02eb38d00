"""Has PostgreSQL keep the plans of frequent queries, which cost more to make than to run."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

from django.db.backends.base.base import BaseDatabaseWrapper

# A plan suits the tables' sizes when it was made, and those of a new study soon outgrow it.
KEPT_SECONDS = 15


@dataclass
class _Kept:
    since: float = field(default_factory=time.monotonic)
    names: dict[str, str] = field(default_factory=dict)


# By the driver's connection, with which the server forgets them.
_kept: WeakKeyDictionary[Any, _Kept] = WeakKeyDictionary()


def with_constants(
    connection: BaseDatabaseWrapper, sql: str, parameters: Sequence[Any], variable: type
) -> str:
    """Only parameters of that type stay open. The planner needs the rest to use partial indexes."""
    numbers = count(1)
    with connection.cursor() as cursor:
        return sql % tuple(
            f"${next(numbers)}" if isinstance(it, variable) else cursor.mogrify("%s", [it]).decode()
            for it in parameters
        )


def call_of(connection: BaseDatabaseWrapper, statement: str, value_count: int) -> str:
    """The SQL that runs a statement of `with_constants` on this connection, given its values."""
    connection.ensure_connection()
    kept = _kept.get(connection.connection)
    if not kept or time.monotonic() - kept.since > KEPT_SECONDS:
        _send(connection, "DEALLOCATE ALL")
        kept = _kept[connection.connection] = _Kept()
    if not (name := kept.names.get(statement)):
        name = f"kept_{len(kept.names)}"
        # It outlasts a rollback.
        _send(connection, f"PREPARE {name} AS {statement}")
        kept.names[statement] = name
    return f"EXECUTE {name}({','.join(['%s'] * value_count)})"


def _send(connection: BaseDatabaseWrapper, sql: str) -> None:
    """Past Django's log of queries, whose length would otherwise depend on the clock."""
    with connection.wrap_database_errors, connection.connection.cursor() as cursor:
        cursor.execute(sql)
