"""Loading through transformers: from disk where the files are there, from the hub otherwise."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
from huggingface_hub import hf_hub_download
from transformers.utils import logging as transformers_logging

from ml.vision.nets import hardware

Loaded = TypeVar("Loaded")

# While it loads, transformers changes the default precision of the whole process.
_loading = threading.Lock()


def read_pretrained(read: Callable[..., Loaded], name_or_folder: str, **options: Any) -> Loaded:
    """Calls a `from_pretrained`, quietly. Whatever that raises is left to the caller."""
    folder = Path(name_or_folder).expanduser()
    source = str(folder) if folder.is_dir() else name_or_folder
    with _loading, _quiet_transformers():
        try:
            # Asking the hub first would stall every start on a machine with no network.
            return read(source, local_files_only=True, **options)
        # A tokenizer whose files are not in the cache raises the second.
        except (OSError, ValueError):
            return read(source, local_files_only=False, **options)


def read_model(model_class: Any, name_or_folder: str, dtype: torch.dtype = torch.float32) -> Any:
    """On the device. Raises ValueError, among others, if the checkpoint is of another model."""
    # Or transformers may swap layers for code that it downloads for the GPU.
    options = {"dtype": dtype, "output_loading_info": True, "use_kernels": False}
    model, report = read_pretrained(model_class.from_pretrained, name_or_folder, **options)
    # transformers fills what a checkpoint lacks with random numbers, and only warns.
    if report["missing_keys"]:
        raise ValueError(f"{name_or_folder} lacks {len(report['missing_keys'])} tensors")
    return model.to(hardware.device())


def version_of(name_or_folder: str, *recipe: object) -> str:
    """A name for a cache, from the model's files and whatever else shapes its answers."""
    if names_a_folder(name_or_folder):
        files = sorted(filter(Path.is_file, Path(name_or_folder).expanduser().iterdir()))
        revision = repr([(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files])
    else:
        # The hub's cache keeps each commit in a folder of that name.
        config = read_pretrained(hf_hub_download, name_or_folder, filename="config.json")
        revision = Path(str(config)).parent.name
    digest = hashlib.sha256(repr((revision, recipe)).encode()).hexdigest()
    return f"{Path(name_or_folder).name}-{digest[:16]}"


def names_a_folder(name_or_folder: str) -> bool:
    folder = Path(name_or_folder).expanduser()
    return folder.is_dir() or folder.is_absolute()


def how_to_mend(name_or_folder: str, files: str) -> str:
    if names_a_folder(name_or_folder):
        return f"give a folder that holds {files}"
    return "check the name and the connection to huggingface.co, or give a local folder"


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Hides progress bars, and warnings about the parts of a checkpoint that are not needed."""
    verbosity = transformers_logging.get_verbosity()
    had_progress_bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        if had_progress_bars:
            transformers_logging.enable_progress_bar()
