"""Frozen DINOv2 features, one vector for each patch of 14 x 14 pixels, and their form on disk.

Oquab et al. (2023), "DINOv2"; Darcet et al. (2024), "Vision transformers need registers".
"""

import io
from pathlib import Path
from typing import Any, Literal, get_args

import torch
from torch import Tensor

from ml.vision.nets import hardware
from ml.vision.nets.timm_weights import load_backbone

Backbone = Literal["vit_small_patch14_reg4_dinov2.lvd142m", "vit_base_patch14_reg4_dinov2.lvd142m"]
SMALL, BASE = get_args(Backbone)
PATCH_PX = 14
# Counted from the end. The last block knows best what a thing is, an earlier one how it looks.
BLOCKS = [-4, -1]


class PatchFeatures:
    def __init__(self, backbone: str, side_px: int | None) -> None:
        """For squares of that side or, with none, for pictures of any size."""
        size = {"img_size": side_px} if side_px else {"dynamic_img_size": True}
        network: Any = load_backbone(backbone, pretrained=True, **size)
        self._network = network.to(hardware.device()).eval()
        self.width: int = len(BLOCKS) * self._network.embed_dim

    def __call__(self, images: Tensor) -> Tensor:
        """B x patches x width, with the patches row by row."""
        with torch.inference_mode(), hardware.mixed_precision():
            return torch.cat(self.blocks(images, "NLC"), dim=-1).float()

    def blocks(self, images: Tensor, layout: Literal["NLC", "NCHW"]) -> list[Tensor]:
        blocks: list[Tensor] = self._network.forward_intermediates(
            images, BLOCKS, norm=True, output_fmt=layout, intermediates_only=True
        )
        return blocks


def pack(features: Tensor) -> bytes:
    """One picture's features at a byte each, as tens of thousands of pictures must fit a disk."""
    steps = features.abs().amax(dim=0).clamp(min=1e-6) / 127
    file = io.BytesIO()
    torch.save(((features / steps).round().to("cpu", torch.int8), steps.cpu()), file)
    return file.getvalue()


def unpack(file: Path) -> Tensor:
    levels, steps = torch.load(file, weights_only=True)
    return torch.mul(levels, steps)
