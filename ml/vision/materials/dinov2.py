"""The paper's frame around a frozen DINOv2 (Oquab et al., 2023; Darcet et al., 2024).

Every feature attends to the whole picture, so they are not purely local: the trunk already knows
much of what context would tell it.
"""

import torch
from pydantic import Field
from torch import Tensor, nn

from ml.vision.materials.learning import train
from ml.vision.materials.mapper import load
from ml.vision.materials.settings import SharedSettings
from ml.vision.materials.tiles import Tiling
from ml.vision.materials.trunk import Trunk
from ml.vision.nets import hardware
from ml.vision.nets.patch_features import BASE, PATCH_PX, SMALL, Backbone, PatchFeatures

__all__ = ["Settings", "default_settings", "load", "train"]

_TOP_WIDTH = 256


class Settings(SharedSettings, frozen=True):
    backbone: Backbone = SMALL
    working_side_px: int = Field(default=392, ge=64, le=1536)
    patches_per_material: int = Field(default=24, ge=1)
    steps: int = Field(default=500, ge=1)

    def trunk(self) -> Trunk:
        return DinoTrunk(self.backbone)


def default_settings(example_count: int) -> Settings:
    """For this machine's device and `example_count` pictures."""
    if not hardware.has_gpu():
        return Settings(steps=min(max(example_count, 300), 1500))
    return Settings(
        backbone=BASE,
        working_side_px=644,
        max_pictures=3000,
        steps=min(max(2 * example_count, 500), 6000),
        batch_size=128,
    )


class DinoTrunk(Trunk):
    stride_px, patch_px, is_local, is_frozen = PATCH_PX, 56, False, True
    tiling = Tiling(side_px=896, halo_px=28, fade_px=168)

    def __init__(self, backbone: str) -> None:
        super().__init__()
        self.features = PatchFeatures(backbone, None)
        self.width = self.features.width

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat(self.features.blocks(images, "NCHW"), dim=1)

    def new_top(self, width: int) -> nn.Module:
        return nn.Sequential(
            nn.Dropout2d(0.2),
            nn.Conv2d(self.width, _TOP_WIDTH, 1, bias=False),
            nn.BatchNorm2d(_TOP_WIDTH),
            nn.ReLU(inplace=True),
            nn.Dropout2d(0.2),
            nn.Conv2d(_TOP_WIDTH, width, 1),
        )
