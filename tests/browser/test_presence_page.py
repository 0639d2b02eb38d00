import pytest
from playwright.sync_api import expect

from tests.support.browsing import dismiss_instructions, open_stage, save_page
from tests.support.pictures import save_pictures
from tests.support.site import eventually


@pytest.fixture
def ingest(impasto, project, tmp_path):
    def run(count, study="solo"):
        impasto.json("ingest", project, save_pictures(tmp_path, count), "--study", study)

    return run


def choices(impasto, project):
    return {row["source_name"]: row["choice"] for row in impasto.table(project, "answers")}


def test_an_image_that_failed_or_was_never_in_view_is_not_a_no(ingest, page, impasto, project):
    ingest(40)

    def lose_the_second_picture(route):
        reply = route.fetch()
        if reply.status == 200:
            page.route(f"**{reply.json()['items'][1]['thumbnail']}", lambda its: its.abort())
        route.fulfill(response=reply)

    page.route("**/api/work/pages", lose_the_second_picture, times=1)
    open_stage(page, project, "presence")
    expect(page.get_by_text("This image did not load").nth(1)).to_be_visible()
    expect(page.locator("[data-text=summary]")).to_contain_text("14 of 40 seen")
    with page.expect_response("**/submit"):
        page.get_by_role("button", name="Save those seen").click()

    assert choices(impasto, project) == {f"{n:02}.png": "no" for n in range(15) if n != 1}


def test_a_page_can_be_done_by_keyboard_alone(ingest, page, impasto, project):
    ingest(20)
    open_stage(page, project, "presence")
    expect(page.locator("[data-text=summary]")).to_contain_text("15 of 20 seen")
    for key in ("ArrowRight", "ArrowRight", "Space", "e", "ArrowRight", "Space", "Escape"):
        page.keyboard.press(key)
    page.keyboard.press("Enter")
    save_page(page)

    answers = choices(impasto, project)
    assert len(answers) == 20
    assert [name for name in answers if answers[name] == "yes"] == ["01.png", "02.png"]


def test_work_survives_a_reload_and_a_dropped_connection(ingest, page, impasto, project):
    ingest(3)
    open_stage(page, project, "presence")
    page.get_by_alt_text("Image 2").click()
    page.reload()
    expect(page.locator(".pick").nth(1)).to_have_attribute("aria-pressed", "true")

    page.route("**/submit", lambda route: route.abort())
    page.get_by_role("button", name="Save page").click()
    expect(page.locator("#save-state")).to_contain_text("Not saved yet")
    assert choices(impasto, project) == {}

    page.reload()
    expect(page.locator("#save-state")).to_contain_text("Not saved yet")
    page.unroute("**/submit")
    expect(page.locator("#save-state")).to_have_text("Saved")
    assert choices(impasto, project) == {"00.png": "no", "01.png": "yes", "02.png": "no"}


def test_a_double_click_and_a_lost_reply_make_one_submission(ingest, page, impasto, project):
    replies = []

    def lose_the_first_reply(route):
        replies.append(route.fetch())
        return route.fulfill(response=replies[-1]) if len(replies) > 1 else route.abort()

    ingest(3)
    page.route("**/submit", lose_the_first_reply)
    open_stage(page, project, "presence")
    page.get_by_role("button", name="Save page").dblclick()

    expect(page.locator(".ask")).to_contain_text("ceramic")
    assert [row["material"] for row in impasto.table(project, "answers")] == ["animal"] * 3
    assert replies[0].json() == replies[1].json()


def test_a_second_press_does_not_save_the_next_page(ingest, page, project):
    ingest(2)
    open_stage(page, project, "presence")
    # On the page's own clock: the press comes 400 ms after the next page appears.
    page.evaluate("""() => new MutationObserver((_, observer) => {
        if (!document.querySelector(".ask")?.textContent.includes("ceramic")) return;
        observer.disconnect();
        const press = new KeyboardEvent("keydown", {key: "Enter", bubbles: true});
        setTimeout(() => document.body.dispatchEvent(press), 400);
    }).observe(document.body, {childList: true, subtree: true})""")
    save_page(page)

    expect(page.locator(".ask")).to_contain_text("ceramic")
    expect(page.locator("[data-next]")).to_be_enabled()
    expect(page.locator(".ask")).to_contain_text("ceramic")


def test_an_unsent_page_keeps_the_worker_in_its_stage(ingest, page, project):
    ingest(1)
    open_stage(page, project, "presence")
    page.route("**/submit", lambda route: route.abort())
    page.get_by_role("button", name="Save page").click()
    page.get_by_role("button", name="Fine labels").click()
    expect(page.locator("#toast")).to_contain_text("not reached the server")

    page.unroute("**/submit")
    expect(page.locator(".ask")).to_contain_text("ceramic")


@pytest.mark.parametrize("how", ["key", "pointer"])
def test_pressing_on_and_on_shows_every_image_and_saves_nothing(ingest, page, project, how):
    ingest(20)
    sent = []
    page.on("request", lambda request: request.url.endswith("submit") and sent.append(request))
    open_stage(page, project, "presence")
    button = page.locator("[data-next]").bounding_box()
    while not sent and not page.get_by_text("Look this over").is_visible():
        if how == "key":
            page.keyboard.press("Enter")
        else:
            page.mouse.click(button["x"] + button["width"] - 9, button["y"] + 9)
        page.wait_for_timeout(200)

    assert not sent
    expect(page.locator("[data-text=summary]")).to_contain_text("20 of 20 seen")
    save_page(page)


def test_an_untouched_second_tab_leaves_the_draft_alone(ingest, page, project):
    ingest(2)
    open_stage(page, project, "presence")
    second = page.context.new_page()
    second.goto(page.url)
    expect(second.locator(".choice")).to_have_count(2)
    page.get_by_alt_text("Image 2").click()
    second.get_by_role("button", name="Fine labels").click()
    expect(second.get_by_text("Nothing to do here")).to_be_attached()

    page.reload()
    expect(page.locator(".pick").nth(1)).to_have_attribute("aria-pressed", "true")


def test_a_phone_on_its_side_can_finish_a_page(ingest, new_page, project):
    ingest(4)
    page = new_page(viewport={"width": 667, "height": 331}, has_touch=True, is_mobile=True)
    open_stage(page, project, "presence")
    expect(page.locator("[data-text=summary]")).to_contain_text("2 of 4 seen")
    page.locator(".choice").last.scroll_into_view_if_needed()
    expect(page.locator("[data-text=summary]")).to_contain_text("4 of 4 seen")


FETCHED = "performance.getEntriesByType('resource').filter(it => it.name.includes('thumbnails'))"


def mark_the_first_image(page):
    expect(page.locator("[data-text=summary]")).to_contain_text("1 of 1 seen")
    page.get_by_alt_text("Image 1").click()
    expect(page.locator("[data-text=summary]")).to_contain_text("1 marked yes")


def test_the_next_pages_images_are_fetched_while_this_one_is_worked_on(
    ingest, page, project, tmp_path_factory
):
    study = tmp_path_factory.mktemp("study") / "study.toml"
    study.write_text("presence.page_size = 1\n[materials.wax]")
    ingest(2, study)
    open_stage(page, project, "presence")
    mark_the_first_image(page)
    eventually(lambda: page.evaluate(f"new Set({FETCHED}.map(it => it.name)).size") == 2)
    expect(page.locator(".choices img")).to_have_count(1)


def test_a_picture_is_sent_once_however_many_labels_it_is_asked_about(ingest, page, project):
    ingest(1)
    open_stage(page, project, "presence")
    mark_the_first_image(page)
    save_page(page)

    expect(page.locator(".ask")).to_contain_text("ceramic")
    expect(page.get_by_alt_text("Image 1")).not_to_have_js_property("naturalWidth", 0)
    assert page.evaluate(f"{FETCHED}.filter(it => it.transferSize).length") == 1


def test_an_invited_worker_is_their_link_until_it_is_revoked(ingest, page, new_page, project):
    ingest(1, "paper")
    page.goto(f"/p/{project}/workers")
    page.locator("textarea").fill("First")
    page.get_by_label("A contact").fill("The lab")
    page.get_by_role("button", name="Make links").click()
    link = page.get_by_label("Link for First").input_value()

    asked = set()
    for _ in range(2):
        fresh_browser = new_page(storage_state=None)
        fresh_browser.goto(link)
        if not asked:
            fresh_browser.get_by_role("button", name="I agree").click()
        dismiss_instructions(fresh_browser)
        asked.add(fresh_browser.locator(".ask").inner_text())
        save_page(fresh_browser)
        assert fresh_browser.context.cookies() == []
    assert len(asked) == 2

    page.get_by_role("link", name="First").click()
    page.get_by_role("button", name="Revoke").click()
    fresh_browser.get_by_role("button", name="Save page").click()
    expect(fresh_browser.get_by_text("This link no longer works")).to_be_visible()
