"""The best of what a selection holds, without reading all of a large selection."""

from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from datasets.search.matrices import Floats

# So many of the best are tried for each that is wanted, before the whole selection is read.
_TRIED_FOR_EACH = 8
_MOST_TRIED = 5000


class Place(NamedTuple):
    """In a ranking. Of equal scores, the lower id comes first."""

    score: float
    pk: int


def best_rows(
    ids: NDArray[np.int64],
    scores: Floats,
    selection: QuerySet[Any],
    count: int,
    after: Place | None = None,
) -> NDArray[np.intp]:
    """Positions in `ids`, best first. What has been moved since it was embedded is left out."""
    rows = np.arange(len(ids))
    if after:
        bound = np.float32(after.score)
        rows = rows[(scores < bound) | ((scores == bound) & (ids > after.pk))]
    current = selection.filter(search_owed=False).order_by().values_list("id", flat=True)
    if 0 < (tried := count * _TRIED_FOR_EACH) < min(len(rows), _MOST_TRIED):
        leaders = rows[scores[rows] > np.partition(scores[rows], -tried)[-tried]]
        found = _among(leaders, ids, current.filter(pk__in=ids[leaders].tolist()))
        rows = found if len(found) >= count else _among(rows, ids, current)
    else:
        rows = _among(rows, ids, current)
    return rows[np.lexsort((ids[rows], -scores[rows]))[:count]]


def _among(
    rows: NDArray[np.intp], ids: NDArray[np.int64], wanted: QuerySet[Any, int]
) -> NDArray[np.intp]:
    return rows[np.isin(ids[rows], np.fromiter(wanted.all(), np.int64))]
