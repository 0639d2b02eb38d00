"""Each training outline with its surroundings, cut from the picture once and kept on disk."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from datasets.masks import Segmentation, segmentation_box_xyxy
from ml.vision.base import Picture
from ml.vision.examples import Example
from ml.vision.geometry import pixel_window
from ml.vision.nets import hardware
from ml.vision.nets.training import Run
from ml.vision.nets.whole_files import written_whole
from ml.vision.outlines.dextr.crops import cutout_grid, read_cutout
from ml.vision.outlines.dextr.settings import Settings
from ml.vision.true_masks import extreme_pixels_xy, mask_on_grid

# Reading a large picture costs more than learning from it, so an outline is only read if the run
# is long enough to show it this many times.
_MIN_SHOWINGS = 4
_JPEG_QUALITY = 95


@dataclass(frozen=True)
class Cutout:
    """One file that holds both the colours and the mask."""

    path: Path
    trust: float

    def read(self) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """H x W x 3 RGB, and an H x W mask of 0 and 255."""
        with self.path.open("rb") as file:
            jpeg, png = np.load(file), np.load(file)
        bgr, mask = (np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED)) for data in (jpeg, png))
        return np.ascontiguousarray(bgr[..., ::-1]), mask

    def write(self, rgb: NDArray[np.uint8], mask: NDArray[np.bool_]) -> None:
        _, jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
        _, png = cv2.imencode(".png", mask * np.uint8(255))
        with written_whole(self.path) as file:
            np.save(file, jpeg)
            np.save(file, png)


def prepare_cutouts(examples: Sequence[Example], settings: Settings, run: Run) -> list[Cutout]:
    """Writes those that the run's folder lacks. Raises ValueError if nothing has an outline."""
    outlines = [
        (example.picture, instance.segmentation, instance.trust)
        for example in examples
        for instance in example.instances
        if instance.segmentation
    ]
    if not outlines:
        raise ValueError("DEXTR learns from outlines, and none of these regions has one.")
    limit = max(settings.batch_size, settings.steps * settings.batch_size // _MIN_SHOWINGS)
    shuffled = np.random.default_rng(run.seed).permutation(len(outlines)).tolist()
    chosen = sorted(sorted(shuffled, key=lambda index: -outlines[index][2])[:limit])
    folder = run.folder / "cutouts"
    folder.mkdir(parents=True, exist_ok=True)

    def prepare(index: int) -> Cutout:
        picture, segmentation, trust = outlines[index]
        cutout = Cutout(folder / str(index), trust)
        if not cutout.path.exists():
            cutout.write(*_cut(picture, segmentation, settings.input_side_px))
        return cutout

    cutouts: list[Cutout] = []
    pool = ThreadPoolExecutor(hardware.loader_threads())
    try:
        for cutout in pool.map(prepare, chosen):
            cutouts.append(cutout)
            run.progress("Reading outlines", len(cutouts), len(chosen))
    finally:
        pool.shutdown(cancel_futures=True)
    return cutouts


def _cut(
    picture: Picture, segmentation: Segmentation, side_px: int
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    size_wh = picture.size_wh
    box_xyxy = pixel_window(segmentation_box_xyxy(segmentation, size_wh), size_wh)
    grid = cutout_grid(box_xyxy, size_wh, side_px)
    mask = mask_on_grid(segmentation, size_wh, grid)
    # A region thinner than a cell can slip between the cells' centres, and lose its extremes.
    columns, rows = grid.cells(extreme_pixels_xy(segmentation, size_wh) + 0.5).T
    mask[rows, columns] = True
    return read_cutout(picture, grid), mask
