"""The paper's frame around a frozen DINOv2 (Oquab et al., 2023; Darcet et al., 2024).

Every feature attends to the whole picture, so they are not purely local: the trunk already knows
much of what context would tell it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from ml.vision.examples import Example
from ml.vision.materials.base import Mapper
from ml.vision.materials.learning import train_network
from ml.vision.materials.mapper import NetworkMapper
from ml.vision.materials.settings import SharedSettings
from ml.vision.materials.tiles import Tiling
from ml.vision.materials.trunk import Trunk
from ml.vision.nets import hardware
from ml.vision.nets.timm_weights import load_backbone
from ml.vision.nets.training import Run, Weights

# Counted from the end. The last block knows best what a thing is, an earlier one how it looks.
_BLOCKS = [-4, -1]
_TOP_WIDTH = 256


class Settings(SharedSettings):
    backbone: Literal[
        "vit_small_patch14_reg4_dinov2.lvd142m", "vit_base_patch14_reg4_dinov2.lvd142m"
    ] = "vit_small_patch14_reg4_dinov2.lvd142m"
    working_side_px: int = Field(default=392, ge=64, le=1536)
    patches_per_material: int = Field(default=24, ge=1)
    steps: int = Field(default=500, ge=1)


def default_settings(example_count: int) -> Settings:
    """For this machine's device and `example_count` pictures."""
    if not hardware.has_gpu():
        return Settings(steps=min(max(example_count, 300), 1500))
    return Settings(
        backbone="vit_base_patch14_reg4_dinov2.lvd142m",
        working_side_px=644,
        max_pictures=3000,
        steps=min(max(2 * example_count, 500), 6000),
        batch_size=128,
    )


class DinoTrunk(Trunk):
    stride_px, patch_px, is_local, is_frozen = 14, 56, False, True
    tiling = Tiling(side_px=896, halo_px=28, fade_px=168)

    def __init__(self, backbone: str) -> None:
        super().__init__()
        transformer: Any = load_backbone(backbone, pretrained=True, dynamic_img_size=True)
        self.transformer = transformer.to(hardware.device()).eval()
        self.width = len(_BLOCKS) * transformer.embed_dim

    def forward(self, images: Tensor) -> Tensor:
        blocks = self.transformer.forward_intermediates(
            images, _BLOCKS, norm=True, intermediates_only=True
        )
        return torch.cat(blocks, dim=1)

    def new_top(self, width: int) -> nn.Module:
        return nn.Sequential(
            nn.Dropout2d(0.2),
            nn.Conv2d(self.width, _TOP_WIDTH, 1, bias=False),
            nn.BatchNorm2d(_TOP_WIDTH),
            nn.ReLU(inplace=True),
            nn.Dropout2d(0.2),
            nn.Conv2d(_TOP_WIDTH, width, 1),
        )


def build_trunk(settings: Settings) -> Trunk:
    return DinoTrunk(settings.backbone)


def train(
    examples: Sequence[Example],
    *,
    class_count: int,
    settings: Settings,
    run: Run,
    start_from: Weights | None = None,
    context_cache: Path,
) -> Weights:
    return train_network(
        build_trunk(settings),
        examples,
        class_count=class_count,
        settings=settings,
        run=run,
        start_from=start_from,
        context_cache=context_cache,
    )


def load(weights: Weights, *, class_count: int, settings: Settings, context_cache: Path) -> Mapper:
    trunk = build_trunk(settings)
    return NetworkMapper(
        trunk, weights, class_count=class_count, settings=settings, context_cache=context_cache
    )
