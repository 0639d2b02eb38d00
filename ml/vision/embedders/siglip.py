"""SigLIP 2, which puts pictures and words of many languages in one space.

Tschannen et al., "SigLIP 2: Multilingual Vision-Language Encoders", 2025.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional
from transformers import AutoTokenizer, SiglipTextModel, SiglipVisionModel

from ml.vision.base import loading_weights
from ml.vision.crops import SIDE_PX, Crop, square
from ml.vision.nets import hardware
from ml.vision.nets.transformers_weights import read_model, read_pretrained

HUB_NAME = "google/siglip2-base-patch16-224"
_PROBLEM = (
    f"Could not load the pretrained weights {HUB_NAME}: check the connection to huggingface.co, "
    "or copy them into this machine's Hugging Face cache."
)
_SQUARES_AT_A_TIME = 16
# These three were chosen on COCO's categories.
_PHRASES = ("{}", "this is a photo of {}.", "a picture with {}")
_VAGUE_WORDS = (
    *("a picture", "a photo", "an image", "a painting", "something", "object", "scene", "texture"),
    "this is a photo of something.",
)
_VAGUE_SHARE = 0.6


class SiglipEmbedder:
    def __init__(self) -> None:
        self._tower = _load(SiglipVisionModel)
        self.width: int = self._tower.config.hidden_size

    def read(self, crop: Crop) -> NDArray[np.uint8]:
        return square(crop, SIDE_PX, enlarging=cv2.INTER_CUBIC)

    @torch.inference_mode()
    def embed(self, batch: Sequence[NDArray[np.uint8]]) -> NDArray[np.float16]:
        """With a further axis for the parts, for those of `crops.parts_of`."""
        pixels = torch.from_numpy(np.array(batch))
        found = []
        for some in torch.split(pixels.flatten(end_dim=-4), _SQUARES_AT_A_TIME):
            images = some.to(self._tower.device).permute(0, 3, 1, 2) / 127.5 - 1
            found.append(self._tower(images.to(self._tower.dtype)).pooler_output)
        return _unit_rows(torch.cat(found)).reshape(*pixels.shape[:-3], self.width)


class SiglipReader:
    def __init__(self) -> None:
        self._tower = _load(SiglipTextModel)
        with loading_weights(_PROBLEM):
            self._tokenizer = read_pretrained(AutoTokenizer.from_pretrained, HUB_NAME)
        self._any_words = self._read(_VAGUE_WORDS).mean(dim=0)

    def embed(self, words: str) -> NDArray[np.float16]:
        """Less some of what all words share, which would favour pictures that suit any caption."""
        phrased = self._read([phrase.format(words) for phrase in _PHRASES]).sum(dim=0, keepdim=True)
        [vector] = _unit_rows(functional.normalize(phrased) - _VAGUE_SHARE * self._any_words)
        return np.asarray(vector)

    @torch.inference_mode()
    def _read(self, texts: Sequence[str]) -> torch.Tensor:
        # It was trained on lower case, padded to its full length, and reads the last position.
        tokens = self._tokenizer(
            [text.lower() for text in texts],
            padding="max_length",
            truncation=True,
            max_length=self._tower.config.max_position_embeddings,
            return_tensors="pt",
        )
        rows = self._tower(tokens.input_ids.to(self._tower.device)).pooler_output
        return functional.normalize(rows.float())


def _load(tower: Any) -> Any:
    with loading_weights(_PROBLEM):
        return read_model(tower, HUB_NAME, dtype=hardware.low_precision() or torch.float32)


def _unit_rows(rows: torch.Tensor) -> NDArray[np.float16]:
    return functional.normalize(rows.float()).cpu().numpy().astype(np.float16)
