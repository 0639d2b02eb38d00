"""The Metropolitan Museum of Art: its Collection API (metmuseum.github.io) and MetObjects.csv."""

from collections.abc import Iterator, Sequence
from itertools import count
from urllib.parse import urlencode

from django.conf import settings
from django.core.cache import caches

from common.errors import Refusal
from datasets.importers.metadata.museums.base import CC0, Museum, by_key, is_true
from datasets.importers.tables.base import Row
from datasets.importers.tables.documents import flatten
from datasets.importers.web.fetching import Fetcher, NotThere

PAGE_SIZE = 500
MOST_RESULTS = 10_000


class Met(Museum):
    name = "met"
    title = "The Metropolitan Museum of Art"
    marks = ("Object ID", "Is Public Domain", "Artist Display Name")
    is_searchable = True

    def fields(self, cells: Row) -> Row:
        is_free = is_true(cells["ispublicdomain"])
        return {
            "artist": "; ".join(name.strip() for name in cells["artistdisplayname"].split("|")),
            "licence": CC0 if is_free else cells.get("rightsandreproduction", ""),
        }

    def is_free_painting(self, cells: Row) -> bool:
        # The American Wing's records have no classification.
        kind = cells.get("classification") or cells.get("objectname", "")
        return is_true(cells["ispublicdomain"]) and "painting" in kind.lower()

    def image_urls(self, cells: Row) -> tuple[str, ...]:
        return tuple(filter(None, map(cells.get, ("primaryimage", "primaryimagesmall"))))

    def has_image(self, cells: Row) -> bool:
        """The CSV file does not say, so the API is asked when its turn comes."""
        return "primaryimage" not in cells or super().has_image(cells)

    def find_image(self, cells: Row, fetcher: Fetcher) -> Sequence[str]:
        if urls := self.image_urls(cells) or self.image_urls(
            by_key(_object(cells["objectid"], fetcher))
        ):
            return urls
        raise Refusal("The Met has no open image of it.")

    def search(self, query: str, fetcher: Fetcher) -> Iterator[Row]:
        """The search gives only ids. Version 1 of it was retired in October 2026."""
        wanted = {
            "medium": "Paintings",
            "hasImages": "true",
            "q": query or "painting",
            "limit": PAGE_SIZE,
        }
        for offset in count(0, PAGE_SIZE):
            page = fetcher.json(
                f"{settings.IMPASTO_MET_URL}/v1.1/search?{urlencode(wanted | {'offset': offset})}",
                is_open_to_all=True,
            )
            for object_id in page["objectIDs"] or ():
                try:
                    yield _object(object_id, fetcher)
                except NotThere as error:
                    # The search lists some that have been taken down.
                    if error.status != 404:
                        raise
            if not page["objectIDs"] or offset + PAGE_SIZE >= page["total"]:
                return
            if offset + PAGE_SIZE >= MOST_RESULTS:
                raise self.cut_short(MOST_RESULTS, page["total"])


def _object(object_id: object, fetcher: Fetcher) -> Row:
    """Kept for a day, so that a preview, its import and a resumed one ask only once."""
    if not str(object_id).isdecimal():
        raise Refusal(f"“{object_id}” is not one of the Met's object ids.")
    url = f"{settings.IMPASTO_MET_URL}/v1/objects/{object_id}"
    row = caches["records"].get_or_set(url, lambda: flatten(fetcher.json(url, is_open_to_all=True)))
    return dict(row or {})
