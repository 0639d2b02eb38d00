"""Pretrained backbones, by their timm name: from the hub's cache, or else downloaded."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import timm
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

from ml.vision.base import loading_weights
from ml.vision.nets import hardware

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

_WEIGHTS_FILE = "model.safetensors"


def load_backbone(name: str, *, pretrained: bool, **options: Any) -> torch.nn.Module:
    """Without `pretrained` nothing is downloaded: that is for weights that we stored ourselves.

    Raises WeightsUnavailable.
    """
    if not pretrained:
        return timm.create_model(name, **options)
    with loading_weights(
        f"Could not load the pretrained weights timm/{name}: check the connection to "
        "huggingface.co, or copy them into this machine's Hugging Face cache."
    ):
        source = {"file": _fetch(f"timm/{name}")}
        return timm.create_model(name, pretrained=True, pretrained_cfg_overlay=source, **options)


def _fetch(repository: str) -> str:
    try:
        # Asking the hub first, as timm does, would stall every run on a machine with no network.
        return hf_hub_download(repository, _WEIGHTS_FILE, local_files_only=True)
    except OSError:
        return hf_hub_download(repository, _WEIGHTS_FILE)


def as_images(pixels: Sequence[NDArray[np.uint8]] | NDArray[np.uint8]) -> torch.Tensor:
    """B x 3 x H x W on the device, channels last, as ImageNet's networks expect."""
    images = torch.from_numpy(np.array(pixels)).to(hardware.device()) / 255
    images = (images - images.new_tensor(IMAGENET_MEAN)) / images.new_tensor(IMAGENET_STD)
    return images.permute(0, 3, 1, 2)
