"""The device that models run on, and its fastest safe precision."""

import os
import warnings
from functools import cache

import torch

from common.errors import first_line, is_out_of_gpu_memory


@cache
def device() -> torch.device:
    return torch.device("cpu" if gpu_fault() or not torch.cuda.is_available() else "cuda")


@cache
def gpu_fault() -> str:
    """Why this machine's GPU cannot be used. Empty if it can, or if there is none.

    A GPU that is only full raises, so that it is tried again.
    """
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        if not torch.cuda.is_available():
            # Such as that the driver is too old.
            return str(warned[0].message).strip().partition(". ")[0] if warned else ""
        # A build with no kernels for the card still calls it available.
        try:
            _run_kernels()
        except Exception as error:
            if is_out_of_gpu_memory(error):
                raise
            return f"PyTorch {torch.__version__} cannot run on it ({first_line(error)})"
    return ""


def _run_kernels() -> None:
    """One each of torch's own, cuBLAS's and cuDNN's, which drop old cards at different times."""
    ones = torch.ones(1, 1, 8, 8, device="cuda")
    torch.nn.functional.conv2d(ones @ ones, ones).item()


def has_gpu() -> bool:
    return device().type == "cuda"


@cache
def low_precision() -> torch.dtype | None:
    """None on a CPU that would have to emulate it, which is slower than full precision."""
    if has_gpu():
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if is_native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None


def mixed_precision() -> torch.autocast:
    return torch.autocast(device().type, low_precision(), enabled=low_precision() is not None)


def loader_threads() -> int:
    """How many threads prepare data. Without a GPU the cores are better spent on the network."""
    return min(8, os.cpu_count() or 1) if has_gpu() else 1


def describe() -> str:
    threads = torch.get_num_threads()
    cpu = f"CPU, {threads} {'thread' if threads == 1 else 'threads'}"
    name = torch.cuda.get_device_name() if has_gpu() else cpu
    return f"{name}, {str(low_precision() or torch.float32).removeprefix('torch.')}"
