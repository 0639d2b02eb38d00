"""Pretrained backbones, by their timm name: from the hub's cache, or else downloaded."""

from typing import Any

import timm
import torch

from ml.vision.outlining import WeightsUnavailable

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def load_backbone(name: str, *, pretrained: bool, **options: Any) -> torch.nn.Module:
    """Without `pretrained` nothing is downloaded: that is for weights that we stored ourselves."""
    try:
        return timm.create_model(name, pretrained=pretrained, **options)
    except OSError as error:
        raise WeightsUnavailable(
            f"Could not load the pretrained weights of {name}: check the connection to "
            "huggingface.co, or copy them into this machine's Hugging Face cache."
        ) from error
