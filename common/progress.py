from collections.abc import Callable

# Called with (done, total). It may raise to stop the work, so call it between transactions.
Progress = Callable[[int, int], None]
# The same for work in several phases, with the phase first.
PhasedProgress = Callable[[str, int, int], None]


def no_progress(done: int, total: int) -> None:
    """For callers that have nobody to tell."""
