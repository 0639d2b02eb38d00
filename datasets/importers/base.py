"""What every importer offers: named files that can be opened one at a time."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Protocol

SYSTEM_NAMES = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}


@dataclass(frozen=True)
class SourceFile:
    name: str
    open: Callable[[], AbstractContextManager[Path]]
    # Changes whenever the content may have; empty if the source cannot tell.
    stamp: str = ""


class Importer(Protocol):
    def files(self) -> list[SourceFile]:
        """Every file but system clutter, in order of name. Names are relative and use "/"."""


def is_clutter(name: str) -> bool:
    return any(
        part.startswith((".", "~$")) or part.lower() in SYSTEM_NAMES
        for part in PurePosixPath(name).parts
    )


@dataclass
class ImportReport:
    added: int = 0
    unchanged: int = 0
    described: int = 0
    regions_added: int = 0
    refused: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def refuse(self, name: str, reason: str) -> None:
        self.refused.append({"name": name, "reason": reason})

    def note(self, what: str, names: list[str]) -> None:
        if names:
            more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
            self.notes.append(f"{what}: {', '.join(names[:10])}{more}")
