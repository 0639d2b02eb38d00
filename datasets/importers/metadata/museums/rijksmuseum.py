"""Saved replies of the Rijksmuseum's older API."""

from datasets.importers.metadata.museums.base import Museum, is_true
from datasets.importers.tables.base import Row

PAINTINGS = "SK-"


class Rijksmuseum(Museum):
    name = "rijksmuseum"
    title = "Rijksmuseum"
    marks = ("objectNumber", "principalOrFirstMaker", "longTitle")

    def fields(self, cells: Row) -> Row:
        artist = cells["principalorfirstmaker"]
        # A search's records have their date only at the end of "title, artist, date".
        _, named, date_text = cells["longtitle"].rpartition(f", {artist}, ")
        return {
            "artist": artist,
            "date_text": cells.get("datingpresentingdate") or (date_text if named else ""),
            "year_from": cells.get("datingyearearly", ""),
            "year_to": cells.get("datingyearlate", ""),
            "source_url": cells.get("linksweb", ""),
        }

    def is_free_painting(self, cells: Row) -> bool:
        return cells["objectnumber"].startswith(PAINTINGS) and is_true(cells.get("permitdownload"))

    def image_urls(self, cells: Row) -> tuple[str, ...]:
        return (url,) if (url := cells.get("webimageurl")) else ()
