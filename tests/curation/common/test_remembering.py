import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.growth import PAGES
from benchmarks.synthetic import IMAGES, make_study
from curation.common import remembering
from datasets.models import Project
from tests.support.site import eventually
from tests.support.study import add_region

MOST_STATEMENTS = 55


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


def test_a_large_ones_are_worked_out_again_in_the_background(
    transactional_db, solo, all_are_large, monkeypatch
):
    monkeypatch.setattr(remembering, "FRESH_SECONDS", 0)
    assert remembering.counted(solo, solo.regions.all()) == 0
    add_region(solo.images.get())
    assert remembering.counted(solo, solo.regions.filter(origin="import")) == 1
    eventually(lambda: remembering.counted(solo, solo.regions.all()) == 1)
    eventually(lambda: not remembering._refreshing)


def test_a_shortlist_drops_what_was_dealt_with_and_then_goes_on(solo, all_are_large, monkeypatch):
    monkeypatch.setattr(remembering, "SHORTLIST", 2)
    regions = [add_region(solo.images.get()) for _ in range(3)]
    for region in regions:
        queue = solo.regions.filter(review="unreviewed").order_by("id")
        assert remembering.shortlisted(solo, queue).first() == region
        queue.filter(pk=region.pk).update(review="accepted")
