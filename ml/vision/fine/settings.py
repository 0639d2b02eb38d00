"""The choices that a training run records, and that loading its weights needs again."""

from pydantic import BaseModel, Field

from ml.vision.nets import hardware
from ml.vision.nets.patch_features import BASE, PATCH_PX, SMALL, Backbone


class Settings(BaseModel, frozen=True, extra="forbid"):
    """The defaults are for a CPU."""

    backbone: Backbone = BASE
    side_px: int = Field(default=224, ge=56, le=896, multiple_of=PATCH_PX)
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
        return Settings(backbone=SMALL, steps=steps)
    return Settings(steps=steps)
