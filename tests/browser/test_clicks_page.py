import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browsing import open_stage, red_box_on_screen, save_page, wait_for_image
from tests.support.pictures import ellipse_picture, extreme_points

SIZE, BOX = (400, 300), (100, 80, 300, 220)


@pytest.fixture(autouse=True)
def two_images_with_wax(impasto, project, tmp_path):
    for number in range(2):
        ellipse_picture((SIZE[0] + number, SIZE[1]), BOX).save(tmp_path / f"{number}.png")
    images = [{"id": n, "file_name": f"{n}.png", "pos_category_ids": [1]} for n in range(2)]
    coco, study = tmp_path / "coco.json", tmp_path / "study.toml"
    coco.write_text(json.dumps({"categories": [{"id": 1, "name": "wax"}], "images": images}))
    study.write_text('clicks.page_size = 2\noutlines.method = "grabcut"\n[materials.wax]')
    impasto.json("ingest", project, tmp_path, "--annotations", coco, "--study", study)


def begin(page, project):
    """Returns the ellipse's extreme points on the screen."""
    open_stage(page, project, "clicks")
    wait_for_image(page)
    page.mouse.move(1, 1)
    return extreme_points(red_box_on_screen(page))


def stored_instances(impasto, project):
    return [json.loads(row["content"])["instances"] for row in impasto.table(project, "answers")]


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()


def test_points_are_dragged_undone_deleted_and_kept_through_a_reload(page, impasto, project):
    top, right, bottom, left = begin(page, project)
    astray = (top[0] + 50, top[1] + 60)
    for point in (astray, right, bottom, left, (30, 200)):
        page.mouse.dblclick(*point)
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("only 1 point")
    page.keyboard.press("Delete")
    drag(page, astray, top)
    drag(page, left, (40, 300))
    page.keyboard.press("z")

    page.reload()
    wait_for_image(page)
    page.keyboard.press("Enter")
    wait_for_image(page)
    page.keyboard.press("n")
    save_page(page)

    [[points], none] = stored_instances(impasto, project)
    assert np.abs(np.subtract(points, extreme_points(BOX))).max() <= 1
    assert none == []
    page.goto(f"/p/{project}/flags")
    expect(page.get_by_text("Is there wax here?")).to_be_visible()


def test_taps_mark_an_instance_on_a_phone(new_page, impasto, project):
    page = new_page(viewport={"width": 390, "height": 760}, has_touch=True, is_mobile=True)
    for point in begin(page, project):
        page.touchscreen.tap(*point)
    page.get_by_role("button", name="Next").tap()
    with page.expect_response("**/submit"):
        page.get_by_role("button", name="Skip").tap()

    [[points]] = stored_instances(impasto, project)
    assert np.abs(np.subtract(points, extreme_points(BOX))).max() <= 2


def test_the_keyboard_places_points_and_one_past_the_frame_lands_on_it(page, impasto, project):
    begin(page, project)
    for arrow, presses in (("Up", 32), ("Left", 5), ("Down", 20), ("Right", 10)):
        for _ in range(presses):
            page.keyboard.press(f"Arrow{arrow}")
        page.keyboard.press("Space")
    page.keyboard.press("Enter")
    with page.expect_response("**/submit"):
        page.keyboard.press("s")

    [[points]] = stored_instances(impasto, project)
    assert points[0][1] == points[1][1] == 0 < points[2][1]
    assert points[1][0] < points[0][0] < points[3][0]


def test_a_refused_answer_is_shown_and_the_other_work_is_kept(page, impasto, project):
    def spoil(route):
        body = route.request.post_data_json
        body["answers"][0]["content"]["instances"][0][0] = [9999, 0]
        route.fulfill(response=route.fetch(post_data=json.dumps(body)))

    page.route("**/submit", spoil)
    for point in begin(page, project):
        page.mouse.click(*point)
    page.keyboard.press("Enter")
    wait_for_image(page)
    page.keyboard.press("n")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("outside the 400×300 image")

    page.unroute("**/submit")
    page.get_by_role("button", name="Next").click()
    save_page(page)
    assert [len(instances) for instances in stored_instances(impasto, project)] == [1, 0]


def test_an_image_that_did_not_load_cannot_be_called_empty(page, project):
    page.route("**/tiles/**", lambda route: route.abort())
    open_stage(page, project, "clicks")
    expect(page.get_by_role("button", name="did not load")).to_be_visible()
    expect(page.get_by_role("button", name="There is none")).to_be_disabled()

    page.unroute("**/tiles/**")
    page.get_by_role("button", name="did not load").click()
    expect(page.get_by_role("button", name="There is none")).to_be_enabled()
