"""A dilated ResNet with a fourth input channel, and a pyramid pooling head.

The head is from Zhao, Shi, Qi, Wang and Jia, "Pyramid Scene Parsing Network", CVPR 2017.
"""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from ml.vision.nets import hardware
from ml.vision.nets.timm_weights import IMAGENET_MEAN, IMAGENET_STD, load_backbone
from ml.vision.nets.training import Weights
from ml.vision.outlines.dextr.settings import Settings

_PYRAMID_BINS = (1, 2, 3, 6)
_HEAD_CHANNELS = 128
_DETAIL_CHANNELS = (64, 32)
# The clicks are a few small spots: at the colours' scale the first layer would be slow to notice.
_CLICK_STD = 0.1


class Network(nn.Module):
    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, settings: Settings, *, pretrained: bool) -> None:
        super().__init__()
        backbone: Any = load_backbone(
            settings.backbone,
            pretrained=pretrained,
            features_only=True,
            out_indices=(1, 2, 4),
            output_stride=settings.output_stride,
        )
        _add_click_channel(backbone.conv1)
        stride_4, stride_8, deepest = backbone.feature_info.channels()
        self.backbone = backbone
        self.pyramid = _PyramidPooling(deepest)
        self.details = nn.ModuleList(
            [
                _Detail(_HEAD_CHANNELS, stride_8, _DETAIL_CHANNELS[0]),
                _Detail(_DETAIL_CHANNELS[0], stride_4, _DETAIL_CHANNELS[1]),
            ]
        )
        self.classifier = nn.Conv2d(_DETAIL_CHANNELS[1], 1, 1)
        self.register_buffer("mean", 255 * torch.tensor([*IMAGENET_MEAN, 0]))
        self.register_buffer("std", 255 * torch.tensor([*IMAGENET_STD, _CLICK_STD]))

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        """From N x side x side x 4 bytes to N x side x side logits, in full precision."""
        pixels = ((crops - self.mean) / self.std).permute(0, 3, 1, 2)
        *early, deepest = self.backbone(pixels)
        features = self.pyramid(deepest)
        for detail, finer in zip(self.details, reversed(early), strict=True):
            features = detail(features, finer)
        return _enlarge(self.classifier(features).float(), like=pixels)[:, 0]


def build_network(settings: Settings, weights: Weights | None) -> Network:
    """On the device, with these weights or else ImageNet's.

    Raises ValueError if the weights are of another network, and WeightsUnavailable.
    """
    network = Network(settings, pretrained=weights is None)
    if weights is not None:
        try:
            network.load_state_dict(weights)
        except RuntimeError as error:
            raise ValueError(f"These are not weights of DEXTR on {settings.backbone}.") from error
    # torch's annotations omit this documented form.
    network.to(hardware.device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


class _PyramidPooling(nn.Module):
    """Gives each cell the averages of ever larger parts of the crop."""

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.narrow = _convolution(in_channels, _HEAD_CHANNELS, 1)
        level_channels = _HEAD_CHANNELS // len(_PYRAMID_BINS)
        self.levels = nn.ModuleList(
            nn.Sequential(
                nn.AdaptiveAvgPool2d(bins), nn.Conv2d(_HEAD_CHANNELS, level_channels, 1), nn.ReLU()
            )
            for bins in _PYRAMID_BINS
        )
        self.fuse = _convolution(2 * _HEAD_CHANNELS, _HEAD_CHANNELS, 3)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        features = self.narrow(features)
        context = [_enlarge(level(features), like=features) for level in self.levels]
        fused: torch.Tensor = self.fuse(torch.cat([features, *context], dim=1))
        return fused


class _Detail(nn.Module):
    """Sharpens coarse features with those of an early layer, as DeepLabv3+ (Chen et al., 2018).

    The paper has no such step, but the small crops that a CPU can afford need it.
    """

    def __init__(self, coarse_channels: int, finer_channels: int, out_channels: int) -> None:
        super().__init__()
        self.coarse = _convolution(coarse_channels, out_channels, 1)
        self.finer = _convolution(finer_channels, out_channels, 1)
        self.fuse = _convolution(out_channels, out_channels, 3)

    def forward(self, coarse: torch.Tensor, finer: torch.Tensor) -> torch.Tensor:
        joined = _enlarge(self.coarse(coarse), like=finer) + self.finer(finer)
        fused: torch.Tensor = self.fuse(joined)
        return fused


def _add_click_channel(stem: nn.Conv2d) -> None:
    """Its filters start at zero, which leaves the pretrained features as they were."""
    stem.weight = nn.Parameter(functional.pad(stem.weight.detach(), (0, 0, 0, 0, 0, 1)))
    stem.in_channels += 1


def _convolution(in_channels: int, out_channels: int, kernel_side: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, kernel_side, padding=kernel_side // 2, bias=False),
        nn.BatchNorm2d(out_channels),
        nn.ReLU(inplace=True),
    )


def _enlarge(features: torch.Tensor, *, like: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(features, like.shape[-2:], mode="bilinear")
