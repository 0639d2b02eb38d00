import pytest

from datasets.masks import segmentation_area
from ml.vision.materials.regions import confident_regions, strongest_evidence
from tests.support.rectangles import painted_map, rectangle

SIZE_WH = (3000, 2000)


def test_each_confident_area_becomes_a_region_at_full_size():
    class_map = painted_map(SIZE_WH, (2, (10, 20, 60, 90), 0.9), (2, (70, 0, 100, 30), 0.95))
    corner, middle = confident_regions(class_map, [])
    assert (corner.class_index, corner.box_xyxy) == (2, (2100, 0, 3000, 600))
    assert middle.box_xyxy == pytest.approx((300, 400, 1800, 1800), abs=1)
    assert middle.score == pytest.approx(0.9, abs=1e-3)
    assert segmentation_area(middle.segmentation, SIZE_WH) == pytest.approx(1500 * 1400, rel=0.01)


@pytest.mark.parametrize(
    "patch",
    [(1, (0, 0, 50, 50), 0.7), (1, (40, 40, 48, 48), 0.99), (1, (0, 40, 100, 43), 0.99)],
    ids=["doubtful", "tiny", "thin"],
)
def test_poor_areas_are_left_out(patch):
    assert confident_regions(painted_map(SIZE_WH, patch), []) == []


@pytest.mark.parametrize("form", ["box_xyxy", "segmentation"])
def test_a_region_keeps_clear_of_what_people_marked(form):
    class_map = painted_map(SIZE_WH, (1, (0, 0, 100, 100), 0.9))
    [region] = confident_regions(class_map, [getattr(rectangle(0, 0, 0, 1210, 2000), form)])
    assert 1210 <= region.box_xyxy[0] <= 1270
    assert region.box_xyxy[1:] == (0, 3000, 2000)


def test_the_rim_around_a_human_outline_is_no_new_region():
    class_map = painted_map(SIZE_WH, (1, (7, 7, 93, 93), 0.9))
    assert confident_regions(class_map, [rectangle(1, 300, 200, 2700, 1800).segmentation]) == []


def test_evidence_is_the_confident_share_and_the_peak():
    class_map = painted_map(SIZE_WH, (0, (0, 0, 50, 50), 0.9), (1, (50, 50, 100, 100), 0.6))
    shares, peaks = strongest_evidence(class_map)
    assert shares.tolist() == [0.25, 0, 0]
    assert peaks == pytest.approx([0.9, 0.6, 1 / 3], abs=1e-3)
