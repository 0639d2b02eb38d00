"""Brings the database up to date, one process at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core import management
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from common.errors import Refusal, first_line

# Any number that nothing else in the database locks.
ADVISORY_LOCK = 0x1A9A570


@contextmanager
def migration_lock() -> Iterator[None]:
    """On PostgreSQL it holds across machines."""
    try:
        with FileLock(settings.IMPASTO_HOME / "migrate.lock"):
            connection.ensure_connection()
    except OperationalError as error:
        raise Refusal(
            f"Cannot open the database ({first_line(error)}). Check DATABASE_URL."
        ) from error
    if connection.vendor == "sqlite":
        with FileLock(settings.IMPASTO_HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])


def is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate_if_needed() -> None:
    with migration_lock():
        if is_behind():
            management.call_command("migrate", verbosity=0)
