"""The outline that appears as people click, from the site's own model service."""

import json
from functools import partial

import psutil
import pytest
from playwright.sync_api import expect

from datasets import masks
from tests.support.browsing import (
    assert_usable,
    on_screen,
    open_stage,
    red_box_on_screen,
    save_page,
    still_screenshot,
    wait_for_image,
)
from tests.support.outlines import mask_of
from tests.support.pictures import ellipse_picture, extreme_points

SIZE, BOX = (400, 300), (100, 80, 300, 220)
# In the box, and off the ellipse.
CORNER = (108, 86)
SHOWN = ".live-outline:not(.is-outdated) path:last-child"


@pytest.fixture(autouse=True)
def an_image_with_wax(impasto, project, tmp_path):
    ellipse_picture(SIZE, BOX).save(tmp_path / "0.png")
    images = [{"id": 0, "file_name": "0.png", "pos_category_ids": [1]}]
    coco, study = tmp_path / "coco.json", tmp_path / "study.toml"
    coco.write_text(json.dumps({"categories": [{"id": 1, "name": "wax"}], "images": images}))
    study.write_text("[materials.wax]")
    impasto.json("ingest", project, tmp_path, "--annotations", coco, "--study", study)


def placing(page):
    """A function from the image's pixels to the screen's. Nothing may cover the ellipse yet."""
    wait_for_image(page)
    page.mouse.move(1, 1)
    x0, y0, x1, _ = red_box_on_screen(page)
    scale = (x1 - x0) / (BOX[2] - BOX[0])
    return lambda x, y: (x0 + (x - BOX[0]) * scale, y0 + (y - BOX[1]) * scale)


def shown_after(page, action, *arguments):
    with page.expect_response(lambda it: "outline-preview" in it.url and "seal" in it.json()) as it:
        action(*arguments)
    return it.value.json()["path"]


def stored_outline(page, project):
    page.goto(f"/p/{project}/review")
    while not (found := page.request.get(f"/api/projects/{project}/review").json()["results"]):
        page.wait_for_timeout(200)
    return found[0]["outline"]


@pytest.mark.weights
def test_a_worker_corrects_by_touch_undoes_and_stores_what_they_saw(new_page, project):
    page = new_page(viewport={"width": 390, "height": 760}, has_touch=True, is_mobile=True)
    open_stage(page, project, "clicks")
    at, outline = placing(page), page.locator(SHOWN)
    for point in extreme_points(BOX):
        page.touchscreen.tap(*at(*point))
    expect(page.locator(".clicks .prompt")).to_contain_text("Is the outline right?")
    first = outline.get_attribute("d")

    cut = shown_after(page, page.touchscreen.tap, *at(200, 150))
    expect(outline).to_have_attribute("d", cut)
    expect(page.locator(".correction.dot.takes")).to_have_count(1)
    page.get_by_role("button", name="Undo").tap()
    expect(outline).to_have_attribute("d", first)
    seen = shown_after(page, page.touchscreen.tap, *at(*CORNER))
    page.reload()
    expect(outline).to_have_attribute("d", seen)

    page.get_by_role("button", name="Another").tap()
    page.locator(".viewer-surface").tap()
    expect(page.locator(".instances li")).to_have_count(2)
    page.keyboard.press("z")
    assert_usable(page)
    save_page(page)
    stored = stored_outline(page, project)
    assert (masks.svg_path(stored["segmentation"]), stored["attention"]) == (seen, "corrected")
    assert mask_of(stored["segmentation"], SIZE)[CORNER[::-1]]


@pytest.mark.weights
def test_a_correction_outlives_the_model_service(page, project, site):
    open_stage(page, project, "clicks")
    at = placing(page)
    for point in extreme_points(BOX):
        page.mouse.click(*at(*point))
    expect(page.locator(SHOWN)).to_be_visible()
    children = psutil.Process(site.process.pid).children()
    [service] = [child for child in children if "models" in child.cmdline()]
    service.kill()
    with page.expect_response("**/outline-preview") as reply:
        page.mouse.click(*at(*CORNER))
    assert reply.value.json()["state"] != "ready"
    save_page(page)

    page.goto(f"/p/{project}/")
    expect(page.locator(".tile .outline")).to_be_visible()
    stored = stored_outline(page, project)
    assert stored["method"] == "sam, corrected"
    assert mask_of(stored["segmentation"], SIZE)[CORNER[::-1]]


@pytest.mark.weights
def test_a_curator_adds_a_region_and_mends_it_by_click_brush_and_eraser(page, project):
    page.goto(f"/p/{project}/images")
    page.get_by_role("link", name="0.png").click()
    wait_for_image(page)
    page.keyboard.press("n")
    at = placing(page)
    for point in extreme_points(BOX):
        page.mouse.click(*at(*point))
    seen = page.locator(SHOWN).get_attribute("d")
    page.keyboard.press("Enter")
    page.get_by_role("option", name="wax").click()
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".region-row")).to_contain_text("Outline: model (sam), seen")
    assert page.locator(".viewer .outline").get_attribute("d") == seen

    page.get_by_role("button", name="Outline", exact=True).click()
    still_screenshot(page)
    at = partial(on_screen, page.locator(".editing > g").first)
    for key, (start, end) in {"e": [(180, 150), (220, 150)], "b": [(310, 150), (330, 150)]}.items():
        page.keyboard.press(key)
        page.mouse.move(*at(*start))
        page.mouse.down()
        page.mouse.move(*at(*end), steps=5)
        page.mouse.up()
    page.keyboard.press("c")
    page.mouse.click(*at(*CORNER))
    expect(page.locator("#edited path")).to_have_count(1)
    assert_usable(page)
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_contain_text("Corrected the outline")

    mask = mask_of(stored_outline(page, project)["segmentation"], SIZE)
    assert mask[CORNER[::-1]]
    assert mask[150, 310:330].all()
    assert not mask[150, 180:220].any()
    assert mask[[140, 160], 180:220].all()
