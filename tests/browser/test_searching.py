"""Search with the real model, on a site that indexes by itself."""

import PIL.Image
import pytest
from playwright.sync_api import expect
from skimage import data

from tests.support.browsing import assert_usable, on_screen, still_screenshot, wait_for_image
from tests.support.site import Installation, eventually

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with Installation.migrated(home, IMPASTO_SEARCH_INDEX="1").up() as running:
        yield running


def names(page):
    return page.locator(".result strong, .grid-tile strong").all_inner_texts()


def test_from_an_import_to_a_search_a_subset_and_a_decision(impasto, page, tmp_path):
    cat, cup = PIL.Image.fromarray(data.chelsea()), PIL.Image.fromarray(data.coffee())
    wall = PIL.Image.fromarray(data.brick()).convert("RGB").resize((900, 600))
    wall.paste(cat.resize((270, 180)), (620, 410))
    pictures = {"a": cup, "b": wall, "c": cat, "d": cup.crop((150, 0, 520, 330))}
    for name, picture in pictures.items():
        picture.save(tmp_path / f"{name}.png")
    (tmp_path / "study.toml").write_text("[materials.fur]")
    impasto.json("ingest", "things", tmp_path, "--study", tmp_path / "study.toml")
    page.goto("/p/things/images")
    like = "/api/projects/things/search?like=1"
    eventually(lambda: page.request.get(like).json().get("missing") == 0)

    page.get_by_role("searchbox").fill("eine Katze")
    page.keyboard.press("Enter")
    expect(page.locator(".guess")).to_be_visible()
    assert names(page)[:2] == ["c.png", "b.png"]
    expect(page.locator(".result", has_text="b.png").locator(".match")).to_have_attribute(
        "d", "M540.0 360.0H900.0V600.0H540.0Z"
    )
    assert_usable(page)
    page.get_by_label("Wrong: a.png").click()
    expect(page.get_by_text("1 marked")).to_be_visible()

    page.get_by_text("Save as a subset").click()
    page.get_by_label("How many of the best").fill("2")
    page.get_by_role("button", name="Save these images").click()
    assert_usable(page)
    page.get_by_role("link", name="Decide what they show").click()
    page.get_by_role("button", name="Select all shown").click()
    page.keyboard.press("y")
    expect(page.locator(".verdict.present")).to_have_count(2)
    assert names(page) == ["b.png", "c.png"]
    assert_usable(page)
    page.keyboard.press("u")
    expect(page.locator(".verdict")).to_have_count(0)

    page.get_by_role("link", name="b.png").click()
    wait_for_image(page)
    page.get_by_role("button", name="Like a part").click()
    still_screenshot(page)
    layer = page.locator(".viewer-overlay > g").first
    start, end = on_screen(layer, 630, 415), on_screen(layer, 880, 585)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()
    expect(page.get_by_text("like a part of an image")).to_be_visible()
    expect(page.locator(".guess")).to_be_visible()
    assert set(names(page)[:2]) == {"b.png", "c.png"}

    page.goto("/p/things/duplicates")
    expect(page.locator("section", has_text="d.png")).to_contain_text("a.png")
