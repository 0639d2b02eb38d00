"""What a page shows of a search: its hits, the links that sharpen it, and what it could not do."""

from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import QuerySet

from common import model_service
from common.errors import Refusal
from curation.common.access import told
from curation.common.guards import ProjectRequest
from curation.filters.bar import Chip, query_of
from curation.filters.explorer import Filters
from curation.filters.queries import Query
from curation.search import asking
from curation.search.ranking import Hit, Ranking
from datasets.models import Image, Project
from datasets.search.ranks import Place
from ml.background.index_jobs import why_search_waits

# A ranking has no end of its own, and beyond this it is noise.
MOST_SHOWN = 240


@dataclass(frozen=True)
class Result:
    hit: Hit
    is_marked_right: bool
    # Query strings.
    if_right: str
    if_wrong: str


@dataclass
class Search:
    """`kept` is the rest of the page's address."""

    project: Project
    query: Query
    kept: dict[str, Any]
    ranking: Ranking = field(default_factory=lambda: Ranking([], 0))
    # Why the pictures were not searched.
    trouble: str = ""
    awaits_model: bool = False

    @property
    def results(self) -> list[Result]:
        def marked(hit: Hit, *, is_right: bool) -> str:
            return self._address(self.query.marking(hit.found.pk, is_right=is_right))

        return [
            Result(
                hit,
                hit.found.pk in self.query.right,
                marked(hit, is_right=True),
                marked(hit, is_right=False),
            )
            for hit in self.ranking.hits
        ]

    @property
    def ids(self) -> str:
        """Best first, after those that were marked right."""
        ranked = (hit.found.pk for hit in self.ranking.hits)
        return ",".join(map(str, dict.fromkeys([*self.query.right, *ranked])))

    @property
    def chips(self) -> list[Chip]:
        query, marks = self.query, len(self.query.right) + len(self.query.wrong)
        each = [
            (query.words, f"looks like “{query.words}”", replace(query, words="")),
            (
                query.like,
                f"like {'a part of ' * bool(query.box)}an image",
                replace(query, like=None, box=""),
            ),
            (query.like_region, "like a region", replace(query, like_region=None)),
            (marks, f"{marks} marked", query.unmarked),
        ]
        return [Chip(text, self._address(rest or Query())) for is_set, text, rest in each if is_set]

    @property
    def hidden_fields(self) -> list[tuple[str, Any]]:
        """For a form that is to keep the query."""
        pairs = self.query.parameters.items()
        return [
            (name, it) for name, its in pairs for it in (its if isinstance(its, tuple) else [its])
        ]

    @property
    def in_catalogue(self) -> str:
        """The address that looks for its words there."""
        text = f"{self.kept.get('text', '')} {self.query.words}".strip()
        return query_of(self.kept | {"text": text})

    @property
    def why_waiting(self) -> str:
        return why_search_waits(self.project)

    def _address(self, query: Query) -> str:
        return query_of(self.kept | query.parameters)


def search_for_page(
    request: ProjectRequest,
    project: Project,
    rows: QuerySet[Any],
    query: Query,
    kept: Filters,
    *,
    count: int = MOST_SHOWN,
    after: Place | None = None,
) -> Search:
    search = Search(project, query, kept)
    try:
        search.ranking = asking.search(
            project,
            rows,
            query,
            access=request.access,
            sight=request.embargo.sight,
            address=request.META.get("REMOTE_ADDR", ""),
            count=count,
            after=after,
        )
    except model_service.Loading:
        search.trouble = "The search model is still loading. This page goes on by itself."
        search.awaits_model = True
    except model_service.Unavailable as error:
        search.trouble = told(error, request.access)
    # Such as that its example has gone. Sending them back could bring them here again.
    except Refusal as refusal:
        search.trouble = str(refusal)
    if search.ranking.missing and not search.ranking.hits:
        noun = "images" if rows.model is Image else "regions"
        search.trouble = f"These {noun} have not been indexed yet."
    return search
