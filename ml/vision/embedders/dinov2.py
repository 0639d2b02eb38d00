"""The class token of DINOv2-small."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from ml.vision.crops import SIDE_PX, Crop, square
from ml.vision.nets import hardware
from ml.vision.nets.patch_features import SMALL
from ml.vision.nets.timm_weights import as_images, load_backbone


class Dinov2Embedder:
    def __init__(self) -> None:
        network: Any = load_backbone(SMALL, pretrained=True, img_size=SIDE_PX)
        self._network = network.to(hardware.device()).eval()
        self.width: int = network.embed_dim

    def read(self, crop: Crop) -> NDArray[np.uint8]:
        return square(crop, SIDE_PX, enlarging=cv2.INTER_CUBIC)

    def embed(self, batch: Sequence[NDArray[np.uint8]]) -> NDArray[np.float16]:
        with torch.inference_mode(), hardware.mixed_precision():
            tokens = self._network.forward_features(as_images(batch))[:, 0]
        return torch.nn.functional.normalize(tokens.float()).cpu().numpy().astype(np.float16)
