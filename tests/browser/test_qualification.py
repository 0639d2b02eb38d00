"""A stranger from consent to suspension, and the curator who watches."""

import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browsing import dismiss_instructions, save_page
from tests.support.site import eventually

STUDY = """
preset = "paper"
consent.contact = "The lab"
presence = {page_size = 6, test_size = 4, votes = 3}
quality = {gold_rate = 0.5, tutorial_size = 2, all_votes_share = 0}
[materials.rust]
"""
IMAGES, KNOWN = 32, 18
IS_RED = """image => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.drawImage(image, 0, 0, 1, 1);
    return pen.getImageData(0, 0, 1, 1).data[0] > 128;
}"""


@pytest.fixture
def link(impasto, project, page, tmp_path):
    """Red images show rust. The curator makes gold of the known ones, and invites a worker."""
    images = []
    for n in range(IMAGES):
        Image.new("RGB", (120 + n, 80), (200 if n % 2 else 40, 60, 90)).save(tmp_path / f"{n}.png")
        known = {"pos_category_ids" if n % 2 else "neg_category_ids": [1]} if n < KNOWN else {}
        images.append({"id": n, "file_name": f"{n}.png"} | known)
    coco, study = tmp_path / "coco.json", tmp_path / "study.toml"
    coco.write_text(json.dumps({"categories": [{"id": 1, "name": "rust"}], "images": images}))
    study.write_text(STUDY)
    impasto.json("ingest", project, tmp_path, "--annotations", coco, "--study", study)

    page.goto(f"/p/{project}/gold")
    expect(page.get_by_text("need 5 more with the answer “yes”")).to_be_visible()
    for made in range(1, KNOWN + 1):
        page.get_by_role("button", name="Make gold").first.click()
        expect(page.get_by_role("heading", name=f"In use: {made}")).to_be_visible()
    page.get_by_role("link", name="Workers").click()
    page.locator("textarea").fill("First")
    page.get_by_role("button", name="Make links").click()
    return page.get_by_label("Link for First").input_value()


def join(new_page, link):
    worker = new_page(storage_state=None)
    worker.goto(f"{link}#presence")
    expect(worker.locator("#consent")).to_contain_text("nudity")
    worker.get_by_role("button", name="I agree").click()
    dismiss_instructions(worker)
    return worker


def answer_page(worker, *, truthfully):
    expect(worker.locator("#stage:not([inert]) [data-next]")).to_contain_text("Save")
    for image in worker.locator(".choice img").all():
        if image.evaluate(IS_RED) == truthfully:
            image.click()
    page = worker.locator(".presence").element_handle()
    save_page(worker)
    eventually(lambda: not page.evaluate("element => element.isConnected"))


def test_tutorial_test_qualification_and_suspension(link, page, new_page):
    worker = join(new_page, link)
    expect(worker.locator("#banner")).to_contain_text("Practice")
    answer_page(worker, truthfully=False)
    expect(worker.get_by_text("This image shows rust. You said no.")).to_be_visible()
    worker.get_by_role("button", name="Continue").click()

    expect(worker.locator("#banner")).to_contain_text("Test of 4 questions. Get 80% right")
    answer_page(worker, truthfully=True)
    expect(worker.get_by_role("heading", name="You passed, with 4 of 4 right")).to_be_visible()
    worker.get_by_role("button", name="Continue").click()
    page.reload()
    expect(page.locator("tbody td").nth(1)).to_contain_text("qualified")

    answer_page(worker, truthfully=False)
    expect(worker.locator(".presence")).to_be_visible()
    answer_page(worker, truthfully=False)
    expect(worker.get_by_text("Presence is closed to you")).to_be_visible()

    page.get_by_role("link", name="First").click()
    expect(page.locator("[data-stage=presence]")).to_contain_text("suspended")
    expect(page.get_by_text("Gold: wrong")).to_have_count(6)
    page.get_by_role("link", name="Undo their work").click()
    expect(page.get_by_text("6 answers stop counting")).to_be_visible()
    page.get_by_label("Reason").fill("Wrong on purpose")
    page.get_by_role("button", name="Undo their work").click()
    expect(page.get_by_role("row", name="Work undone")).to_contain_text("Wrong on purpose")


def test_a_worker_reports_an_image_and_withdraws(link, page, new_page, project):
    worker = join(new_page, link)
    worker.locator(".choice").first.hover()
    worker.get_by_role("button", name="Report a problem").first.click()
    worker.get_by_label("upsetting").check()
    worker.get_by_role("button", name="Send the report").click()
    expect(worker.locator(".choice.is-gone")).to_have_count(1)

    worker.get_by_role("button", name="Consent").click()
    worker.get_by_text("I want to withdraw").click()
    worker.get_by_label("answers to be removed").check()
    worker.get_by_role("button", name="Withdraw").click()
    expect(worker.get_by_text("You have withdrawn")).to_be_visible()

    page.goto(f"/p/{project}/flags")
    expect(page.get_by_text("Upsetting or offensive.")).to_be_visible()
    expect(page.get_by_text("ask for their answers to be removed")).to_be_visible()
