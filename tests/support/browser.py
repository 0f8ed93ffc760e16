"""Chromium, as installed on this machine, driven by Playwright."""

import os
import shutil
import threading

import pytest
from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from tests.support.pages import PASSWORD, pages_of

LAPTOP = {"width": 1366, "height": 850}
PHONE = {"width": 390, "height": 844}

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def chromium():
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def new_page(chromium):
    """Opens a page with cookies of its own. Keywords go to Playwright's `new_context`."""
    contexts = []

    def open_page(**options):
        context = chromium.new_context(**{"viewport": LAPTOP, "locale": "en-GB", **options})
        contexts.append(context)
        context.set_default_timeout(_PATIENCE_MS)
        # Asked for this path, Label Studio's server would call GitHub.
        context.route("**/heidi-tips*", lambda route: route.abort())
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def site(live):
    server = make_server("127.0.0.1", 0, pages_of(live), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


def log_in(page, name):
    page.fill("#name", name)
    page.fill("#password", PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")
