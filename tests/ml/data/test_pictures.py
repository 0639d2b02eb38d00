import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import pyvips

from ml.data.pictures import FilePicture


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    """Blue, with a red rectangle over (1000, 600, 1400, 1000)."""
    bgr = np.full((1603, 2405, 3), (255, 0, 0), np.uint8)
    bgr[600:1000, 1000:1400] = (0, 0, 255)
    path = tmp_path_factory.mktemp("pictures") / "rectangle.jpg"
    cv2.imwrite(str(path), bgr)
    return FilePicture(path, "rectangle")


def test_the_size_is_width_then_height(picture):
    assert picture.size_wh == (2405, 1603)


def test_a_small_window_is_read_pixel_for_pixel_as_rgb(picture):
    expected = cv2.imread(str(picture.path))[590:620, 980:1020, ::-1]
    assert np.abs(picture.read((980, 590, 1020, 620), 1024) - expected.astype(int)).max() <= 2


@pytest.mark.parametrize("max_side", [800, 400, 200, 100])
def test_a_shrunk_window_shows_things_where_they_are(picture, max_side):
    rgb = picture.read((603, 203, 2203, 1403), max_side)
    y, x = np.nonzero(rgb[..., 0] > 127)
    expected = np.array([397, 397, 797, 797]) * max_side / 1600
    assert rgb.shape == (max_side * 3 // 4, max_side, 3)
    assert [x.min(), y.min(), x.max() + 1, y.max() + 1] == pytest.approx(expected, abs=0.75)


@pytest.mark.parametrize(
    ("window_xyxy", "shape"),
    [
        ((0, 0, 2405, 1603), (43, 64, 3)),
        ((2404, 1602, 2405, 1603), (1, 1, 3)),
        ((0, 1602, 2405, 1603), (1, 64, 3)),
        ((2380, 0, 2405, 1603), (64, 1, 3)),
    ],
)
def test_windows_at_the_far_edges_can_be_read(picture, window_xyxy, shape):
    assert picture.read(window_xyxy, 64).shape == shape


def test_a_window_can_be_read_after_one_below_it(picture):
    picture.read((0, 1500, 100, 1600), 100)
    assert picture.read((1100, 700, 1200, 800), 100)[..., 0].min() > 250


def test_a_grey_file_is_read_as_three_channels(tmp_path):
    cv2.imwrite(str(tmp_path / "grey.jpg"), np.full((8, 8), 90, np.uint8))
    rgb = FilePicture(tmp_path / "grey.jpg", "grey").read((0, 0, 8, 8), 8)
    assert np.array_equal(rgb, np.full((8, 8, 3), 90))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_260_megapixel_file_is_read_in_a_fraction_of_its_780_megabytes(tmp_path):
    path = tmp_path / "huge.jpg"
    pyvips.Image.black(20_000, 13_000, bands=3).jpegsave(str(path))
    script = f"""
from pathlib import Path
from ml.data.pictures import FilePicture
picture = FilePicture(Path({str(path)!r}), "huge")
picture.read((0, 0, 20_000, 13_000), 1024)
picture.read((19_000, 12_000, 20_000, 13_000), 1024)
print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""
    peak_kilobytes = subprocess.check_output(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[3]
    )
    assert int(peak_kilobytes) < 400_000
