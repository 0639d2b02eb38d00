from dataclasses import dataclass
from typing import Generic, TypeVar

from common.progress import PhasedProgress
from ml.models import ModelVersion

Model = TypeVar("Model")


@dataclass(frozen=True)
class Loaded(Generic[Model]):
    """A version at work: what its method's `load` gave, and where it reports how far it is."""

    version: ModelVersion
    model: Model
    progress: PhasedProgress
