"""Gives back what models hold on the GPU, which the workers and other programs share."""

import gc
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from common.errors import is_out_of_gpu_memory
from ml.training import weights


@contextmanager
def given_back(*, keep_models: bool = False) -> Iterator[None]:
    """With `keep_models`, only after the GPU has run out."""
    try:
        yield
    except Exception as error:
        # Its frames hold the tensors.
        traceback.clear_frames(error.__traceback__)
        keep_models &= not is_out_of_gpu_memory(error)
        raise
    finally:
        if not keep_models:
            give_back()


def give_back() -> None:
    weights.unload_models()
    # Or torch keeps its peak for as long as the process lives.
    if torch := sys.modules.get("torch"):
        gc.collect()
        torch.cuda.empty_cache()
