from typing import NamedTuple


class Timing(NamedTuple):
    name: str
    # In seconds: with nothing remembered, and then at once again.
    cold: float
    warm: float | None
    megabytes: float
    # A refusal tells nothing of what the work would take.
    was_done: bool = True
