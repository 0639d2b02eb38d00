"""The choices that a training run records, and that loading its weights needs again."""

from typing import Literal

from pydantic import BaseModel, Field

from ml.vision.nets import hardware


class Settings(BaseModel, frozen=True, extra="forbid"):
    """The defaults are for a CPU. Weights fit any settings that have the same `backbone`."""

    backbone: Literal["resnet18.a1_in1k", "resnet50.a1_in1k"] = "resnet18.a1_in1k"
    # Input pixels to a cell of the backbone's last features; dilation keeps it under 32.
    output_stride: Literal[8, 16] = 16
    input_side_px: int = Field(default=160, ge=64, le=1024, multiple_of=16)
    steps: int = Field(default=1800, ge=1)
    batch_size: int = Field(default=16, ge=1)
    # The peak, from ImageNet's weights. A run from another project's takes a share of it.
    learning_rate: float = Field(default=3e-3, gt=0, allow_inf_nan=False)


def default_settings(example_count: int) -> Settings:
    """For this machine's device and `example_count` pictures."""
    if not hardware.has_gpu():
        # At most about half an hour on one core that has bfloat16.
        return Settings(steps=min(max(18 * example_count, 300), 2400))
    # The paper's crop and stride, on a ResNet half as deep as its own.
    return Settings(
        backbone="resnet50.a1_in1k",
        output_stride=8,
        input_side_px=512,
        steps=min(max(40 * example_count, 1000), 20_000),
        batch_size=8,
        learning_rate=1e-3,
    )
