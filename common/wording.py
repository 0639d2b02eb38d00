"""Pieces of the sentences that commands and pages say."""


def count_of(count: int, noun: str) -> str:
    """Such as “1 image” and “1,200 images”."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
