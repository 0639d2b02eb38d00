"""The National Gallery of Art's objects.csv. It describes images, and has no address for them."""

from datasets.importers.metadata.museums.base import Museum
from datasets.importers.tables.base import Row


class NationalGallery(Museum):
    name = "nga"
    title = "National Gallery of Art"
    marks = ("objectid", "accessionnum", "attribution")

    def fields(self, cells: Row) -> Row:
        return {"artist": cells["attribution"]}

    def is_free_painting(self, cells: Row) -> bool:
        """The table does not say which are free."""
        return False
