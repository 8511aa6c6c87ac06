"""Every list comes a page at a time, can be searched, and takes as many queries however long it is."""

import re
from urllib.parse import urljoin

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from casino.pit import lists
from tables.models import Patron
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game

ROUNDS = 6


def play_a_day(clock, boss, cage, games, number):
    """One of everything, on the `number`th of April. Odd days are at BAC-1 and even ones at BAC-2."""
    clock(f"2026-04-{number:02} 20:00")
    game, card = games[(number - 1) % 2].start(), f"P{number}"
    boss.post("/patrons", patron=card, name=f"Guest {'abcdef'[number - 1] * 3}", credit_limit="1000")
    game.sit(1, card, buy_in="100")
    game.sit(2, "REGULAR")
    boss.post(f"{game.path}/seats/1/marker", amount="500")
    cage.post("/cage/marker-payments", patron=card, amount="100")
    game.deal(BANKER_WINS, (1, "banker", "100"), (2, "banker", "100"))
    for seat in (1, 2):
        game.leave(seat, paid="0")
    slip = boss.post(f"{game.path}/fills", chips={"100": 1})["id"]
    boss.post(f"/slips/{slip}/void", reason="Not needed")
    game.close()
    cage.post(f"{game.path}/drop", counted="100")


def rows(page, table=-1):
    """The rows of one of the page's tables, as HTML."""
    body = page.html.split("<tbody>")[1:][table].partition("</tbody>")[0]
    return [] if "colspan" in body else body.split("<tr")[1:]


@pytest.fixture
def short_pages(monkeypatch):
    monkeypatch.setitem(lists.paginated.__kwdefaults__, "per_page", 4)
    monkeypatch.setattr("casino.pit.views.patrons._VISITS_PER_PAGE", 4)


@pytest.mark.slow
def test_every_list_is_paged_and_searched_in_a_fixed_number_of_queries(clock, boss, cage, short_pages):
    games, reader = [Game(code, boss, boss) for code in ("BAC-1", "BAC-2")], Reader(boss)
    play_a_day(clock, boss, cage, games, 1)
    regular = f"/patrons/{Patron.objects.get(card='REGULAR').pk}"
    day = {"first": "2026-04-02", "last": "2026-04-03"}
    # Each list's length, and searches with how many rows each finds.
    expected = {
        "/cage/slips": (6, [({"number": 5}, 1), ({"table": "BAC-2"}, 3), (day, 2), ({"only": "issued"}, 0)]),
        "/cage/counts": (6, [({"number": 3}, 2), ({"table": "BAC-2"}, 3), (day, 2)]),
        "/cage/tray-counts": (12, [({"purpose": "closer", "table": "BAC-1"}, 3), (day, 4)]),
        "/cage/buy-ins": (6, [({"patron": "p3"}, 1), ({"seat": "2"}, 0), (day, 2)]),
        "/cage/markers": (6, [({"number": 2}, 1), ({"patron": "guest ccc"}, 1), (day, 2), ({"only": "paid"}, 0)]),
        "/cage/payments": (6, [({"marker": 2}, 1), ({"patron": "P4"}, 1), (day, 2), ({"by": "boss"}, 0)]),
        "/hands": (6, [({"shoe": 2, "number": 1}, 2), (day, 2)]),
        "/hands/shoes": (6, [({"number": "2"}, 2), ({"table": "BAC-1"}, 3), (day, 2)]),
        "/patrons": (7, [({"q": "bbb"}, 1)]),
        "/patrons/debts": (18, [({"patron": "P2"}, 2), ({"kind": "marker", "number": 3}, 1), (day, 6)]),
        "/ledger/accounts?kind=markers": (6, [({"kind": "markers", "patron": "P5"}, 1)]),
        regular: (6, [({"table": "BAC-1"}, 3), (day, 2)]),
    }

    def queries():
        reader.client.force_login(boss.user)
        reader.open("/floor")
        found = {}
        for url in (*expected, "/ledger/entries"):
            with CaptureQueriesContext(connection) as captured:
                reader.open(url)
            found[url] = len(captured)
        return found

    at_first = queries()
    for number in range(2, ROUNDS + 1):
        play_a_day(clock, boss, cage, games, number)
    assert queries() == at_first

    def all_rows(page):
        following = dict(page.links).get("Next page")
        assert len(rows(page)) <= 4
        return rows(page) + (all_rows(reader.open(urljoin(page.url, following))) if following else [])

    for url, (length, searches) in expected.items():
        assert len(set(all_rows(reader.open(url)))) == length, url
        for query, found in searches:
            assert len(all_rows(reader.open(url.partition("?")[0], **query))) == found, (url, query)


def test_two_lists_on_a_page_turn_their_own_pages(boss, cage, game):
    for _slip in range(21):
        boss.post(f"{game.path}/fills", chips={"100": 1})
    boss.post(f"{game.path}/count", chips={"100": 300})
    teller = Reader(cage)
    page = teller.open("/cage" + teller.open("/cage").link("Next page"))
    assert [len(rows(page, table)) for table in (0, 1)] == [1, 1]
    assert "Fill 21" in page.text
    assert 'hx-get="/cage?page=2"' in page.html


def test_a_whole_card_number_finds_that_patron_alone(cage):
    for card in ("P1", "P10"):
        cage.post("/cage/opening-markers", patron=card, amount="5")
    assert [len(rows(Reader(cage).open("/cage/markers", patron=typed))) for typed in ("P", "p1")] == [2, 1]


@pytest.mark.parametrize("url", ["/cage/markers", "/patrons/debts"])
def test_any_text_may_be_a_markers_old_number(cage, url):
    cage.post("/cage/opening-markers", patron="P1", amount="5", number="two")
    for typed in ("two", "1.5", "1.000", "0", "9" * 30):
        page = Reader(cage).open(url, number=typed)
        assert (page.status, page.alerts, len(rows(page))) == (200, [], typed == "two"), typed


@pytest.mark.parametrize("url", ["/cage/slips", "/cage/counts", "/cage/payments"])
def test_a_number_that_cannot_be_read_says_so(cage, url):
    reader = Reader(cage)
    for typed in ("two", "1.5", "1.000", "0", "9" * 30):
        page = reader.open(url, number=typed)
        assert (page.status, len(page.alerts), rows(page)) == (200, 1, []), typed


def test_a_corrected_hand_keeps_its_place_in_time_and_its_voided_row_has_no_win(clock, boss, game):
    game.sit(1, "P1001")
    first = game.deal(BANKER_WINS, (1, "player", "100"))["id"]
    clock("14 20:05")
    second = game.deal(PLAYER_WINS, (1, "player", "30"))["id"]
    body = {"reason": "Misread", "bets": [{"seat": 1, "on": "player", "amount": "70"}]}
    corrected = boss.post(f"/hands/{first}/correct", **body)["replacement"]["id"]
    reader = Reader(boss)
    page = reader.open("/hands")
    assert [url for words, url in page.links if words.startswith("2026")] == [
        f"/hands/{id}" for id in (second, corrected, first)
    ]
    for listing in (page, reader.follow(page, "1")):
        assert "Banker 70.00 70.00" in listing.text
        assert "Void – –" in listing.text


@pytest.mark.slow
def test_corrected_records_keep_their_places_from_page_to_page(boss, cage, short_pages):
    cage.post("/patrons", patron="P1")
    slips = [cage.post("/cage/deposits", patron="P1", amount=f"{n}01", means="cash")["id"] for n in range(1, 8)]
    for n in (1, 2, 3, 6):
        boss.post(f"/entries/{slips[n - 1]}/correct", amount=f"{n}02", reason="Miskeyed")

    pages = [Reader(boss).open("/cage/front-money", page=page) for page in (1, 2, 3)]

    amounts = [" ".join(re.findall(r"(\d0\d)\.00", "".join(rows(page)))) for page in pages]
    assert amounts == ["701 602 601 501", "401 302 301 202", "201 102 101"]
