"""A curator takes mistakes back, while a worker has a page open."""

import pytest
from playwright.sync_api import expect

from tests.support.browsing import assert_usable, open_stage
from tests.support.pictures import save_pictures
from tests.support.site import Installation


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its own, so that any file left in the home is a leftover."""
    with Installation.migrated(tmp_path_factory.mktemp("home")).up() as running:
        yield running


def test_correcting_renaming_and_removing(impasto, project, new_page, tmp_path):
    save_pictures(tmp_path / "in", 3)
    impasto.json("ingest", project, tmp_path / "in")
    worker, page = new_page(), new_page()
    open_stage(worker, project, "presence")

    page.goto(f"/p/{project}/images")
    page.get_by_role("link", name="Remove images").click()
    page.locator(".tile input").first.check()
    assert_usable(page)
    page.get_by_role("button", name="Remove the ticked").click()
    expect(page.get_by_role("main")).to_contain_text("workers can still submit")
    assert_usable(page)
    page.get_by_role("button", name="Remove for good").click()
    expect(page.get_by_role("alert")).to_contain_text("Removed 1 image")

    worker.reload()
    expect(worker.get_by_text("Taken off this page").filter(visible=True)).to_have_count(1)
    with worker.expect_response("**/submit") as saved:
        worker.get_by_role("button", name="Save page").click()
    assert saved.value.json()["saved_answers"] == 2

    page.locator(".wall .tile").first.click()
    page.get_by_role("link", name="Correct the details").click()
    page.get_by_label("Date", exact=True).fill("ca. 1650")
    assert_usable(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("main")).to_contain_text("ca. 1650")

    page.goto(f"/p/{project}/housekeeping")
    page.get_by_label("Name").fill("A better name")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("alert")).to_contain_text("A better name")
    assert_usable(page)
    page.get_by_role("link", name="Remove the project").click()
    page.get_by_role("button", name="Remove for good").click()
    expect(page.get_by_role("alert")).to_contain_text("Removed the project")
    assert not any(path.is_file() for path in (impasto.home / "files").rglob("*"))
