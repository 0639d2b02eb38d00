from ml.service import backlog
from ml.service.backlog import Backlog


def order_of(waiting):
    taken = []
    while True:
        with waiting.next(0) as view:
            if view is None:
                return taken
            assert view in waiting
        assert view not in waiting
        taken.append(view)


def test_whoever_waits_comes_first_and_then_each_workers_nearest_image():
    waiting = Backlog()
    for worker in "ab":
        for rank in range(2):
            waiting.add_ahead(f"{worker}{rank}", rank)
    waiting.add_awaited("b1", "b")
    assert order_of(waiting) == ["b1", "a0", "b0", "a1"]


def test_asking_for_many_views_gains_no_turn():
    waiting = Backlog()
    for number in range(50):
        waiting.add_awaited(f"tile {number}", "greedy")
        waiting.add_awaited("picture", "patient")
    assert order_of(waiting) == ["tile 49", "picture"]


def test_a_view_that_is_being_encoded_is_not_queued_again():
    waiting = Backlog()
    waiting.add_awaited("picture", "one")
    with waiting.next(0):
        waiting.add_awaited("picture", "other")
        waiting.add_ahead("picture", 0)
    assert order_of(waiting) == []


def test_it_is_bounded_and_drops_the_oldest(monkeypatch):
    monkeypatch.setattr(backlog, "MOST_AHEAD", 2)
    waiting = Backlog()
    for view in "abc":
        waiting.add_ahead(view, 0)
    assert order_of(waiting) == ["b", "c"]
