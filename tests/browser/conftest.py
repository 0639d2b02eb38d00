"""Chromium against a real `impasto up`, with its Celery workers."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import parts
from tests.support.browsing import QUIET
from tests.support.site import Installation

# For a busy machine. Only a test that fails waits so long.
PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


# Not for the session: while Playwright runs, Django refuses database calls in this thread.
@pytest.fixture(scope="module")
def chromium():
    path = parts.chromium_path()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """Shared, as each test makes a project of its own. A module that needs more overrides it."""
    with Installation.migrated(tmp_path_factory.mktemp("home")).up() as running:
        yield running


@pytest.fixture(scope="module")
def impasto(site):
    return site.installation


@pytest.fixture(scope="module")
def signed_in(chromium, site, impasto):
    """Options for a browser context with the owner's session."""
    with chromium.new_context() as context:
        context.new_page().goto(impasto.json("link")["sign_in"])
        return {"base_url": site.url, "storage_state": context.storage_state()}


@pytest.fixture
def new_page(chromium, signed_in):
    contexts, errors = [], []

    def open_page(**options):
        defaults = signed_in | {"viewport": {"width": 1280, "height": 800}}
        contexts.append(chromium.new_context(**defaults | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", errors.append)
        page.on(
            "console", lambda line: "Content Security Policy" in line.text and errors.append(line)
        )
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def project(request):
    """A project name of this test's own."""
    return re.sub(r"\W+", "-", request.node.name)[5:80].strip("-_")
