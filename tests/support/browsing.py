"""Steps that browser tests share. They go by what is on the screen, as a person would."""

import io

import numpy as np
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from tests.support.pictures import red_mask
from tests.support.site import eventually

PHONE_WIDTH = 375
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def open_stage(page, project, stage):
    page.goto(f"/p/{project}/annotate#{stage}")
    dismiss_instructions(page)


def dismiss_instructions(page):
    page.get_by_role("button", name="Got it").click()


def wait_for_image(page):
    page.wait_for_load_state()
    expect(page.locator(".viewer.is-loaded")).to_be_visible()


def save_page(page):
    expect(page.locator("[data-next]:enabled")).to_contain_text("Save")
    with page.expect_response("**/submit") as saved:
        page.keyboard.press("Enter")
    assert saved.value.ok


def still_screenshot(page):
    """The screen once animation and tile loading have stopped."""
    shots = [b""]

    def is_still():
        shots.append(page.screenshot())
        return len(shots) > 3 and shots[-1] == shots[-2] == shots[-3]

    eventually(is_still)
    return Image.open(io.BytesIO(shots[-1])).convert("RGB")


def centre_of(mask):
    ys, xs = np.nonzero(mask)
    assert len(xs), "It is not on the screen"
    return float(xs.mean()) + 0.5, float(ys.mean()) + 0.5


def on_screen(layer, x, y):
    """Where an SVG layer over the viewer draws a point of the image."""
    script = "(g, [x, y]) => new DOMPoint(x, y).matrixTransform(g.getScreenCTM()).toJSON()"
    point = layer.evaluate(script, [x, y])
    return point["x"], point["y"]


def red_box_on_screen(page):
    viewer = page.locator(".viewer").bounding_box()
    mask = red_mask(still_screenshot(page))
    mask[: int(viewer["y"])] = mask[int(viewer["y"] + viewer["height"]) :] = False
    mask[:, int(viewer["x"] + viewer["width"]) :] = False
    ys, xs = np.nonzero(mask)
    return int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1


def faults_of(page):
    """What axe-core finds serious, and anything that a phone would have to scroll sideways to."""
    page.wait_for_load_state()
    size, faults = page.viewport_size, []
    for width in (size["width"], PHONE_WIDTH):
        page.set_viewport_size(size | {"width": width})
        for found in Axe().run(page).response["violations"]:
            if found["impact"] in ("serious", "critical"):
                faults.append((page.url, width, found["id"], found["nodes"][0]["html"][:120]))
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append((page.url, "is too wide"))
    page.set_viewport_size(size)
    return faults


def assert_usable(page):
    faults = faults_of(page)
    assert not faults, faults
