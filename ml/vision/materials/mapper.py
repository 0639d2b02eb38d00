"""A trained network, run over whole pictures."""

from pathlib import Path

import torch

from ml.vision.base import Picture
from ml.vision.materials.base import ClassMap
from ml.vision.materials.network import Network
from ml.vision.materials.settings import SharedSettings
from ml.vision.materials.tiles import in_tiles
from ml.vision.materials.trunk import Trunk
from ml.vision.nets import hardware
from ml.vision.nets.timm_weights import as_images
from ml.vision.nets.training import Weights


class NetworkMapper:
    def __init__(
        self,
        trunk: Trunk,
        weights: Weights,
        *,
        class_count: int,
        settings: SharedSettings,
        context_cache: Path,
    ) -> None:
        self._trunk, self._working_side_px = trunk, settings.working_side_px
        self._context = settings.context_reader(context_cache)
        self._network = Network(trunk, self._context, class_count).eval()
        self._network.load_state_dict(weights)

    def predict(self, picture: Picture) -> ClassMap:
        trunk, network = self._trunk, self._network
        objects, places = self._context.read(picture)
        image = as_images([trunk.read(picture, self._working_side_px)])
        with torch.inference_mode():
            with hardware.mixed_precision():
                logits = in_tiles(
                    lambda tile: network.appearance_logits(trunk(tile), tile),
                    image,
                    trunk.tiling,
                    stride_px=trunk.stride_px,
                    output_stride_px=1,
                )
            probabilities = network.add_context(logits, objects[None], places[None]).softmax(dim=1)
        return ClassMap(probabilities[0].half().contiguous().cpu().numpy(), picture.size_wh)
