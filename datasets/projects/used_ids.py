"""Keeps the ids of removed rows from being given again: open pages and releases still hold them.

A database never goes back by itself, but restoring a backup or rebuilding a table on SQLite
starts again from the highest id that is left. Both end with a migration.
"""

from typing import Any

from django.db import connection
from django.db.models import Max, Model

from datasets.models.removals import LastId


def note_last_ids(*models: type[Model]) -> None:
    """Call it before rows are removed."""
    for model in models:
        last = model._base_manager.aggregate(last=Max("pk", default=0))["last"]
        noted, _ = LastId.objects.get_or_create(table=model._meta.db_table, defaults={"value": 0})
        LastId.objects.filter(pk=noted.pk, value__lt=last).update(value=last)


def skip_used_ids(**signal: Any) -> None:
    if LastId._meta.db_table not in connection.introspection.table_names():
        return
    with connection.cursor() as cursor:
        for table, last in LastId.objects.values_list("table", "value"):
            for statement in STATEMENTS[connection.vendor]:
                cursor.execute(statement, {"table": table, "last": last})


STATEMENTS = {
    "sqlite": [
        "DELETE FROM sqlite_sequence WHERE name = %(table)s AND seq < %(last)s",
        "INSERT INTO sqlite_sequence SELECT %(table)s, %(last)s "
        "WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = %(table)s)",
    ],
    "postgresql": [
        "SELECT setval(name, %(last)s) FROM pg_get_serial_sequence(%(table)s, 'id') AS name "
        "WHERE coalesce(pg_sequence_last_value(name::regclass), 0) < %(last)s"
    ],
}
