import io

import numpy as np
import pytest
from PIL import Image

from datasets.images.crops import CROP_WH, crop_jpeg, crop_window
from tests.support.importing import ingest
from tests.support.pictures import GREY, RED, red_mask

SIZE = (2101, 1303)


@pytest.mark.parametrize(
    "box",
    [(504, 505, 516, 515), (400, 300, 1300, 1100), (0, 0, 2101, 1303), (2000, 1250, 2101, 1303)],
)
def test_a_box_is_where_its_window_says(db, tmp_path, box):
    picture = Image.new("RGB", SIZE, GREY)
    picture.paste(RED, box)
    picture.save(tmp_path / "a.png")
    image = ingest("crop", tmp_path)[0].images.get()

    crop = Image.open(io.BytesIO(crop_jpeg(image, box)))
    left, top, right, _ = crop_window(box, SIZE)
    ys, xs = np.nonzero(red_mask(crop))
    expected = (np.array(box) - [left, top] * 2) * CROP_WH[0] / (right - left)
    assert crop.size == CROP_WH
    assert np.allclose([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1], expected, atol=2.5)
