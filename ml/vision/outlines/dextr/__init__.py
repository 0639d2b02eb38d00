"""DEXTR: a network that learns to outline a region from its four extreme clicks.

Maninis, Caelles, Pont-Tuset and Van Gool, "Deep Extreme Cut: From Extreme Points to Object
Segmentation", CVPR 2018.
"""

from ml.vision.outlines.dextr.learning import train
from ml.vision.outlines.dextr.outliner import load
from ml.vision.outlines.dextr.settings import Settings, default_settings

__all__ = ["Settings", "default_settings", "load", "train"]
