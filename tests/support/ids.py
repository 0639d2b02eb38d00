import zlib
from functools import cache

from django.apps import apps
from django.db import connection
from django.db.models import AutoField

# These have rows before any test begins.
FILLED = {"django_content_type", "auth_permission"}

STATEMENTS = {
    "sqlite": [
        "DELETE FROM sqlite_sequence WHERE name IN (SELECT column1 FROM (VALUES {rows}))",
        "INSERT INTO sqlite_sequence VALUES {rows}",
    ],
    "postgresql": [
        "SELECT setval(pg_get_serial_sequence(column1, 'id'), column2) FROM (VALUES {rows}) AS it"
    ],
}


def start_afresh():
    """Each table from a number of its own, so that no id passes for another table's."""
    with connection.cursor() as cursor:
        for statement in STATEMENTS[connection.vendor]:
            cursor.execute(statement.format(rows=_last_ids()))


@cache
def _last_ids():
    tables = {it._meta.db_table for it in apps.get_models() if isinstance(it._meta.pk, AutoField)}
    return ", ".join(f"('{it}', {zlib.crc32(it.encode()) % 9000})" for it in tables - FILLED)
