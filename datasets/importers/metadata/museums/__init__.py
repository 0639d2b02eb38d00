from datasets.importers.metadata.museums.base import Museum
from datasets.importers.metadata.museums.chicago import Chicago
from datasets.importers.metadata.museums.cleveland import Cleveland
from datasets.importers.metadata.museums.met import Met
from datasets.importers.metadata.museums.nga import NationalGallery
from datasets.importers.metadata.museums.rijksmuseum import Rijksmuseum

MUSEUMS = (Met(), Chicago(), Cleveland(), NationalGallery(), Rijksmuseum())
SEARCHABLE = {museum.name: museum for museum in MUSEUMS if museum.is_searchable}


def museum_of(columns: list[str]) -> Museum | None:
    return next((museum for museum in MUSEUMS if museum.recognises(columns)), None)
