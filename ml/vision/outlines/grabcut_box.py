"""GrabCut from the box alone: the baseline that extreme clicks are measured against.

Rother, Kolmogorov and Blake, "GrabCut: interactive foreground extraction using iterated graph
cuts", SIGGRAPH 2004.
"""

import cv2
import numpy as np

from datasets.masks import Drawing
from ml.vision.base import Outliner, Picture, Prompt
from ml.vision.geometry import pixel_window
from ml.vision.outlines.graph_cut import crop_around, cut, drawing_from


class GrabCutBoxOutliner(Outliner):
    def outline(self, picture: Picture, prompt: Prompt) -> Drawing:
        crop = crop_around(picture, pixel_window(prompt.box_xyxy, picture.size_wh))
        labels = np.where(crop.in_box, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
        return drawing_from(crop, cut(crop, labels, iterations=5), picture, prompt)
