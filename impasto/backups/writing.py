"""Backs up one moment of a site, while people go on working."""

import io
import json
import os
import tempfile
import zipfile
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, cast

from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model, QuerySet
from django.utils import timezone
from pydantic_core import to_json

from curation.exporting import ARCHIVES, export_job
from curation.models import SignInLink
from datasets.exporters.base import CHUNK_SIZE, snapshot
from datasets.exporters.destinations import Archive
from datasets.storage import store
from impasto import __version__
from impasto.backups import APPS, FILES, FORMAT, MANIFEST, rows_name
from jobs.errors import Refusal
from jobs.models import Job, Pulse
from jobs.progress import PhasedProgress


def back_up(path: Path, progress: PhasedProgress) -> dict[str, Any]:
    """Returns the manifest. The file appears only once it is whole, readable by its owner alone."""
    if path.exists():
        raise Refusal(f"{path} exists, and was kept. Give the name of a new file.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}. Make it first.")
    with tempfile.TemporaryDirectory(prefix=".backing-up-", dir=path.parent) as scratch:
        (draft := Path(scratch) / "draft").touch(mode=0o600)
        with zipfile.ZipFile(draft, "w") as archive:
            manifest = _write_rows(Archive(archive), progress)
            # After the rows, since a file is always stored before the row that names it.
            manifest["files"] = _write_files(archive, progress)
            archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
        with draft.open("rb") as whole:
            os.fsync(whole.fileno())
        draft.rename(path)
    return manifest


def _write_rows(archive: Archive, progress: PhasedProgress) -> dict[str, Any]:
    ours = chain.from_iterable(apps.get_app_config(app).get_models() for app in APPS)
    models: list[type[Model]] = [
        User,
        *(model for model in ours if model not in (Pulse, SignInLink)),
    ]
    leaves = MigrationLoader(connection).graph.leaf_nodes()
    counts = {}
    with snapshot():
        made_at = timezone.now().isoformat(timespec="seconds")
        for done, model in enumerate(models):
            progress("Tables", done, len(models))
            label, columns = (
                model._meta.label_lower,
                [f.attname for f in model._meta.concrete_fields],
            )
            counts[label] = 0
            with (
                archive.open(rows_name(label)) as file,
                io.BufferedWriter(cast(Any, file)) as lines,
            ):
                lines.write(to_json(columns) + b"\n")
                for row in _kept_rows(model).values_list(*columns).iterator(CHUNK_SIZE):
                    lines.write(to_json(row) + b"\n")
                    counts[label] += 1
    progress("Tables", len(models), len(models))
    return {
        "format": FORMAT,
        "version": __version__,
        "made_at": made_at,
        "migrations": {app: name for app, name in leaves if app in APPS},
        "rows": counts,
    }


def _kept_rows(model: type[Model]) -> QuerySet[Any]:
    """Exports last a week and can be made again. Releases are kept."""
    rows = model._base_manager.order_by("pk")
    return rows.exclude(kind=export_job.name) if model is Job else rows


def _write_files(archive: zipfile.ZipFile, progress: PhasedProgress) -> int:
    names, count = [name for name in store.names() if not name.startswith(ARCHIVES)], 0
    for done, name in enumerate(names, start=1):
        # An upload or a replaced map may go meanwhile.
        with suppress(FileNotFoundError):
            first = next(blocks := store.blocks(name), b"")
            with archive.open(FILES + name, "w", force_zip64=True) as file:
                file.writelines(chain([first], blocks))
            count += 1
        progress("Files", done, len(names))
    return count
