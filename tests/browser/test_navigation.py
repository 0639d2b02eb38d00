from playwright.sync_api import expect

from tests.support.browsing import PHONE_WIDTH, assert_usable
from tests.support.pictures import save_pictures

# Whatever is in the header and shown lies within the window and within its tab bar.
CUT_OFF = """nav => [...nav.children].filter(it => it.checkVisibility()).filter(it => {
    const own = it.getBoundingClientRect(), bar = nav.getBoundingClientRect();
    return own.left < bar.left - 1 || own.right > Math.min(bar.right, innerWidth) + 1;
}).map(it => it.textContent)"""


def test_no_tab_is_cut_off_and_every_one_is_reached_by_keyboard(impasto, project, page, tmp_path):
    impasto.json("ingest", project, save_pictures(tmp_path, 1), "--study", "paper")
    page.goto(f"/p/{project}/")
    tabs = page.get_by_role("navigation", name="Project")
    for width in (1400, 1217, 1100, 720):
        page.set_viewport_size({"width": width, "height": 800})
        expect(tabs.get_by_role("link")).to_have_count(9)
        assert tabs.evaluate(CUT_OFF) == []

    page.set_viewport_size({"width": PHONE_WIDTH, "height": 800})
    expect(tabs.get_by_role("link")).to_have_count(1)
    tabs.get_by_role("link").focus()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(tabs.get_by_role("link")).to_have_count(10)
    assert_usable(page)
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(tabs.locator("[aria-current]")).to_have_text("Workers")
    assert tabs.evaluate(CUT_OFF) == []


def test_the_menu_is_closed_on_an_images_page_which_has_menus_of_its_own(
    impasto, project, page, tmp_path
):
    impasto.json("ingest", project, save_pictures(tmp_path, 1))
    page.goto(f"/p/{project}/images")
    page.locator("main a[href*='/images/']").first.click()
    expect(page.get_by_role("button", name="Add a region")).to_be_visible()
    expect(page.locator("#more")).to_be_hidden()
