"""A search by someone on the site, within bounds that keep the site quick for everyone else."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db.models import QuerySet

from common import model_service
from common.rates import Allowance
from curation.common.access import Access
from curation.filters.queries import Query
from curation.search import ranking
from datasets.models import Project, Region
from datasets.search.ranks import Place
from datasets.subsets import Sight, Subset
from ml.inference.queries import ByTheService

STRANGERS_SEARCHES_PER_MINUTE = 30
# In each web process. A search can take a second of both cores, and then hold a call to the model.
_searches, _strangers_searches = threading.BoundedSemaphore(2), threading.BoundedSemaphore(1)
MEMBERS_WAIT_SECONDS, STRANGERS_WAIT_SECONDS = 5.0, 0.5


def search(
    project: Project,
    rows: QuerySet[Any],
    query: Query,
    *,
    access: Access,
    sight: Sight,
    address: str,
    count: int,
    after: Place | None = None,
) -> ranking.Ranking:
    """Raises model_service.Unavailable, which is Busy for whoever has asked too often."""
    visible = Subset.whole(project, sight=sight)
    if access.can_curate:
        visible = Subset(project, project.images.all(), Region.objects.filter(project=project))
    with _turn(access, address):
        embedder = ByTheService()
        return ranking.rank(
            rows, query, visible=visible, embedder=embedder, count=count, after=after
        )


@contextmanager
def _turn(access: Access, address: str) -> Iterator[None]:
    gates, seconds = [_searches], MEMBERS_WAIT_SECONDS
    if not access.is_member:
        allowance = Allowance(STRANGERS_SEARCHES_PER_MINUTE, "searches", address)
        if allowance.is_spent:
            raise model_service.Busy(
                "There have been many searches from your address. Wait a minute."
            )
        allowance.spend()
        gates, seconds = [_strangers_searches, _searches], STRANGERS_WAIT_SECONDS
    with ExitStack() as held:
        for gate in gates:
            if not gate.acquire(timeout=seconds):
                raise model_service.Busy("Many people are searching. Try again in a moment.")
            held.callback(gate.release)
        yield
