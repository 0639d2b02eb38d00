from datasets.exporters import coco, tables
from datasets.exporters.base import Exporter

EXPORTERS: dict[str, Exporter] = {"coco": coco.export, "csv": tables.export}
