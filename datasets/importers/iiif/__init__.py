from datasets.importers.iiif.manifests import canvases, is_iiif
from datasets.importers.iiif.nodes import Node

__all__ = ["Node", "canvases", "is_iiif"]
