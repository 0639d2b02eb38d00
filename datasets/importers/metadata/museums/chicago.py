"""The Art Institute of Chicago: api.artic.edu/docs."""

import json
from collections.abc import Iterator
from itertools import count
from typing import Any
from urllib.parse import urlencode

from django.conf import settings

from datasets.importers.metadata.museums.base import CC0, Museum, is_true
from datasets.importers.tables.base import Row
from datasets.importers.tables.documents import flatten
from datasets.importers.web.fetching import Fetcher

PAGE_SIZE = 100
# For a caller that has not signed in.
MOST_RESULTS = 1000
PAINTING = 1
IMAGE_SERVICE = "https://www.artic.edu/iiif/2"
# The larger is offered for works in the public domain.
IMAGE_WIDTHS = (1686, 843)
FIELDS = (
    *("id", "title", "artist_title", "artist_display", "date_display", "date_start", "date_end"),
    *("main_reference_number", "department_title", "medium_display", "dimensions", "credit_line"),
    *("place_of_origin", "artwork_type_title", "is_public_domain", "image_id"),
)


class Chicago(Museum):
    name = "chicago"
    title = "The Art Institute of Chicago"
    marks = ("id", "main_reference_number", "artist_title")
    is_searchable = True

    def fields(self, cells: Row) -> Row:
        is_free = is_true(cells.get("ispublicdomain"))
        return {
            "artist": cells["artisttitle"] or cells.get("artistdisplay", "").partition("\n")[0],
            "licence": CC0 if is_free else cells.get("copyrightnotice", ""),
            "source_url": f"https://www.artic.edu/artworks/{cells['id']}",
        }

    def is_free_painting(self, cells: Row) -> bool:
        return is_true(cells.get("ispublicdomain")) and cells.get("artworktypetitle") == "Painting"

    def image_urls(self, cells: Row) -> tuple[str, ...]:
        service, image_id = cells.get("configiiifurl") or IMAGE_SERVICE, cells.get("imageid")
        return tuple(
            f"{service}/{image_id}/full/{width},/0/default.jpg"
            for width in IMAGE_WIDTHS
            if image_id
        )

    def search(self, query: str, fetcher: Fetcher) -> Iterator[Row]:
        must: list[dict[str, Any]] = [
            {"term": {"is_public_domain": True}},
            {"term": {"artwork_type_id": PAINTING}},
            {"exists": {"field": "image_id"}},
        ]
        if query:
            # Beside a query, the API's own `q` only ranks.
            must.append({"simple_query_string": {"query": query, "default_operator": "and"}})
        wanted = {"query": {"bool": {"must": must}}, "fields": FIELDS, "limit": PAGE_SIZE}
        for number in count(1):
            params = urlencode({"params": json.dumps(wanted | {"page": number})})
            page = fetcher.json(f"{settings.IMPASTO_CHICAGO_URL}/artworks/search?{params}")
            yield from (flatten(record | {"config": page["config"]}) for record in page["data"])
            if number >= page["pagination"]["total_pages"]:
                return
            if (number + 1) * PAGE_SIZE > MOST_RESULTS:
                raise self.cut_short(number * PAGE_SIZE, page["pagination"]["total"])
