"""Tells SQLite's planner what the tables of a large site look like.

With no statistics it takes every index for a narrow one, and reads a whole project to find one
image's rows. ANALYZE would hold the write lock for seconds, and change plans as a study grows.
These figures are fixed, so tests meet the plans that users do.
SQLite's manual calls it “manual control of query plans using sqlite_stat tables”.
"""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import connection, models, transaction

PROJECTS = 10
# In one project of the paper's size.
ROWS = {
    "answer": 2_000_000,
    "question": 700_000,
    **dict.fromkeys(("region", "outline", "presence", "regionvector", "drawnbox"), 300_000),
    **dict.fromkeys(("page", "change", "payment", "task"), 50_000),
    **dict.fromkeys(("image", "imagevector", "standing"), 20_000),
    "worker": 4000,
    "finelabel": 50,
    "material": 15,
    **dict.fromkeys(("campaign", "import", "maker", "modelversion", "savedsubset"), 3),
    "project": 1,
}
OTHER_ROWS = 1000
# The share of its table that an index with a condition holds.
PARTIAL_SHARE = 0.02
FEW_VALUED = {"stage", "state", "kind", "model"}


def describe_tables(**signal: Any) -> None:
    """After every migration, since an index that is made again loses its figures."""
    if connection.vendor != "sqlite":
        return
    with transaction.atomic(), connection.cursor() as cursor:
        # It makes the table, and later has this connection read it.
        cursor.execute("ANALYZE sqlite_schema")
        cursor.execute("DELETE FROM sqlite_stat1")
        for model in apps.get_models(include_auto_created=True):
            figures = list(_figures_of(model, cursor))
            cursor.executemany("INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", figures)
        cursor.execute("ANALYZE sqlite_schema")


def _figures_of(model: type[models.Model], cursor: Any) -> Iterator[tuple[str, str | None, str]]:
    """For each index: its rows, then how many share each ever longer prefix of its columns."""
    table, rows = model._meta.db_table, _rows_of(model)
    fields = {field.column: field for field in model._meta.concrete_fields}
    yield table, None, str(rows)
    cursor.execute('SELECT name, "unique", partial FROM pragma_index_list(%s)', [table])
    for index, is_unique, is_partial in cursor.fetchall():
        counts = [rows * (PARTIAL_SHARE if is_partial else 1)]
        cursor.execute("SELECT name FROM pragma_index_info(%s) ORDER BY seqno", [index])
        for (column,) in cursor.fetchall():
            counts.append(counts[-1] / _values_of(fields.get(column), rows))
        counts[-1] = 1 if is_unique else counts[-1]
        yield table, index, " ".join(str(max(1, round(count))) for count in counts)


def _rows_of(model: Any) -> int:
    return PROJECTS * ROWS.get(model._meta.model_name, OTHER_ROWS)


def _values_of(field: Any, rows: int) -> int:
    """How many different ones it has."""
    if field is None:
        return rows
    if field.attname == "project_id":
        return PROJECTS
    if field.is_relation:
        return _rows_of(field.related_model)
    return 3 if field.name in FEW_VALUED else rows
