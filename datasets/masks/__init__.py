"""Outlines as COCO segmentations."""

from datasets.masks.checking import clean_polygons, clean_segmentation
from datasets.masks.encoding import MaskPatch, encode_patch, encode_runs
from datasets.masks.joining import single_polygon
from datasets.masks.runs import (
    Runs,
    Segmentation,
    column_spans,
    runs_iou,
    runs_of,
    segmentation_area,
    segmentation_box_xyxy,
    union,
)
from datasets.masks.tracing import svg_path

__all__ = [
    "MaskPatch",
    "Runs",
    "Segmentation",
    "clean_polygons",
    "clean_segmentation",
    "column_spans",
    "encode_patch",
    "encode_runs",
    "runs_iou",
    "runs_of",
    "segmentation_area",
    "segmentation_box_xyxy",
    "single_polygon",
    "svg_path",
    "union",
]
