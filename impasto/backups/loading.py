"""Fills tables in one transaction, as each database's own tools would.

The indexes and foreign keys are set aside meanwhile, since sorting and checking a whole table
once costs far less than a row at a time.
"""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from django.core.management.color import no_style
from django.db import connection, models, transaction

from common.progress import PhasedProgress
from impasto.backups.rows import Column, Field

SQLITE_CACHE_KB = 2**15

# Each gives statements that drop something of the tables, and those that make it again, in the
# order of making. SQLite cannot drop a constraint, whose index has no `sql`.
SQLITE_INDEXES = """
    SELECT printf('DROP INDEX "%%w"', name), sql FROM sqlite_master
    WHERE type = 'index' AND sql IS NOT NULL AND tbl_name IN ({tables})
    ORDER BY tbl_name
"""
POSTGRESQL_INDEXES_AND_KEYS = """
    WITH ours AS (SELECT unnest(ARRAY[{tables}]::regclass[]) AS id)
    SELECT dropping, making FROM (
        SELECT format('DROP INDEX %%s', indexrelid::regclass) AS dropping,
               pg_get_indexdef(indexrelid) AS making, false AS is_foreign
        FROM pg_index JOIN ours ON id = indrelid
        WHERE indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE contype IN ('p', 'u'))
        UNION ALL
        SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
               format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s',
                      conrelid::regclass, conname, pg_get_constraintdef(oid)),
               contype = 'f'
        FROM pg_constraint
        WHERE contype IN ('p', 'u', 'f') AND conrelid IN (SELECT id FROM ours)
           OR contype = 'f' AND confrelid IN (SELECT id FROM ours)
    ) AS parts ORDER BY is_foreign
"""


@contextmanager
def one_transaction() -> Iterator[None]:
    with _sqlite_unchecked() if _on_sqlite() else nullcontext(), transaction.atomic():
        yield


@contextmanager
def emptied(tables: Sequence[type[models.Model]], progress: PhasedProgress) -> Iterator[None]:
    """Call `insert` in it. At its end they are whole again, or it raises IntegrityError."""
    names = [model._meta.db_table for model in tables]
    with connection.cursor() as cursor:
        # A site with no project may still have its operator, and their sign-in links.
        every = [*names, "django_session"]
        for statement in connection.ops.sql_flush(no_style(), every, allow_cascade=True):
            cursor.execute(statement)
        query = SQLITE_INDEXES if _on_sqlite() else POSTGRESQL_INDEXES_AND_KEYS
        cursor.execute(query.format(tables=",".join(["%s"] * len(names))), names)
        set_aside = cursor.fetchall()
        for dropping, _ in reversed(set_aside):
            cursor.execute(dropping)
        yield
        for done, (_, making) in enumerate(set_aside, start=1):
            cursor.execute(making)
            progress("Indexes", done, len(set_aside))
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
        if _on_sqlite():
            connection.check_constraints(names)
        else:
            # Or the first pages would be planned as for empty tables.
            cursor.execute(f"ANALYZE {','.join(map(connection.ops.quote_name, names))}")


def insert(fields: Sequence[Field], columns: Sequence[Column]) -> None:
    quoted = connection.ops.quote_name
    names = ",".join(quoted(str(field.column)) for field in fields)
    table = f"{quoted(fields[0].model._meta.db_table)} ({names})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if _on_sqlite():
            places = ",".join(["%s"] * len(fields))
            # The driver's own cursor, or IMPASTO_DEBUG would keep every row for its log.
            rows = zip(*columns, strict=True)
            cursor.cursor.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
        else:
            # Frozen, so that whoever first reads a page need not write it again.
            cursor.copy_expert(f"COPY {table} FROM STDIN (FORMAT csv, FREEZE)", _as_csv(columns))


def _as_csv(columns: Sequence[Column]) -> io.BytesIO:
    """Arrow's, in which a null is bare and every text is quoted, is what PostgreSQL reads."""
    import pyarrow.csv

    arrays = [pyarrow.array(_for_arrow(column)) for column in columns]
    table = pyarrow.table(arrays, names=list(map(str, range(len(arrays)))))
    pyarrow.csv.write_csv(
        table, file := io.BytesIO(), pyarrow.csv.WriteOptions(include_header=False)
    )
    file.seek(0)
    return file


def _for_arrow(column: Column) -> Column:
    first: Any = next((value for value in column if value is not None), "")
    if isinstance(first, int | float | str):
        return column
    as_text = (lambda data: rf"\x{data.hex()}") if isinstance(first, bytes) else str
    return [None if value is None else as_text(value) for value in column]


@contextmanager
def _sqlite_unchecked() -> Iterator[None]:
    """It can be told to leave the foreign keys alone only outside a transaction."""
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA cache_size = -{SQLITE_CACHE_KB}")
    with connection.constraint_checks_disabled():
        yield


def _on_sqlite() -> bool:
    return connection.vendor == "sqlite"
