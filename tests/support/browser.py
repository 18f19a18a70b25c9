"""A real headless Chromium, in which a console error or a network request fails the test."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        assert path, "Chromium is needed. Install it with: sudo apt-get install chromium"
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def watched_page(browser, width=1280, height=800):
    page, problems = browser.new_page(viewport={"width": width, "height": height}), []
    page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("dialog", lambda dialog: problems.append(dialog.message))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
    yield page
    page.close()
    assert not problems, problems
