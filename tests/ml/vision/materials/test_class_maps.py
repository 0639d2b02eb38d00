import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import torch

from ml.vision.materials.base import ClassMap
from tests.support.rectangles import painted_map


@pytest.mark.parametrize("size_wh", [(2500, 1300), (31, 17), (9, 5)])
def test_labels_are_those_of_one_interpolation_with_no_seams(size_wh):
    logits = torch.randn(5, 17, 31, generator=torch.Generator().manual_seed(0))
    logits[0, :, :15] += 8
    probabilities = logits.softmax(dim=0).half()
    labels = ClassMap(probabilities.numpy(), (4000, 2000)).labels(size_wh)

    whole = torch.nn.functional.interpolate(
        probabilities.float()[None], size_wh[::-1], mode="bilinear"
    )[0].numpy()
    chosen = np.take_along_axis(whole, labels[None].astype(int), axis=0)[0]
    assert labels.dtype == np.uint16
    # OpenCV 4 places samples to a 32nd of a cell, which may tip a near tie.
    assert (whole.max(axis=0) - chosen).max() < 0.04
    assert (labels == whole.argmax(axis=0)).mean() > 0.98


def test_labels_take_little_more_memory_than_they_fill():
    class_map = painted_map((5000, 4000), (1, (0, 0, 50, 100), 0.9), (2, (50, 0, 100, 100), 0.9))
    tracemalloc.start()
    labels = class_map.labels()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (labels[:, :2500] == 1).all()
    assert (labels[:, 2500:] == 2).all()
    assert peak_bytes < 1.6 * labels.nbytes


def test_shares_count_where_each_class_wins():
    class_map = painted_map((640, 480), (0, (0, 0, 100, 100), 0.5), (1, (0, 0, 25, 100), 0.4))
    assert class_map.shares().tolist() == [0.75, 0.25, 0]


def test_unknown_wins_where_no_class_is_sure_and_not_between_two_that_are():
    patches = (0, (0, 0, 25, 100), 0.81), (1, (25, 0, 50, 100), 1), (2, (50, 0, 75, 100), 1)
    class_map = painted_map((1000, 10), *patches, (2, (75, 0, 100, 100), 0.79)).with_unknown()
    assert class_map.shares().tolist() == [0.25] * 4
    row = class_map.labels()[0]
    assert (row[0], set(row[260:740]), row[-1]) == (0, {1, 2}, 3)


def test_the_web_process_can_use_maps_without_torch():
    modules = ", ".join(f"ml.vision.materials.{name}" for name in ("base", "regions", "scoring"))
    check = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
