"""What every source of context offers, and what all need in order to load and to cache."""

import hashlib
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

from common.errors import is_out_of_gpu_memory
from ml.vision.base import Picture, WeightsUnavailable
from ml.vision.nets.transformers_weights import names_a_folder, read_pretrained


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
    unfinished = file.with_suffix(f".{uuid.uuid4().hex}.part")
    with unfinished.open("wb") as stream:
        np.save(stream, values)
    unfinished.replace(file)
    return values


@contextmanager
def loading(name_or_folder: str) -> Iterator[None]:
    """Turns any failure but a full GPU into WeightsUnavailable."""
    try:
        yield
    # The hub client, its HTTP library and safetensors share no narrower base class.
    except Exception as error:
        if is_out_of_gpu_memory(error):
            raise
        if names_a_folder(name_or_folder):
            fix = "give a folder that holds config.json, preprocessor_config.json and the weights"
        else:
            fix = "check the name and the connection to huggingface.co, or give a local folder"
        raise WeightsUnavailable(
            f"Could not load the context model {name_or_folder!r}, which must be SigLIP, an image "
            f"classifier or a semantic-segmentation model: {fix}."
        ) from error
