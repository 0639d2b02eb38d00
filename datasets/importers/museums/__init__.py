from datasets.importers.museums.base import Museum
from datasets.importers.museums.chicago import Chicago
from datasets.importers.museums.cleveland import Cleveland
from datasets.importers.museums.met import Met
from datasets.importers.museums.nga import NationalGallery
from datasets.importers.museums.rijksmuseum import Rijksmuseum

MUSEUMS = (Met(), Chicago(), Cleveland(), NationalGallery(), Rijksmuseum())
SEARCHABLE = {museum.name: museum for museum in MUSEUMS if museum.is_searchable}


def museum_of(columns: list[str]) -> Museum | None:
    return next((museum for museum in MUSEUMS if museum.recognises(columns)), None)
