"""Restores a backup into an empty site, under the schema that it was made with, and migrates it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.apps.registry import Apps
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, models
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from annotation.ledger import restored
from annotation.ledger.reconciling import reconcile_job
from common.errors import Refusal, first_line
from common.migrating import migration_lock
from common.progress import PhasedProgress
from datasets.importers import zip_files
from datasets.models import Project
from impasto.backups import APPS, FORMAT, MANIFEST, loading, rows, rows_name, schema_at, unpacking
from jobs import sweeping

BYTES_PER_BATCH = 2**17
# What every manifest holds.
MANIFEST_TYPES = {"format": int, "version": str, "made_at": str, "key": str, "files": int}
MANIFEST_TYPES |= {"migrations": dict, "rows": dict}
# What reading rows raises, if they are not as a backup writes them.
BAD_ROWS = (ArithmeticError, LookupError, TypeError, ValidationError, ValueError)


def restore(path: Path, progress: PhasedProgress) -> dict[str, Any]:
    """Returns the manifest. The rows and the files arrive all together or not at all."""
    if not path.is_file():
        raise Refusal(f"There is no file at {path}. Check the path.")
    try:
        with ZipFile(path) as archive, migration_lock():
            manifest = _read_manifest(archive, path.name)
            if (
                Project._meta.db_table in connection.introspection.table_names()
                and Project.objects.exists()
            ):
                raise Refusal(
                    "This site has projects, and they were kept. Restore into a new IMPASTO_HOME "
                    "or an empty database."
                )
            try:
                _fill(archive, manifest, progress)
            finally:
                call_command("migrate", verbosity=0)
    except (*zip_files.DAMAGE, NotImplementedError) as error:
        raise Refusal(f"{path.name} is no backup, or is damaged or cut short ({error}).") from error
    sweeping.requeue_interrupted_jobs()
    return manifest


def _read_manifest(archive: ZipFile, name: str) -> dict[str, Any]:
    if MANIFEST not in archive.namelist():
        raise Refusal(f"{name} is cut short, or is no backup. To import images, use `ingest`.")
    with _blaming(MANIFEST):
        manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
        if "migrations" not in manifest:
            raise Refusal(f"{name} is not from `impasto backup`.")
        known = MigrationLoader(None).graph.nodes
        if manifest["format"] > FORMAT or not dict(manifest["migrations"]).items() <= known.keys():
            raise Refusal(
                f"{name} is from Impasto {manifest['version']}. Upgrade to that or later."
            )
        for key, kind in MANIFEST_TYPES.items():
            if not isinstance(manifest.get(key), kind):
                raise ValueError(f"it lacks {key!r}")
    return manifest


def _fill(archive: ZipFile, manifest: dict[str, Any], progress: PhasedProgress) -> None:
    entries = unpacking.files_in(archive)
    if len(entries) < manifest["files"]:
        raise BadZipFile(f"it has {len(entries):,} of its {manifest['files']:,} files")
    with unpacking.unpacked(archive, entries, partial(progress, "Files")) as keep_files:
        _migrate_to(list(manifest["migrations"].items()))
        schema = schema_at(manifest["migrations"])
        with loading.one_transaction():
            _restore_rows(archive, schema, manifest["rows"], progress)
            # In this transaction, so that no round can pay from the old ledger in between.
            restored.hold_all(schema.get_model("annotation.campaign"))
            jobs = schema.get_model("jobs.job")._base_manager
            jobs.filter(kind=reconcile_job.name, finished_at=None).delete()
            # Last of all, but before the rows that name them are there to be read.
            keep_files()


def _restore_rows(
    archive: ZipFile, schema: Apps, counts: dict[str, int], progress: PhasedProgress
) -> None:
    with _blaming(MANIFEST):
        tables, total, done = list(map(schema.get_model, counts)), sum(counts.values()), 0
    with _blaming("its rows do not fit together"), loading.emptied(tables, progress):
        for model, expected in zip(tables, counts.values(), strict=True):
            found = 0
            with _blaming(name := rows_name(model._meta.label_lower)):
                for count in _insert_batches(archive, name, model):
                    progress("Rows", done + (found := found + count), total)
                if found != expected:
                    raise ValueError(f"it has {found:,} rows, and should have {expected:,}")
            done += found


def _insert_batches(archive: ZipFile, name: str, model: type[models.Model]) -> Iterator[int]:
    """Yields how many rows each had."""
    with archive.open(name) as file:
        by_name = {field.attname: field for field in model._meta.concrete_fields}
        if sorted(names := json.loads(file.readline())) != sorted(by_name):
            raise ValueError("its columns are not those of its version")
        fields = [by_name[name] for name in names]
        while lines := file.read(BYTES_PER_BATCH) + file.readline():
            loading.insert(fields, columns := rows.from_lines(fields, lines))
            yield len(columns[0])


@contextmanager
def _blaming(part: str) -> Iterator[None]:
    try:
        yield
    except (*BAD_ROWS, DataError, IntegrityError) as error:
        raise BadZipFile(f"{part}: {first_line(error)[:300]}") from error


def _migrate_to(targets: list[tuple[str, str]]) -> None:
    """A site that has been started is ahead of an old backup, and is first emptied."""
    executor = MigrationExecutor(connection)
    if any(is_backwards for _, is_backwards in executor.migration_plan(targets)):
        executor.migrate([(app, None) for app in APPS])
    others = [leaf for leaf in executor.loader.graph.leaf_nodes() if leaf[0] not in APPS]
    MigrationExecutor(connection).migrate([*others, *targets])
