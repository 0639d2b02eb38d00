"""A picture's context, computed once for each version of each provider."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor
from transformers import AutoConfig

from ml.vision.base import Picture
from ml.vision.materials.context.names import OBJECTS, PLACES
from ml.vision.materials.context.provider import Provider, loading, remembered
from ml.vision.materials.context.siglip import SiglipEyes, SiglipProvider
from ml.vision.materials.context.supervised import SupervisedProvider
from ml.vision.nets.transformers_weights import read_pretrained

ContextChoice: TypeAlias = Literal["both", "objects", "places", "none"]


class Context(NamedTuple):
    """Log-probabilities. A kind of context that is not in use has no names."""

    # Names x rows x columns, over the whole picture.
    objects: Tensor
    places: Tensor


class ContextReader:
    """Raises WeightsUnavailable, when it is made or when it first needs a model."""

    def __init__(
        self, choice: ContextChoice, *, object_model: str, place_model: str, folder: Path
    ) -> None:
        self._folder = folder
        self._eyes = cache(SiglipEyes)
        wants_objects, wants_places = choice in ("both", "objects"), choice in ("both", "places")
        self.objects = self._provider(object_model, per_patch=True) if wants_objects else None
        self.places = self._provider(place_model, per_patch=False) if wants_places else None
        self.object_names = self.objects.names if self.objects else ()
        self.place_names = self.places.names if self.places else ()

    def read(self, picture: Picture) -> Context:
        return Context(self._ask(self.objects, picture), self._ask(self.places, picture).flatten())

    def _provider(self, model: str, *, per_patch: bool) -> Provider:
        with loading(model):
            config = read_pretrained(AutoConfig.from_pretrained, model)
            if config.model_type != "siglip" or "Classification" in str(config.architectures):
                return SupervisedProvider(model, config, per_patch=per_patch)
            names = OBJECTS if per_patch else PLACES
            return SiglipProvider(self._eyes(model), names, per_patch=per_patch, cache=self._folder)

    def _ask(self, provider: Provider | None, picture: Picture) -> Tensor:
        if not provider:
            return torch.zeros(0, 1, 1)
        file = self._folder / provider.version / picture.key[:2] / f"{picture.key}.npy"
        values = remembered(file, lambda: provider.log_probabilities(picture).astype(np.float16))
        return torch.from_numpy(values).float()
