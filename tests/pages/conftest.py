import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.pages.scene import Scene
from tests.pages.visitor import TABLET, Visitor

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No browser: this test needs Chromium on PATH.")
    expect.set_options(timeout=20_000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop on this thread, which Django would take for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=found, args=_QUIET)


@pytest.fixture
def report_folder(settings, tmp_path):
    settings.PITBOOK_HOME = tmp_path


@pytest.fixture
def scene(db, clock, report_folder):
    return Scene(clock)


@pytest.fixture
def visit(browser, live_server):
    """`visit(staff)` is that person, signed in at a browser of their own; `visit()` is a stranger."""
    visitors = []

    def arrive(staff=None, *, size=TABLET, **options):
        visitors.append(Visitor(browser.new_context(base_url=live_server.url, viewport=size, **options)))
        if staff:
            visitors[-1].sign_in_as(staff)
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        visitor.page.context.close()
    assert [error for visitor in visitors for error in visitor.errors] == []
