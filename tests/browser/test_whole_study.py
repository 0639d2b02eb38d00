import pytest

from tests.support.whole_study import go_through_the_whole_study


@pytest.mark.weights
def test_from_dropped_images_to_a_coco_file(page, tmp_path):
    go_through_the_whole_study(page, tmp_path)
