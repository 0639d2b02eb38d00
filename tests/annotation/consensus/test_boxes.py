from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.consensus.boxes import match_boxes, merge_boxes, merge_extreme_points
from datasets.geometry import box_iou

coordinates = st.integers(0, 30) | st.floats(0, 30)
clicks = st.lists(st.tuples(coordinates, coordinates), min_size=4, max_size=4)


def extent(points):
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def square(left):
    return (left, 0, left + 10, 10)


teams = st.lists(st.lists(clicks.map(extent), max_size=4), max_size=4)


@pytest.mark.parametrize(
    ("other", "iou"),
    [
        (square(0), 1),
        (square(5), 1 / 3),
        (square(10), 0),
        ((0, 0, 5, 5), 0.25),
        ((20, 20, 30, 30), 0),
        ((5, 5, 5, 5), 0),
    ],
)
def test_iou(other, iou):
    assert box_iou(square(0), other) == box_iou(other, square(0)) == pytest.approx(iou)


def test_boxes_with_no_area_do_not_overlap():
    assert box_iou((1, 1, 1, 1), (1, 1, 1, 1)) == 0


@pytest.mark.parametrize(
    ("drawn", "gold", "min_iou", "pairs"),
    [
        ([2, 0], [0], 0.5, [(1, 0)]),
        ([0], [2, 1], 0.5, [(0, 1)]),
        ([21, 0, 50], [0, 20], 0.5, [(0, 1), (1, 0)]),
        ([5], [0], 0.5, []),
        ([5], [0], 1 / 3, [(0, 0)]),
        ([50], [0], 0, []),
        ([], [0], 0.5, []),
        ([0], [], 0.5, []),
    ],
)
def test_matching_is_one_to_one_and_closest_first(drawn, gold, min_iou, pairs):
    drawn, gold = [square(x) for x in drawn], [square(x) for x in gold]
    expected = [(d, g, box_iou(drawn[d], gold[g])) for d, g in pairs]
    assert match_boxes(drawn, gold, min_iou) == expected


def test_one_loose_box_does_not_move_the_merged_edges():
    [merged] = merge_boxes([[square(0)], [square(0)], [(0, 0, 18, 10)]])
    assert (merged.box_xyxy, merged.support) == (square(0), 3)


def test_a_box_that_one_worker_drew_is_kept():
    merged = merge_boxes([[square(50), square(0)], [], [square(1)]])
    assert [box.members for box in merged] == [((0, 1), (2, 0)), ((0, 0),)]
    assert merged[1].box_xyxy == square(50)


def test_overlapping_neighbours_stay_apart():
    merged = merge_boxes([[square(0), square(3)], [square(3.5), square(0.5)]])
    assert [box.members for box in merged] == [((0, 0), (1, 1)), ((0, 1), (1, 0))]


def test_a_box_round_two_neighbours_does_not_join_them():
    merged = merge_boxes([[square(0)], [square(10)], [(0, 0, 20, 10)]])
    assert sorted(box.support for box in merged) == [1, 2]


@given(teams)
def test_each_box_is_in_one_group_and_no_group_has_a_worker_twice(team):
    merged = merge_boxes(team)
    everything = [(worker, i) for worker, boxes in enumerate(team) for i in range(len(boxes))]
    assert sorted(member for box in merged for member in box.members) == everything
    assert all(len({worker for worker, _ in box.members}) == box.support for box in merged)


def test_the_order_of_workers_does_not_break_a_tie():
    team = [[square(0)], [square(5)], [square(10)]]
    results = {tuple(box.box_xyxy for box in merge_boxes(order)) for order in permutations(team)}
    assert len(results) == 1


@given(st.lists(clicks, min_size=1, max_size=5))
def test_merged_points_span_exactly_the_merged_box(members):
    [merged] = merge_boxes([[extent(points)] for points in members], min_iou=0)
    assert extent(merge_extreme_points(members)) == merged.box_xyxy


@given(st.lists(clicks, min_size=1, max_size=3), st.permutations(range(4)))
def test_the_order_of_clicks_does_not_matter(members, order):
    shuffled = [[points[index] for index in order] for points in members]
    assert merge_extreme_points(shuffled) == merge_extreme_points(members)


def test_clicks_on_different_legs_merge_onto_a_leg():
    top_of_table = [[0, 2], [50, 0], [100, 2]]
    merged = merge_extreme_points([[*top_of_table, [10, 60]], [*top_of_table, [90, 62]]])
    assert merged == [*top_of_table, [10, 61]]


def test_one_workers_clicks_are_kept_as_they_are():
    points = [[0, 0], [3, 1], [10, 5], [5, 10]]
    assert sorted(merge_extreme_points([points])) == sorted(points)
