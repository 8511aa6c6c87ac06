"""The console in Safari's engine."""

import shutil

import pytest

from casino.staff import accounts
from tests.casino.ops.installation import eventually
from tests.casino.pit.console import in_deal_order
from tests.casino.pit.server import Server
from tests.casino.pit.test_devices import OUT_OF_SIGHT, fill_a_table
from tests.casino.pit.visitor import PASSWORD
from tests.casino.pit.webkit import ENTER, PROGRAMS, webkit
from tests.support.cast import BANKER_WINS, OPENING_CHIPS, PLAYER_WINS, TIE, Game, findings

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, PROGRAMS)), reason="No WebKit: this test needs Debian's webkit2gtk-driver and xvfb."
)


@pytest.fixture
def server(transactional_db, _quiet_server):
    server = Server()
    yield server
    server.stop()


@pytest.fixture
def tablet(server, tmp_path):
    with webkit(tmp_path) as browser:
        yield browser


def sign_in(tablet, server, dealer):
    accounts.set_password(user=dealer.user, password=PASSWORD)
    tablet.open(server.url)
    tablet.resize(1024, 768)
    tablet.type("[name=username]", "dealer")
    tablet.type("[name=password]", PASSWORD + ENTER)
    tablet.sees("main", "BAC-1")


def press(tablet, action):
    tablet.click(f'#console [data-action="{action}"]')


def submit(tablet, **fields):
    for name, text in fields.items():
        tablet.type(f'dialog[open] [name="{name}"]', text)
    tablet.click("dialog[open] button.primary")
    eventually(lambda: not tablet.text("dialog[open]"), tablet.text)


def bet(tablet, seat, on, amount):
    tablet.click(f'.place[data-seat="{seat}"]')
    tablet.click(f'#wagers [data-value="{on}"]')
    tablet.type("#stake", amount + ENTER)


def deal(tablet, cards, *, pays):
    for rank in in_deal_order(cards):
        tablet.click(f'.keypad [data-value="{rank}"]')
    tablet.sees("#outcome", f"Pay {pays} ")
    press(tablet, "record")
    tablet.sees("#call", "Card to Player")


def test_a_shift_with_an_outage(tablet, server, boss, dealer):
    game = Game("BAC-1", boss, dealer)
    boss.post("/tables/BAC-1/open", chips=OPENING_CHIPS)
    sign_in(tablet, server, dealer)
    tablet.click("[data-take]")
    press(tablet, "startShoe")
    submit(tablet, turned_card="7")
    assert tablet.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(243, 244, 242)"
    assert tablet.evaluate("document.getElementById('old-browser').hidden")
    for seat in (1, 2):
        boss.post("/patrons", patron=f"P100{seat}")
        tablet.click(".place.empty")
        submit(tablet, patron=f"P100{seat}", buy_in="1,000")
    bet(tablet, 1, "banker", "200")
    bet(tablet, 2, "player", "50")
    deal(tablet, BANKER_WINS, pays="200")
    tablet.sees("#link", "All sent")
    eventually(lambda: tablet.evaluate("document.documentElement.dataset.copy") == "saved")

    server.stop()
    press(tablet, "sameBets")
    deal(tablet, PLAYER_WINS, pays="50")
    tablet.reload()
    tablet.sees("#link", "Offline")
    press(tablet, "buyIn")
    submit(tablet, amount="500")
    bet(tablet, 2, "tie", "10")
    deal(tablet, TIE, pays="80")
    server.start()
    tablet.sees("#link", "All sent")

    assert game.owed() == {1: "10.00", 2: "0.00"}
    press(tablet, "endShoe")
    submit(tablet)
    tablet.sees("#link", "All sent")
    # 30,020 less 2,500 of buy-ins, then -200 + 50, +200 - 50 and -80 from the hands, and 10 of commission.
    assert game.tray() == "27450.00"
    assert findings(level="fault") == []


def test_a_full_table_fits_a_small_tablet_either_way_up(tablet, server, boss, dealer):
    fill_a_table(boss, dealer)
    sign_in(tablet, server, dealer)
    tablet.open(f"{server.url}/deal/BAC-1")
    tablet.sees("#seats", "Pay 12,525")
    for size in ((1024, 768), (768, 1024)):
        tablet.resize(*size)
        tablet.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
        wanted = "[...document.querySelectorAll('.holder, .payout > *, .place')]"
        assert tablet.evaluate(f"({OUT_OF_SIGHT})({wanted})") == [], size
