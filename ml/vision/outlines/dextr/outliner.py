"""Outlines from trained weights."""

import torch

from datasets.masks import Drawing
from ml.vision.base import Outliner, Picture, Prompt
from ml.vision.geometry import ordered_clicks, pixel_window
from ml.vision.nets import hardware
from ml.vision.nets.training import Weights
from ml.vision.outlines.dextr.crops import Crop, cutout_grid, read_cutout
from ml.vision.outlines.dextr.network import Network, build_network
from ml.vision.outlines.dextr.settings import Settings
from ml.vision.outlines.finishing import finish

# The balanced loss favours the region, which has fewer pixels; the paper too cuts above even odds.
_LOGIT_THRESHOLD = 0.3


def load(weights: Weights, *, class_count: int, settings: Settings) -> Outliner:
    """Downloads nothing. Raises ValueError if the weights are of another backbone."""
    return _DextrOutliner(build_network(settings, weights).eval(), settings.input_side_px)


class _DextrOutliner(Outliner):
    def __init__(self, network: Network, side_px: int) -> None:
        self._network = network
        self._side_px = side_px

    def outline(self, picture: Picture, prompt: Prompt) -> Drawing:
        box_xyxy = pixel_window(prompt.box_xyxy, picture.size_wh)
        clicks_xy = ordered_clicks(prompt, box_xyxy)
        grid = cutout_grid(box_xyxy, picture.size_wh, self._side_px)
        crop = Crop(grid.locate(box_xyxy), self._side_px)
        channels = crop.network_input(
            read_cutout(picture, grid), None if clicks_xy is None else grid.locate(clicks_xy)
        )
        logits = self._predict(torch.from_numpy(channels).to(hardware.device()))
        scores = crop.within_box(logits.cpu().numpy()) - _LOGIT_THRESHOLD
        return finish(scores, prompt, picture.size_wh)

    def _predict(self, channels: torch.Tensor) -> torch.Tensor:
        """The mean of the logits for the crop and for its mirror image."""
        with torch.inference_mode(), hardware.mixed_precision():
            plain, mirrored = self._network(torch.stack([channels, channels.flip(1)]))
            logits: torch.Tensor = (plain + mirrored.flip(1)) / 2
        return logits
