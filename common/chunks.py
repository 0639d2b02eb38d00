from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

IDS_PER_QUERY = 2000

Item = TypeVar("Item")


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def in_chunks(ids: Iterable[int]) -> Iterator[list[int]]:
    """Each once and ascending, as many at a time as suit one query."""
    return chunks(sorted(set(map(int, ids))), IDS_PER_QUERY)
