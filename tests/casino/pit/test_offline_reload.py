"""Reloading the console while the server is stopped."""

import shutil
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from django.contrib.sessions.models import Session
from django.contrib.staticfiles import finders
from playwright.sync_api import expect

from tables.models import Hand
from tests.casino.ops.installation import eventually
from tests.casino.pit.console import Console
from tests.casino.pit.server import Server, bad_gateway
from tests.casino.pit.visitor import TABLET, Visitor
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, Staff


@pytest.fixture
def server(transactional_db, _quiet_server):
    server = Server()
    yield server
    server.stop()


@pytest.fixture
def tablet(browser, server, dealer):
    with browser.new_context(base_url=server.url, viewport=TABLET) as context:
        visitor = Visitor(context)
        visitor.sign_in_as(dealer)
        yield visitor


def open_console(tablet, code="BAC-1"):
    console = Console(tablet, code).open()
    expect(tablet.page.locator("html")).to_have_attribute("data-copy", "saved")
    return console


def assert_does_not_load(tablet, server):
    """A copy that has lapsed may load unseen, and then gives way to the browser's own error page too."""
    server.stop()
    page = tablet.page.context.new_page()
    with page.expect_event("framenavigated", lambda frame: frame.url.startswith("chrome-error:")):
        page.evaluate("(url) => { location = url; }", f"{server.url}/deal/BAC-1")


@pytest.mark.parametrize("outage", [Server.stop, Server.hang, lambda server: server.start(bad_gateway)])
def test_dealing_goes_on_after_a_reload_with_no_server(tablet, server, boss, dealer, outage):
    game = Game("百家樂 #1'$&", boss, boss)
    game.path = f"/tables/{quote(game.code)}"
    game.start().sit(1, "P1001", buy_in="1000")
    console = open_console(tablet, game.code)
    console.deal(BANKER_WINS, (1, "banker", "200"))

    outage(server)
    tablet.page.reload()
    expect(console.root).to_contain_text("Shoe 1, hand 2")
    expect(console.seat(1)).to_contain_text("Owes 10.00")
    console.deal(PLAYER_WINS, (1, "player", "50"), wait=False)
    expect(console.link).to_contain_text("Offline")

    server.start()
    console.sync()
    console.all_sent()
    assert list(Hand.objects.order_by("number").values_list("number", "winner")) == [(1, "banker"), (2, "player")]


def test_a_hand_dealt_in_the_copy_carries_the_time_at_which_it_was_dealt(tablet, server, game, time_machine):
    tablet.page.clock.install(time=datetime(2020, 1, 1, tzinfo=UTC))
    console = open_console(tablet)
    server.stop()
    tablet.page.clock.fast_forward("20:00")
    time_machine.move_to(later := datetime.now(UTC) + timedelta(minutes=20))
    tablet.page.reload()
    console.deal(BANKER_WINS, wait=False)
    server.start()
    console.sync()
    console.all_sent()
    assert abs(Hand.objects.get().occurred_at - later) < timedelta(minutes=2)


@pytest.mark.parametrize("connected", [True, False])
def test_signing_out_drops_the_copy(tablet, server, game, connected):
    open_console(tablet)
    if not connected:
        server.stop()
    tablet.page.locator(".menu summary").click()
    tablet.press("Sign out")
    if connected:
        tablet.sees("Sign in")
        eventually(lambda: tablet.page.evaluate("caches.keys()") == [])
    assert_does_not_load(tablet, server)


def test_the_next_dealer_does_not_get_the_last_ones_copy(tablet, server, game):
    open_console(tablet)
    relief = Staff("relief", "dealer")
    tablet.page.context.clear_cookies(name="sessionid")
    tablet.sign_in_as(relief)
    assert_does_not_load(tablet, server)


def test_a_sign_in_that_the_server_has_ended_takes_the_copy_with_it(tablet, server, game):
    console = open_console(tablet)
    Session.objects.all().delete()
    console.sync()
    expect(console.link).to_contain_text("Signed out")
    eventually(lambda: tablet.page.evaluate("caches.keys()") == [])
    assert_does_not_load(tablet, server)


@pytest.mark.parametrize("lapse", ["browser closed", "idle"])
def test_the_copy_lapses_as_the_sign_in_would(tablet, server, game, lapse):
    tablet.page.clock.install()
    open_console(tablet)
    server.stop()
    if lapse == "idle":
        tablet.page.clock.fast_forward("01:01:00")
    else:
        context = tablet.page.context
        for cookie in context.cookies():
            if cookie["expires"] == -1:
                context.clear_cookies(name=cookie["name"])
    assert_does_not_load(tablet, server)


@pytest.mark.parametrize("during_outage", [False, True])
def test_an_upgrade_replaces_the_code_and_its_copy(tablet, server, game, settings, tmp_path, during_outage):
    open_console(tablet)
    console = open_console(tablet)
    server.stop()
    if during_outage:
        tablet.page.reload()
        expect(console.link).to_contain_text("Offline")
    script = tmp_path / "pit/console/dom.js"
    script.parent.mkdir(parents=True)
    shutil.copy(finders.find("pit/console/dom.js"), script)
    script.write_text(f"{script.read_text()}\ndocument.body.dataset.release = 'new';")
    settings.STATICFILES_DIRS = [tmp_path]
    server.start()

    console.sync() if during_outage else tablet.page.reload()
    expect(tablet.page.locator("body")).to_have_attribute("data-release", "new")
    expect(tablet.page.locator("html")).to_have_attribute("data-copy", "saved")
    server.stop()
    tablet.page.reload()
    expect(tablet.page.locator("body")).to_have_attribute("data-release", "new")
