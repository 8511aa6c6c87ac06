"""A figure on a report's page leads to the entries behind it, and to no others."""

from urllib.parse import parse_qsl, urlsplit

import pytest
from django.urls import reverse

from ledger.models import Entry
from reports.hold.scope import By
from reports.hold.sources import FROM_COUNTS, TRACEABLE
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, Staff, as_chips, run


@pytest.fixture
def floor(clock, game, boss, cage, tmp_path):
    """Two tables and dealers, with play past the day's end, unpaid and refunded commission, and missing chips."""
    midi = Game("MIDI", boss, Staff("other dealer", "dealer"), kind="midi").start()
    boss.post("/tables/MIDI/opening-ious", patron="P3", amount="15")
    game.sit(1, "P1", buy_in="1000")
    game.sit(2)
    midi.sit(1, "P2", buy_in="2000")
    game.deal(BANKER_WINS, (1, "banker", "200"), (2, "banker", "40"))
    wrong = midi.deal(BANKER_WINS, (1, "banker", "600"))
    midi.leave(1)
    boss.post(f"/hands/{wrong['id']}/void", reason="Never dealt", chips="pending")
    midi.close("28000")
    boss.post("/tables/MIDI/boxes/1/tracking", tracking="bets")
    game.leave(1, paid="4")
    clock("15 06:10")
    game.deal(PLAYER_WINS, (2, "banker", "70"))
    game.close()
    clock("15 15:00")
    midi.start(as_chips("27500")).close()
    for table, box, counted in (("BAC-1", 1, "990"), ("MIDI", 1, "2000"), ("MIDI", 2, "0")):
        cage.post(f"/tables/{table}/drop", box=box, counted=counted)
    unpaid = next(debt for debt in boss.get("/debts", kind="commission")["debts"] if debt["patron"] == "P1")
    boss.post(f"/debts/{unpaid['id']}/write-off", reason="Goodwill", amount="1")
    (tmp_path / "log.csv").write_text(
        "time,table,player_cards,banker_cards,bet,amount\n2026-03-15 14:30:00,MIDI,K 6,4 5,banker,400\n"
    )
    run("import_hands", str(tmp_path / "log.csv"))


def figure_links(page):
    return [(words, url, dict(parse_qsl(urlsplit(url).query))) for words, url in page.links if "figure=" in url]


def test_the_entries_behind_every_figure_add_up_to_it(floor, auditor):
    reader, not_zero = Reader(auditor), set()
    for first, groupings in (("2026-03-14", By), ("2026-03-15", [By.TABLE, By.DEALER])):
        for by in groupings:
            page = reader.open("/reports", first=first, last="2026-03-15", by=by.value)
            for words, url, query in figure_links(page):
                is_row = by is By.TABLE or "grouping" in query or query["first"] == query["last"] != first
                if query["figure"] not in FROM_COUNTS and (is_row or by is By.DAY):
                    assert f"In all {words} " in reader.open(url).text, url
                    not_zero |= {query["figure"]} if words != "0.00" else set()
    assert set(TRACEABLE) - not_zero == {*FROM_COUNTS, "adjustments_written_off"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("by", "key", "figure", "kinds"),
    [
        ("patron", "P1", "commission_collected", ["commission_collected"]),
        ("dealer", "dealer", "drop", ["box_counted", "buy_in"]),
        ("dealer", "dealer", "counted_win", ["box_counted", "tray_counted", "buy_in", "tray_counted"]),
        ("kind", "mini", "over_short", ["box_counted"]),
    ],
)
def test_a_rows_figure_lists_only_its_own_entries(floor, auditor, by, key, figure, kinds):
    reader = Reader(auditor)
    links = figure_links(reader.open("/reports", first="2026-03-14", last="2026-03-14", by=by))
    (url,) = [url for _words, url, query in links if (query.get("key"), query["figure"]) == (key, figure)]

    listed = [int(url.rpartition("/")[2]) for words, url in reader.open(url).links if words.startswith("2026")]

    entries = Entry.objects.in_bulk(listed)
    assert [(entries[pk].book.table.code, entries[pk].kind) for pk in listed] == [("BAC-1", kind) for kind in kinds]


@pytest.mark.slow
def test_a_kind_of_table_leads_to_its_own_hands(floor, auditor):
    reader = Reader(auditor)
    hands = reader.follow(reader.open("/reports", first="2026-03-14", last="2026-03-15", by="kind"), "mini")
    assert len([url for _words, url in hands.links if url.removeprefix("/hands/").isdigit()]) == 2


@pytest.mark.parametrize(
    "query",
    [
        {"figure": "luck"},
        {"figure": "drop", "grouping": "x"},
        {"figure": "drop", "grouping": "patron", "key": "a" * 151},
        {"figure": "drop", "first": "2026-03-15", "last": "2026-03-14"},
    ],
)
def test_an_address_that_makes_no_sense_shows_why_and_no_entries(game, auditor, query):
    page = Reader(auditor).open(reverse("entries"), **query)
    assert (page.status, bool(page.alerts), "Nothing matches." in page.text) == (200, True, True)
