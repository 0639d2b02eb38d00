import math
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.growth import PAGES
from benchmarks.synthetic import IMAGES, make_study
from curation.common import remembering
from curation.explorer import views
from datasets.models import Project
from datasets.projects import lifecycle
from tests.support.site import eventually
from tests.support.study import add_region, change_study, make_project

MOST_STATEMENTS = 58


@pytest.fixture
def all_are_large(monkeypatch):
    monkeypatch.setattr(Project, "LARGE_FROM_IMAGES", 1)


def test_no_page_takes_more_statements_as_the_project_grows(transactional_db, owner):
    def statements(project, page):
        ids = {
            "image": project.regions.earliest("id").image_id,
            "worker": project.workers.earliest("id").pk,
        }
        with CaptureQueriesContext(connection) as captured:
            assert owner.get(f"/p/{project.slug}/{page.format(**ids)}").status_code == 200
            return len(captured)

    small, large = (make_study(str(images), images / IMAGES).project for images in (20, 100))
    counts = {page: (statements(small, page), statements(large, page)) for page in PAGES}
    assert {page: n for page, n in counts.items() if not n[1] <= n[0] <= MOST_STATEMENTS} == {}


def test_a_small_projects_figures_are_never_late(solo):
    assert remembering.counted(solo, solo.regions.all()) == 0
    add_region(solo.images.get())
    assert remembering.counted(solo, solo.regions.all()) == 1


def test_a_large_ones_are_remembered_until_the_study_changes(solo, all_are_large):
    assert remembering.counted(solo, solo.regions.all()) == 0
    add_region(solo.images.get())
    with CaptureQueriesContext(connection) as captured:
        assert remembering.counted(solo, solo.regions.all()) == 0
    assert len(captured) == 0
    assert remembering.counted(solo, solo.regions.filter(origin="import")) == 1

    change_study(solo, presence={"page_size": 3})
    assert remembering.counted(Project.objects.get(), solo.regions.all()) == 1


def test_an_old_figure_is_shown_at_once_and_worked_out_again_in_the_background(
    transactional_db, solo, all_are_large, monkeypatch
):
    # A thread that an earlier test started would still connect to that test's database.
    monkeypatch.setattr(remembering, "_refresher", ThreadPoolExecutor(1))
    monkeypatch.setattr(remembering, "FRESH_SECONDS", 0)
    monkeypatch.setattr(remembering, "BUSY_SHARE", math.inf)

    def count_and_let_it_refresh():
        count = remembering.counted(solo, solo.regions.all())
        eventually(lambda: not remembering._under_way)
        return count

    assert count_and_let_it_refresh() == 0
    add_region(solo.images.get())
    assert [count_and_let_it_refresh() for _ in range(2)] == [0, 1]


def test_a_shortlist_drops_what_was_dealt_with_and_then_goes_on(solo, all_are_large, monkeypatch):
    monkeypatch.setattr(remembering, "SHORTLIST", 2)
    first, second, third = (add_region(solo.images.get()) for _ in range(3))
    queue, shown = solo.regions.filter(review="unreviewed").order_by("id"), []
    for region in (first, second, third):
        shown.append(list(remembering.shortlisted(solo, queue)))
        queue.filter(pk=region.pk).update(review="accepted")
    assert shown == [[first, second], [second], [third]]


def test_a_browser_is_told_to_wait_for_a_slow_figure_and_then_gets_the_page(
    transactional_db, monkeypatch
):
    monkeypatch.setattr(Project, "LARGE_FROM_IMAGES", 1)
    monkeypatch.setattr(remembering, "PATIENCE_SECONDS", 0)
    # A thread keeps its connection, which may be to the other database.
    monkeypatch.setattr(remembering, "_beginner", ThreadPoolExecutor(1))
    make_project("solo", images=1)
    may_end, runs, gather = threading.Event(), [], views.gather_statistics

    def slowly(*arguments, **options):
        runs.append(may_end.wait(60))
        return gather(*arguments, **options)

    monkeypatch.setattr(views, "gather_statistics", slowly)
    browser = Client(headers={"Accept": "text/html"})
    browser.force_login(lifecycle.operator())

    waiting = browser.get("/p/solo/statistics")
    assert (waiting.status_code, waiting["Refresh"]) == (202, "0")
    may_end.set()
    eventually(lambda: browser.get("/p/solo/statistics").status_code == 200)
    assert runs == [True]


def test_a_large_dashboard_does_not_wait_for_its_regions_to_be_counted(
    transactional_db, solo, owner, all_are_large, monkeypatch
):
    monkeypatch.setattr(remembering, "_beginner", ThreadPoolExecutor(1))
    add_region(solo.images.get())
    assert "Counting the regions" in owner.get("/p/solo/").text
    eventually(lambda: "of 1 region<" in owner.get("/p/solo/").text)
    assert "Counting the regions" not in owner.get("/p/solo/").text
