import pytest
from playwright.sync_api import expect

from tests.support.browsing import dismiss_instructions, save_page, wait_for_image
from tests.support.models import SMALL_DETECTOR, save_shapes


@pytest.mark.weights
def test_densify_audit_approve_and_cancel_a_run(impasto, project, page, tmp_path):
    impasto.json("ingest", project, *save_shapes(tmp_path, unlabelled=1))
    impasto.json("train", project, "detector", *SMALL_DETECTOR)
    page.goto(f"/p/{project}/models")
    page.get_by_role("link", name="v1").click()
    expect(page.locator(".curve polyline")).to_be_visible()
    expect(page.locator(".comparison")).to_have_count(4)
    version_url = page.url

    page.get_by_role("button", name="Add its regions").click()
    page.get_by_role("button", name="Audit 100 of each").click(timeout=120_000)
    count = int(page.get_by_text("still await").inner_text().split()[0])
    page.goto(f"/p/{project}/")
    page.locator("[data-stage=audit]").get_by_role("link", name=f"{count} open").click()
    dismiss_instructions(page)
    for number in range(count):
        expect(page.get_by_text(f"{number + 1} of {count} on this page")).to_be_visible()
        wait_for_image(page)
        page.keyboard.press("b" if number == 0 else "g")
    save_page(page)
    page.goto(version_url)
    expect(page.locator("#audit .figure")).to_contain_text(f"{round(100 - 100 / count)}% good")

    page.goto(f"/p/{project}/")
    page.locator(".tile", has_text="model").first.click()
    expect(page.get_by_text("model, verified").first).to_be_visible()
    page.get_by_role("button", name="Approve the outline").first.click()
    expect(page.get_by_role("button", name="Take back approval")).to_be_visible()

    page.get_by_role("link", name="Models").click()
    page.get_by_role("button", name="Train dinov2").click()
    expect(page.get_by_role("heading", name="Detector v2 running")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible(timeout=120_000)
