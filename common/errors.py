import errno
import re

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
OUT_OF_GPU_MEMORY = re.compile(r"CUDA.* out of memory|CU\w+_ALLOC(ATION)?_FAILED")
GPU_IS_FULL = "The GPU is out of memory. Stop what else uses it (see `nvidia-smi`), and try again."


class Refusal(Exception):
    """A user's mistake. The message is one line that names the cause and, if it can, the fix."""


class Outdated(Refusal):
    """What they were going by has changed since they saw it."""


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def is_out_of_disk(error: BaseException) -> bool:
    # The second is how tempfile says so, if there is no room at its first use.
    return (isinstance(error, OSError) and error.errno in NO_ROOM) or (
        isinstance(error, FileNotFoundError) and "No usable temporary" in str(error)
    )


def is_out_of_gpu_memory(error: BaseException) -> bool:
    """By its words: only torch's own allocator has a class for it, and CUDA's libraries do not."""
    return isinstance(error, RuntimeError) and bool(OUT_OF_GPU_MEMORY.search(str(error)))
