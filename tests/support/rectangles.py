"""Outlines and material maps made of rectangles."""

import numpy as np

from ml.vision.examples import Instance
from ml.vision.materials.base import ClassMap


def rectangle(class_index, x0, y0, x1, y1):
    return Instance(class_index, (x0, y0, x1, y1), segmentation=[[x0, y0, x1, y0, x1, y1, x0, y1]])


def painted_map(size_wh, *patches):
    """100 x 100 cells of three equally likely classes, but for each (class, cells_xyxy, chance)."""
    probabilities = np.full((3, 100, 100), 1 / 3, np.float16)
    for class_index, (x0, y0, x1, y1), chance in patches:
        probabilities[:, y0:y1, x0:x1] = (1 - chance) / 2
        probabilities[class_index, y0:y1, x0:x1] = chance
    return ClassMap(probabilities, size_wh)
