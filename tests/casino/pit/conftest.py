import os
import shutil
import threading
import time

import pytest
from django.core.signals import request_finished, request_started
from django.db import connection
from playwright.sync_api import expect, sync_playwright

from tests.casino.ops.installation import eventually
from tests.casino.pit.scene import Scene
from tests.casino.pit.visitor import TABLET, Visitor
from tests.support.recordings import recorded

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# A full Chromium builds its address bar as two web pages for every visitor. The last `--disable-features` replaces
# Playwright's own, so this repeats those of its list that keep the browser quiet and its navigation predictable.
_LIGHT = [
    "--disable-gpu",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    "AimEnabled,AvoidUnnecessaryBeforeUnloadCheckSync,AvoidCorsURLLoaderRestartOnRedirect,DestroyProfileOnBrowserClose,"
    "HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,Translate",
]
_recorded_scene = recorded(Scene)


@pytest.fixture(scope="package")
def browser():
    # The headless shell opens a page in a quarter of the time.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No browser: this test needs Chromium on PATH.")
    # Under Playwright's event loop Django opens another connection, and this one would go stale.
    connection.close()
    expect.set_options(timeout=20_000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop on this thread, which Django would take for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=found, args=[*_QUIET, *_LIGHT])
        # So would that other one, before the next browser starts.
        connection.close()


@pytest.fixture
def report_folder(settings, tmp_path):
    settings.PITBOOK_HOME = tmp_path


@pytest.fixture
def scene(db, clock, report_folder):
    return _recorded_scene(clock)


@pytest.fixture
def _quiet_server():
    """A request that outlives its browser could write to the next test's database."""
    under_way = set()

    def began(**kwargs):
        under_way.add(threading.get_ident())

    def ended(**kwargs):
        under_way.discard(threading.get_ident())

    request_started.connect(began)
    request_finished.connect(ended)
    yield
    # One that has just arrived needs a moment to begin.
    time.sleep(0.05)
    eventually(lambda: not under_way & {thread.ident for thread in threading.enumerate()})
    request_started.disconnect(began)
    request_finished.disconnect(ended)


@pytest.fixture
def visit(browser, live_server, _quiet_server):
    """`visit(staff)` is that person, signed in at a browser of their own; `visit()` is a stranger."""
    visitors = []

    def arrive(staff=None, *, size=TABLET, **options):
        visitors.append(Visitor(browser.new_context(base_url=live_server.url, viewport=size, **options)))
        if staff:
            visitors[-1].arrive_signed_in(staff, live_server.url)
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        visitor.page.context.close()
    # An outage that begins while the console's service worker is being fetched is logged, and does no harm.
    errors = [error for visitor in visitors for error in visitor.errors if "when fetching the script" not in error]
    assert errors == []
