"""The choices that a training run records, and that loading its weights needs again."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ml.vision.nets import hardware


class Settings(BaseModel):
    """The defaults are for a CPU."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    backbone: Literal[
        "vit_small_patch14_reg4_dinov2.lvd142m", "vit_base_patch14_reg4_dinov2.lvd142m"
    ] = "vit_base_patch14_reg4_dinov2.lvd142m"
    side_px: int = Field(default=224, ge=56, le=896, multiple_of=14)
    # A linear head gains little from more, and the paper has 100,000 regions of fabric alone.
    regions_per_label: int = Field(default=500, ge=1)
    steps: int = Field(default=600, ge=1)
    batch_size: int = Field(default=128, ge=1)
    learning_rate: float = Field(default=2e-3, gt=0, allow_inf_nan=False)


def default_settings(example_count: int) -> Settings:
    """For this machine's device and `example_count` pictures."""
    steps = min(max(example_count, 600), 5000)
    if hardware.has_gpu():
        return Settings(regions_per_label=5000, steps=steps)
    # The small backbone is three points less accurate, and over three times as fast.
    if example_count > 3000:
        return Settings(backbone="vit_small_patch14_reg4_dinov2.lvd142m", steps=steps)
    return Settings(steps=steps)
