"""A linear classifier of regions on frozen DINOv2 features, and the cues that it goes by.

The experiments are those of van Zuijlen et al., "Materials In Paintings (MIP)", 2021.
"""

from ml.vision.fine.classifier import load
from ml.vision.fine.learning import train
from ml.vision.fine.settings import Settings, default_settings

__all__ = ["Settings", "default_settings", "load", "train"]
