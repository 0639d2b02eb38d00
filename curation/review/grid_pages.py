"""One screenful of a grid, in the database's order or in a ranking's."""

import re
from typing import Any, NamedTuple

from django.db.models import QuerySet

from curation.common.guards import ProjectRequest
from curation.common.remembering import shortlisted
from curation.filters.explorer import Filters
from curation.filters.grid import agreement, in_order
from curation.filters.queries import Query
from curation.filters.selecting import mentioning
from curation.search import ranking
from curation.search.results import Search, search_for_page
from datasets.models import Project, Region
from datasets.search.ranks import Place

TILES_AT_A_TIME = 60
MISTAKES = "likely_mistakes"
CURSOR = re.compile(r"(-?[0-9]+\.?[0-9]*(?:e[-+][0-9]+)?)_([0-9]{1,18})(_ranked)?")


class Screenful(NamedTuple):
    rows: list[Any]
    # The cursor of the next, if there is one.
    after: str
    search: Search | None


def screenful(
    request: ProjectRequest,
    project: Project,
    rows: QuerySet[Any],
    query: Query,
    order: str,
    kept: Filters,
) -> Screenful:
    """A query, if there is one, takes the place of the order."""
    cursor = CURSOR.fullmatch(request.GET.get("after", ""))
    after, count = Place(float(cursor[1]), int(cursor[2])) if cursor else None, TILES_AT_A_TIME + 1
    search = None
    # A grid goes on in the order in which it began.
    can_rank = not cursor or cursor[3]
    if query and can_rank:
        search = search_for_page(request, project, rows, query, kept, count=count, after=after)
    elif order == MISTAKES and can_rank:
        search = Search(
            project, query, kept, ranking.likely_mistakes(project, rows, count=count, after=after)
        )
    if search and search.trouble and cursor:
        return Screenful([], cursor[0], search)
    suffix = ""
    if search and not search.trouble:
        suffix, places = "_ranked", [hit.place for hit in search.ranking.hits]
    elif (rows := mentioning(rows, query.words)).model is Region:
        places = _places(project, rows, "newest" if query or order == MISTAKES else order, after)
    else:
        later = rows.filter(pk__gt=after.pk if after else 0).order_by("id")
        places = [Place(0, pk) for pk in later.values_list("id", flat=True)[:count]]
    shown = rows.model.objects.all()
    shown = shown.annotate(agreement=agreement()) if rows.model is Region else shown
    found = shown.in_bulk([place.pk for place in places])
    keyed = [(found[place.pk], place) for place in places if place.pk in found]
    following = "{!r}_{}{}".format(*keyed[-2][1], suffix) if len(keyed) == count else ""
    return Screenful([row for row, _ in keyed[:TILES_AT_A_TIME]], following, search)


def _places(
    project: Project, regions: QuerySet[Region], order: str, after: Place | None
) -> list[Place]:
    """Of a screenful, and of one more."""
    later: QuerySet[Any] = in_order(regions, order, after)
    # Any other order takes reading every region.
    if order != "newest":
        first = in_order(regions, order, None)
        later = shortlisted(project, later, first_of=first, least=TILES_AT_A_TIME + 1)
    return list(map(Place._make, later.values_list("sort_key", "id")[: TILES_AT_A_TIME + 1]))
