"""Brings the database up to date, one process at a time."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core import management
from django.core.management.sql import emit_post_migrate_signal
from django.db import OperationalError, connection
from django.db.migrations.recorder import MigrationRecorder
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
    return not _known_migrations() <= MigrationRecorder(connection).applied_migrations().keys()


def migrate_if_needed() -> None:
    with migration_lock():
        if not connection.introspection.table_names():
            create_tables()
        elif is_behind():
            management.call_command("migrate", verbosity=0)


def create_tables() -> None:
    """In an empty database, straight from the models: the migrations would take seconds."""
    with connection.schema_editor() as editor:
        tables: list[Any] = [*apps.get_models(), MigrationRecorder.Migration]
        for model in tables:
            editor.create_model(model)
        record_every_migration()
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)


def record_every_migration() -> None:
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    recorder.migration_qs.bulk_create(
        recorder.Migration(app=app, name=name) for app, name in sorted(_known_migrations())
    )


def _known_migrations() -> set[tuple[str, str]]:
    """By the names of their files, so that none is imported."""
    return {
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
    }
