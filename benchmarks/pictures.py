"""Real pictures for a made-up project. It calls only what every release has, for `versions`."""

import tempfile
from importlib import import_module
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from typing import Any

import pyvips
from django.core.files.storage import default_storage

DIFFERENT_PICTURES = 24


def lend_pictures(project: Any, folder: Path) -> None:
    """Its images' files become links to those of a few of the folder's, cut to the same size."""
    files = import_module(
        "datasets.files" if find_spec("datasets.files") else "datasets.images.files"
    )

    def places(sha256: str) -> list[Path]:
        names = files.original_name(sha256), files.derivative_name(sha256, "")
        return [Path(default_storage.path(name)) for name in names]

    lenders, (width, height) = [], project.images.values_list("width", "height")[0]
    for picture in sorted(folder.rglob("*.jpg"))[:DIFFERENT_PICTURES]:
        with tempfile.NamedTemporaryFile(suffix=".jpg") as cut:
            fitted = pyvips.Image.thumbnail(str(picture), width, height=height, crop="centre")
            fitted.jpegsave(cut.name, Q=88)
            lenders.append(files.file_sha256(Path(cut.name)))
            files.store_image(Path(cut.name), lenders[-1])
    borrowers = project.images.values_list("sha256", flat=True)
    for borrower, lender in zip(borrowers.iterator(), cycle(lenders)):
        for link, target in zip(places(borrower), places(lender), strict=True):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(Path("..", target.parent.name, target.name))
