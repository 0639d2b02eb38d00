"""A folder that a project's exports share. Nothing else in it is ever replaced or removed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import chain
from pathlib import Path

from pydantic import BaseModel, ValidationError

from common.errors import Refusal
from common.scratch import scratch_folder
from datasets.exporters.destinations import Folder
from datasets.models import Project

LEDGER = ".impasto-files.json"


class Ledger(BaseModel):
    """The files that exports have written into a folder."""

    owner: str
    # Tells the owner from another project of its name, in this home or another.
    owner_created_at: datetime | None = None
    # By layout.
    files: dict[str, list[str]]

    @property
    def names(self) -> set[str]:
        return set(chain(*self.files.values()))


@contextmanager
def staged_folder(target: Path, *, project: Project, layout: str) -> Iterator[Folder]:
    """Files reach `target` only once all are written. The last export of this `layout` goes."""
    if target.exists() and not target.is_dir():
        raise Refusal(f"{target} is a file. Give --out a folder.")
    _own_ledger(target, project)
    target.mkdir(parents=True, exist_ok=True)
    with scratch_folder(target, ".exporting-") as staging:
        yield Folder(staging)
        # Read again: another project's export may have finished meanwhile.
        _move_into_place(staging, target, _own_ledger(target, project), layout)


def _own_ledger(target: Path, project: Project) -> Ledger:
    """Refuses a folder that holds another project's files."""
    own = Ledger(owner=project.slug, owner_created_at=project.created_at, files={})
    if not (path := target / LEDGER).exists():
        return own
    try:
        found = Ledger.model_validate_json(path.read_bytes())
    except ValidationError:
        raise Refusal(f"{path} is damaged. Choose another folder.") from None
    if found.owner_created_at:
        is_own = found.owner_created_at == project.created_at
    else:
        is_own = (
            found.owner == project.slug and path.stat().st_mtime >= project.created_at.timestamp()
        )
    if is_own:
        own.files = found.files
    elif any((target / name).exists() for name in found.names):
        raise Refusal(
            f"{target} holds files from another project, “{found.owner}”. "
            "Choose another folder, or empty this one."
        )
    return own


def _move_into_place(staging: Path, target: Path, ledger: Ledger, layout: str) -> None:
    earlier, names = ledger.names, _files_in(staging)
    # A folder that is not there yet has nothing in the way, and moves in one step.
    whole = {path.name for path in staging.iterdir() if not os.path.lexists(target / path.name)}
    others = {name for name in names if name.partition("/")[0] not in whole}
    for name in sorted(others - earlier):
        if (target / name).exists():
            raise Refusal(
                f"{target / name} is not from an export, so it was kept. Choose another folder."
            )

    ledger.files[layout] = sorted(names)
    # Only those found in the folder: the ledger is not trusted to name paths.
    outdated = earlier - ledger.names
    for name in outdated and outdated & _files_in(target):
        _remove(target, name)
    (staging / LEDGER).write_text(ledger.model_dump_json(), "utf-8")
    # The ledger first, so that what a killed export has moved is known for its own.
    for name in (LEDGER, *whole, *others):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(target / name)


def _files_in(folder: Path) -> set[str]:
    start = len(f"{folder}/")
    return {f"{parent}/{name}"[start:] for parent, _, names in os.walk(folder) for name in names}


def _remove(target: Path, name: str) -> None:
    """With the folders that it leaves empty, which a reader of crops would take for classes."""
    (target / name).unlink()
    for folder in Path(name).parents[:-1]:
        if any((target / folder).iterdir()):
            return
        (target / folder).rmdir()
