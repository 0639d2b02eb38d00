"""The Cleveland Museum of Art: openaccess-api.clevelandart.org."""

from collections.abc import Iterator
from itertools import count
from urllib.parse import urlencode

from django.conf import settings

from datasets.importers.metadata.museums.base import CC0, Museum
from datasets.importers.metadata.records import without_life_dates
from datasets.importers.tables.base import Row
from datasets.importers.tables.documents import flatten
from datasets.importers.web.fetching import Fetcher

# The API gives up to 1,000, but each record is some 20 kB.
PAGE_SIZE = 100
# In the API, and in its CSV file. "print" is a JPEG of 3,400 pixels; "full" is a far larger TIFF.
IMAGE_COLUMNS = ("imagesprinturl", "imageprint", "imagesweburl", "imageweb")


class Cleveland(Museum):
    name = "cleveland"
    title = "The Cleveland Museum of Art"
    marks = ("accession_number", "share_license_status", "tombstone")
    is_searchable = True

    def fields(self, cells: Row) -> Row:
        creators = cells.get("creatorsdescription") or cells.get("creators", "")
        status = cells["sharelicensestatus"]
        return {
            "artist": without_life_dates(creators),
            "licence": CC0 if status == "CC0" else status,
        }

    def is_free_painting(self, cells: Row) -> bool:
        return cells["sharelicensestatus"] == "CC0" and cells.get("type") == "Painting"

    def image_urls(self, cells: Row) -> tuple[str, ...]:
        return tuple(filter(None, map(cells.get, IMAGE_COLUMNS)))

    def search(self, query: str, fetcher: Fetcher) -> Iterator[Row]:
        wanted = {"type": "Painting", "has_image": 1, "limit": PAGE_SIZE} | (
            {"q": query} if query else {}
        )
        for skip in count(0, PAGE_SIZE):
            parameters = urlencode(wanted | {"skip": skip})
            page = fetcher.json(f"{settings.IMPASTO_CLEVELAND_URL}/artworks/?cc0&{parameters}")
            yield from map(flatten, page["data"])
            if not page["data"] or skip + PAGE_SIZE >= page["info"]["total"]:
                return
