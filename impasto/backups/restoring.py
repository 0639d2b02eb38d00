"""Restores a backup into an empty site, under the schema that it was made with, and migrates it."""

import json
import shutil
import tempfile
import zipfile
from base64 import urlsafe_b64decode
from itertools import islice
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from pydantic_core import from_json

from annotation.ledger import restored
from annotation.ledger.reconciling import reconcile_job
from common.errors import Refusal
from common.migrating import migration_lock
from common.progress import PhasedProgress
from datasets.importers import zip_files
from datasets.models import Project
from impasto.backups import APPS, FILES, FORMAT, MANIFEST, rows_name, schema_at
from jobs import sweeping

ROWS_PER_BATCH = 2000


def restore(path: Path, progress: PhasedProgress) -> dict[str, Any]:
    """Returns the manifest. The rows arrive all together or not at all."""
    if not path.is_file():
        raise Refusal(f"There is no file at {path}. Check the path.")
    try:
        with zipfile.ZipFile(path) as archive, migration_lock():
            manifest = _read_manifest(archive, path.name)
            if (
                Project._meta.db_table in connection.introspection.table_names()
                and Project.objects.exists()
            ):
                raise Refusal(
                    "This site has projects, and they were kept. Restore into a new IMPASTO_HOME "
                    "or an empty database."
                )
            _restore_files(archive, progress)
            try:
                _restore_rows(archive, manifest, progress)
            finally:
                call_command("migrate", verbosity=0)
    except zip_files.DAMAGE as error:
        raise Refusal(f"{path.name} is no backup, or is damaged or cut short ({error}).") from error
    sweeping.requeue_interrupted_jobs()
    return manifest


def _read_manifest(archive: zipfile.ZipFile, name: str) -> dict[str, Any]:
    if MANIFEST not in archive.namelist():
        raise Refusal(f"{name} is cut short, or is no backup. To import images, use `ingest`.")
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    if "migrations" not in manifest:
        raise Refusal(f"{name} is not from `impasto backup`.")
    known = MigrationExecutor(connection).loader.graph.nodes
    if manifest["format"] > FORMAT or not manifest["migrations"].items() <= known.keys():
        raise Refusal(f"{name} is from Impasto {manifest['version']}. Upgrade to that or later.")
    return manifest


def _restore_files(archive: zipfile.ZipFile, progress: PhasedProgress) -> None:
    entries = [e for e in archive.infolist() if e.filename.startswith(FILES) and not e.is_dir()]
    for done, entry in enumerate(entries, start=1):
        if {"..", ""} & set(entry.filename.split("/")):
            raise Refusal(f"The backup names a file outside its folder: {entry.filename[:100]}")
        # The copy has no name, so a kill leaves nothing of it.
        with archive.open(entry) as source, tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(source, copy)
            default_storage.save(entry.filename.removeprefix(FILES), File(copy))
        progress("Files", done, len(entries))


def _restore_rows(
    archive: zipfile.ZipFile, manifest: dict[str, Any], progress: PhasedProgress
) -> None:
    _migrate_to(list(manifest["migrations"].items()))
    schema = schema_at(manifest["migrations"])
    tables = [schema.get_model(label) for label in manifest["rows"]]
    total, done = sum(manifest["rows"].values()), 0
    with transaction.atomic(), connection.cursor() as cursor:
        # A site with no project may still have its operator, and their sign-in links.
        names = [model._meta.db_table for model in tables]
        for statement in connection.ops.sql_flush(
            no_style(), [*names, "django_session"], allow_cascade=True
        ):
            cursor.execute(statement)
        for model in tables:
            with archive.open(rows_name(model._meta.label_lower)) as lines:
                fields = [
                    _as_stored(model._meta.get_field(name)) for name in from_json(next(lines))
                ]
                while batch := list(islice(lines, ROWS_PER_BATCH)):
                    model._base_manager.bulk_create(
                        model(**_values(fields, line)) for line in batch
                    )
                    progress("Rows", done := done + len(batch), total)
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
        # In this transaction, so that no round can pay from the old ledger in between.
        restored.hold_all(schema.get_model("annotation.campaign"))
        jobs = schema.get_model("jobs.job")._base_manager
        jobs.filter(kind=reconcile_job.name, finished_at=None).delete()


def _migrate_to(targets: list[tuple[str, str]]) -> None:
    """A site that has been started is ahead of an old backup, and is first emptied."""
    executor = MigrationExecutor(connection)
    if any(is_backwards for _, is_backwards in executor.migration_plan(targets)):
        executor.migrate([(app, None) for app in APPS])
    others = [leaf for leaf in executor.loader.graph.leaf_nodes() if leaf[0] not in APPS]
    MigrationExecutor(connection).migrate([*others, *targets])


def _as_stored(field: Any) -> Any:
    """These models are copies, so this changes nothing else."""
    if isinstance(field, models.DateField):
        field.auto_now = field.auto_now_add = False
    if isinstance(field, models.BinaryField):
        # Django reads the other alphabet of base 64, and would drop what it does not know.
        field.to_python = urlsafe_b64decode  # type: ignore[method-assign, assignment]
    return field


def _values(fields: list[Any], line: bytes) -> dict[str, Any]:
    """JSON holds times, decimals and UUIDs as text, which each field knows how to read."""
    return {
        field.attname: field.to_python(value) if isinstance(value, str) else value
        for field, value in zip(fields, from_json(line), strict=True)
    }
