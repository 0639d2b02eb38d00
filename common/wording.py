"""Pieces of the sentences that commands and pages say."""

from collections.abc import Sequence


def count_of(count: int, noun: str) -> str:
    """Such as “1 image” and “1,200 images”."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], most: int, *, total: int = 0, separator: str = ", ") -> str:
    """Such as “a, b and 3 more”. Give the `total` if these are only the first."""
    rest = (total or len(names)) - most
    more = f"{separator.strip(', ')} and {rest:,} more" if rest > 0 else ""
    return separator.join(names[:most]) + more
