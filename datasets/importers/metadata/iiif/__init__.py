from datasets.importers.metadata.iiif.manifests import canvases, is_iiif
from datasets.importers.metadata.iiif.nodes import Node

__all__ = ["Node", "canvases", "is_iiif"]
