"""Turns what someone is looking for into a vector of the search index."""

from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from common import model_service
from datasets.geometry import Box
from ml.data.pictures import StoredPicture

if TYPE_CHECKING:
    from ml.vision.embedders.siglip import SiglipEmbedder, SiglipReader

# Usually enough for the service to load the model.
PATIENCE_SECONDS = 25


class QueryEmbedder(Protocol):
    def embed_words(self, words: str) -> list[float]: ...

    def embed_box(self, sha256: str, size_wh: tuple[int, int], box_xyxy: Box) -> list[float]: ...


class InThisProcess:
    """Each half of the model is loaded when it is first needed. Raises WeightsUnavailable."""

    def embed_words(self, words: str) -> list[float]:
        return list(map(float, self._reader.embed(words)))

    def embed_box(self, sha256: str, size_wh: tuple[int, int], box_xyxy: Box) -> list[float]:
        pixels = self._embedder.read((StoredPicture(sha256, size_wh), box_xyxy))
        return list(map(float, self._embedder.embed([pixels])[0]))

    @cached_property
    def _reader(self) -> "SiglipReader":
        from ml.vision.embedders.siglip import SiglipReader

        return SiglipReader()

    @cached_property
    def _embedder(self) -> "SiglipEmbedder":
        from ml.vision.embedders.siglip import SiglipEmbedder

        return SiglipEmbedder()


class ByTheService:
    """Raises model_service.Unavailable."""

    def embed_words(self, words: str) -> list[float]:
        return self._call("embed_words", words=words)

    def embed_box(self, sha256: str, size_wh: tuple[int, int], box_xyxy: Box) -> list[float]:
        return self._call("embed_box", sha256=sha256, size_wh=size_wh, box_xyxy=box_xyxy)

    def warm_up(self) -> None:
        model_service.hint("warm_up_search", {})

    def is_loading(self) -> bool:
        return bool(model_service.call("is_search_loading", {}, seconds=PATIENCE_SECONDS))

    def _call(self, name: str, **arguments: object) -> list[float]:
        return list(model_service.call(name, arguments, seconds=PATIENCE_SECONDS + 5))
