import pytest

from tests.support.site import Installation
from tests.support.whole_study import go_through_the_whole_study


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """On a new home, as at a user's first start."""
    with Installation(tmp_path_factory.mktemp("home")).up() as running:
        yield running


@pytest.mark.weights
def test_from_dropped_images_to_a_coco_file(page, tmp_path):
    go_through_the_whole_study(page, tmp_path)
