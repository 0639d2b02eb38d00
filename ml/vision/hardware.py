"""The device that models run on, and its fastest safe precision."""

import os
from functools import cache

import torch


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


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
