"""What every source of context offers, and what all need in order to load and to cache."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

from ml.vision.base import Picture, loading_weights
from ml.vision.nets.transformers_weights import how_to_mend, names_a_folder, read_pretrained
from ml.vision.nets.whole_files import written_whole


class Provider(Protocol):
    """A frozen model of whole pictures. Its weights are read only when it is first asked."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def version(self) -> str:
        """A name for a folder, which changes whenever the answers might."""

    def log_probabilities(self, picture: Picture) -> NDArray[np.float32]:
        """Names x rows x columns, over the whole picture: a single cell if it has no map."""


def version_of(name_or_folder: str, *recipe: object) -> str:
    """From the model's files, and whatever else shapes the answers."""
    if names_a_folder(name_or_folder):
        files = sorted(filter(Path.is_file, Path(name_or_folder).expanduser().iterdir()))
        revision = repr([(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files])
    else:
        # The hub's cache keeps each commit in a folder of that name.
        config = read_pretrained(hf_hub_download, name_or_folder, filename="config.json")
        revision = Path(str(config)).parent.name
    digest = hashlib.sha256(repr((revision, recipe)).encode()).hexdigest()
    return f"{Path(name_or_folder).name}-{digest[:16]}"


def remembered(file: Path, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """The array in the file. Any number of processes may race to put it there."""
    try:
        return np.asarray(np.load(file))
    # A power cut can leave a file empty or short.
    except (FileNotFoundError, EOFError, ValueError):
        values = compute()
    file.parent.mkdir(parents=True, exist_ok=True)
    with written_whole(file) as stream:
        np.save(stream, values)
    return values


def loading(name_or_folder: str) -> AbstractContextManager[None]:
    fix = how_to_mend(name_or_folder, "config.json, preprocessor_config.json and the weights")
    return loading_weights(
        f"Could not load the context model {name_or_folder!r}, which must be SigLIP, an image "
        f"classifier or a semantic-segmentation model: {fix}."
    )
