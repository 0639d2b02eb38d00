"""Backs up one moment of a site, while people go on working."""

import json
import os
import zipfile
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from django.apps.registry import Apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model, QuerySet
from django.utils import timezone
from pydantic_core import to_json

from common.errors import Refusal
from common.progress import PhasedProgress
from common.raw_rows import row_blocks
from common.scratch import scratch_folder
from curation.exports.orders import ARCHIVES, export_job
from datasets.exporters.base import snapshot
from datasets.images.files import original_name
from datasets.storage import store
from impasto import __version__
from impasto.backups import APPS, FILES, FORMAT, MANIFEST, key_mark, rows, rows_name, schema_at
from ml.models import ModelVersion

PASSING = ("jobs.pulse", "curation.signinlink")
# Of the rows. zlib's usual 6 takes three times as long, and the files are most of a backup.
COMPRESSION = 1


def back_up(path: Path, progress: PhasedProgress) -> dict[str, Any]:
    """Returns the manifest. The file appears only once it is whole, readable by its owner alone."""
    if path.exists():
        raise Refusal(f"{path} exists, and was kept. Give the name of a new file.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}. Make it first.")
    migrations = _applied_migrations()
    manifest: dict[str, Any] = {
        "format": FORMAT,
        "version": __version__,
        "made_at": timezone.now().isoformat(timespec="seconds"),
        "key": key_mark(),
        "migrations": migrations,
    }
    owed = _files_owed(schema := schema_at(migrations))
    with scratch_folder(path.parent, ".backing-up-") as scratch:
        (draft := scratch / "draft").touch(mode=0o600)
        with zipfile.ZipFile(
            draft, "w", zipfile.ZIP_DEFLATED, compresslevel=COMPRESSION
        ) as archive:
            manifest["rows"] = _write_rows(archive, schema, progress)
            # After the rows, since a file is always stored before the row that names it.
            written = _write_files(archive, progress)
            manifest |= {"files": len(written), "files_missing": len(owed - written)}
            archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
        with draft.open("rb") as whole:
            os.fsync(whole.fileno())
        draft.rename(path)
    return manifest


def _write_rows(archive: zipfile.ZipFile, schema: Apps, progress: PhasedProgress) -> dict[str, int]:
    models = [
        m for m in schema.get_models(include_auto_created=True) if _is_kept(m._meta.label_lower)
    ]
    counts = {}
    with snapshot():
        for done, model in enumerate(models):
            progress("Tables", done, len(models))
            counts[model._meta.label_lower] = _write_table(archive, model)
    progress("Tables", len(models), len(models))
    return counts


def _write_table(archive: zipfile.ZipFile, model: type[Model]) -> int:
    fields, count = model._meta.concrete_fields, 0
    names = [field.attname for field in fields]
    entry = rows_name(model._meta.label_lower)
    with archive.open(entry, "w", force_zip64=True) as file:
        file.write(to_json(names) + b"\n")
        for batch in row_blocks(_kept_rows(model).values_list(*names)):
            file.write(rows.to_lines(fields, batch))
            count += len(batch)
    return count


def _applied_migrations() -> dict[str, str]:
    """Each app's latest. The database may be older than this version, before an upgrade."""
    applied = sorted(MigrationLoader(connection).applied_migrations)
    if not (latest := {app: name for app, name in applied if app in APPS}):
        raise Refusal("There is no site here yet. Check IMPASTO_HOME and DATABASE_URL.")
    return latest


def _is_kept(label: str) -> bool:
    is_ours = label.partition(".")[0] in APPS and label not in PASSING
    return is_ours or label == "auth.user"


def _files_owed(schema: Apps) -> set[str]:
    """Those that cannot be made again."""
    images, versions, releases = (
        schema.get_model(label)._base_manager
        for label in ("datasets.image", "ml.modelversion", "curation.release")
    )
    trained = versions.exclude(ready_at=None).values_list("key", flat=True)
    return {
        *map(original_name, images.values_list("sha256", flat=True)),
        *(ModelVersion(key=key).weights_name for key in trained),
        *(
            f"{folder}/{n}"
            for folder, files in releases.values_list("folder", "files")
            for n in files
        ),
    }


def _kept_rows(model: type[Model]) -> QuerySet[Any]:
    """Exports last a week and can be made again. Releases are kept."""
    every = model._base_manager.order_by("pk")
    return every.exclude(kind=export_job.name) if model._meta.label_lower == "jobs.job" else every


def _write_files(archive: zipfile.ZipFile, progress: PhasedProgress) -> set[str]:
    names, written = [name for name in store.names() if not name.startswith(ARCHIVES)], set()
    for done, name in enumerate(names, start=1):
        # An upload or a replaced map may go meanwhile.
        with suppress(FileNotFoundError):
            first = next(blocks := store.blocks(name), b"")
            # Not compressed: pictures and weights would not shrink.
            with archive.open(zipfile.ZipInfo(FILES + name), "w", force_zip64=True) as file:
                file.writelines(chain([first], blocks))
            written.add(name)
        progress("Files", done, len(names))
    return written
