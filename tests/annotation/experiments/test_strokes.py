import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.experiments.strokes import clean_marks, paint
from tests.support.experiments import stroke

WINDOW = (100, 50, 180, 110)
POINTS = st.tuples(st.floats(60, 220), st.floats(10, 150))


def distances_to(points):
    """From each pixel's centre in the window to the line through the points."""
    ys, xs = np.mgrid[50:110, 100:180] + 0.5
    centres, nearest = np.stack([xs, ys], axis=-1), np.full(xs.shape, np.inf)
    for a, b in zip(points, [*points[1:], points[-1]], strict=True):
        along = np.subtract(b, a)
        share = ((centres - a) @ along / (along @ along or 1)).clip(0, 1)[..., None]
        nearest = np.minimum(nearest, np.linalg.norm(centres - a - share * along, axis=-1))
    return nearest


@given(st.lists(POINTS, min_size=1, max_size=4), st.floats(0.5, 20))
def test_a_stroke_covers_what_is_within_its_radius(points, radius):
    mask, distances = paint([stroke(*points, radius=radius)], WINDOW), distances_to(points)
    assert mask[distances < radius - 2].all()
    assert not mask[distances > radius + 2].any()


def test_a_dot_has_its_area_at_any_scale():
    dot = [stroke((140, 80), radius=20)]
    assert paint(dot, WINDOW).sum() == pytest.approx(np.pi * 400, rel=0.02)
    assert paint(dot, WINDOW, 0.5).sum() == pytest.approx(np.pi * 100, rel=0.02)


def test_the_eraser_takes_only_what_was_painted_before_it():
    line, rub = stroke((110, 80), (170, 80)), stroke((140, 80), radius=5, erases=True)
    assert [paint(mark, WINDOW)[30, 40] for mark in ([line, rub], [rub, line])] == [False, True]


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        (None, "must be a list"),
        ([[]], "must be a list"),
        ([[stroke()]], "at least one point"),
        ([[stroke((120, float("nan")))]], "a point"),
        ([[stroke((120, 10**9))]], "far outside"),
        ([[stroke((120, 60), radius=10**6)]], "radius must be"),
        ([[stroke((120, 60))]] * 101, "at most 100 marks"),
        ([[stroke(*[(120, 60)] * 10_001)]], "10,000 points"),
    ],
)
def test_bad_marks_are_refused_with_the_cause(marks, cause):
    with pytest.raises(ValueError, match=cause):
        clean_marks(marks, WINDOW)
