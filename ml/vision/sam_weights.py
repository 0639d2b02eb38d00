"""Loading of SAM 2 weights: from disk where they are there, from the hub otherwise."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import torch
from transformers import Sam2Model
from transformers.utils import logging as transformers_logging

from ml.vision.outlining import WeightsUnavailable


def load_sam(name_or_folder: str) -> Sam2Model:
    """The model, on the GPU if there is one. Raises WeightsUnavailable."""
    folder = Path(name_or_folder).expanduser()
    source = str(folder) if folder.is_dir() else name_or_folder
    try:
        with _quiet_transformers():
            try:
                # Asking the hub first would stall every start on a machine with no network.
                model = _read(source, local_files_only=True)
            except OSError:
                model = _read(source, local_files_only=False)
    # The hub client, its HTTP library and safetensors share no narrower base class.
    except Exception as error:
        if folder.is_dir() or folder.is_absolute():
            problem = "give a folder that holds a SAM 2 config.json and model.safetensors"
        else:
            problem = "check the name and the connection to huggingface.co, or give a local folder"
        raise WeightsUnavailable(
            f"Could not load the SAM 2 weights {name_or_folder!r}: {problem}, "
            "or use the grabcut method, which needs no weights."
        ) from error
    torch.nn.Module.to(model, "cuda" if torch.cuda.is_available() else "cpu")
    return model


def _read(source: str, *, local_files_only: bool) -> Sam2Model:
    loaded = Sam2Model.from_pretrained(
        source, local_files_only=local_files_only, dtype=torch.float32, output_loading_info=True
    )
    model, report = cast(tuple[Sam2Model, dict[str, set[str]]], loaded)
    # transformers fills what a checkpoint lacks with random numbers, and only warns.
    if report["missing_keys"]:
        raise ValueError(f"{source} lacks {len(report['missing_keys'])} of SAM 2's tensors")
    return model


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Hides progress bars, and the warning that the checkpoint also holds a video model."""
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
