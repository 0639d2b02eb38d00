"""The method, as a kind of model loads it."""

from ml.vision.fine.classifier import load
from ml.vision.fine.learning import train
from ml.vision.fine.settings import Settings, default_settings

__all__ = ["Settings", "default_settings", "load", "train"]
