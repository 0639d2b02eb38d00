"""Real pictures for a made-up project. Import this only after `homes.start_django`."""

import tempfile
from itertools import cycle
from pathlib import Path

import pyvips
from django.core.files.storage import default_storage

from benchmarks.projects import SIZE_WH
from datasets.images import files
from datasets.models import Project

DIFFERENT_PICTURES = 24


def lend_pictures(project: Project, folder: Path) -> None:
    """Its images' files become links to those of a few of the folder's, cut to the same size."""
    lenders = [_stored(picture) for picture in sorted(folder.rglob("*.jpg"))[:DIFFERENT_PICTURES]]
    borrowers = project.images.values_list("sha256", flat=True)
    for borrower, lender in zip(borrowers.iterator(), cycle(lenders)):
        for link, target in zip(_places(borrower), _places(lender), strict=True):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(Path("..", target.parent.name, target.name))


def _stored(picture: Path) -> str:
    with tempfile.NamedTemporaryFile(suffix=".jpg") as cut:
        width, height = SIZE_WH
        pyvips.Image.thumbnail(str(picture), width, height=height, crop="centre").jpegsave(
            cut.name, Q=88
        )
        sha256 = files.file_sha256(Path(cut.name))
        files.store_image(Path(cut.name), sha256)
    return sha256


def _places(sha256: str) -> list[Path]:
    names = files.original_name(sha256), files.derivative_name(sha256, "")
    return [Path(default_storage.path(name)) for name in names]
