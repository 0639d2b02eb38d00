import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.vision.outlines.sam.framing import choose_view


@pytest.mark.parametrize(
    ("box_xyxy", "size_wh"),
    [((500, 500, 505, 505), (1500, 1000)), ((3000, 100, 5000, 200), (8000, 6000))],
    ids=["small image", "large region"],
)
def test_the_whole_image_is_the_view_when_zooming_would_not_help(box_xyxy, size_wh):
    assert choose_view(box_xyxy, size_wh, 1024) == (0, 0, *size_wh)


def test_a_tiny_region_is_seen_at_full_resolution_and_no_closer():
    assert choose_view((4000, 3000, 4010, 3010), (8000, 6000), 1024) == (3500, 2500, 4500, 3500)


@st.composite
def spans(draw):
    limit = draw(st.integers(1, 30_000))
    start = draw(st.integers(0, limit - 1))
    return start, min(limit, start + draw(st.integers(1, 4000))), limit


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(spans(), spans())
def test_the_view_holds_the_box_and_lies_in_the_image(across, down):
    (x0, x1, width), (y0, y1, height) = across, down
    left, top, right, bottom = choose_view((x0, y0, x1, y1), (width, height), 1024)
    assert 0 <= left <= x0 < x1 <= right <= width
    assert 0 <= top <= y0 < y1 <= bottom <= height
