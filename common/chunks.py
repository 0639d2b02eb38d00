from collections.abc import Iterable, Iterator

IDS_PER_QUERY = 2000


def in_chunks(ids: Iterable[int]) -> Iterator[list[int]]:
    """Each once and ascending, as many at a time as suit one query."""
    ascending = sorted(set(map(int, ids)))
    for start in range(0, len(ascending), IDS_PER_QUERY):
        yield ascending[start : start + IDS_PER_QUERY]
