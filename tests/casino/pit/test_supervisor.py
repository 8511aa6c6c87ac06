"""The supervisor's pages, and the pages of ratings."""

import pytest
from playwright.sync_api import expect

from casino.pit.usual_bets import usual_bets_minor
from ledger.models import Entry
from tables.models import BuyIn, Patron, Rating
from tables.rules import TableRules
from tests.casino.pit.reader import Reader
from tests.casino.pit.visitor import PHONE, TABLET
from tests.support.cast import RatedTable, findings

ON_ITS_SIDE = {"width": 1180, "height": 820}


@pytest.fixture
def blackjack(clock, boss, dealer, cage):
    """It deals 70 hands an hour at an edge of 1.5%, and opens at 18:00."""
    clock("14 18:00")
    boss.post("/patrons", patron="1234567", name="Mei Chan")
    return RatedTable("BJ-1", boss, dealer, cage, game="blackjack", pit="Main")


@pytest.fixture
def baccarat(blackjack, boss, dealer, cage):
    return RatedTable("BAC-9", boss, dealer, cage, pit="Salon")


@pytest.fixture
def pit(blackjack, boss):
    return Reader(boss)


@pytest.mark.parametrize(
    ("low", "high", "offered"),
    [(25, 5000, "25 50 75 100 200 300 500 1000"), (10, 60, "10 20 30 50"), (0, 0, "5 10 15 20 30 50 100 200")],
)
def test_the_usual_amounts_follow_the_limits(db, low, high, offered):
    table_rules = TableRules(min_bet_minor=low * 100 or None, max_bet_minor=high * 100 or None)
    assert usual_bets_minor(table_rules) == [int(amount) * 100 for amount in offered.split()]


def test_the_pit_is_chosen_once_and_outlasts_a_sign_in(pit, boss, baccarat):
    pit.follow(pit.open("/rate"), "Salon")
    pit.client.get("/sign-out"), pit.client.force_login(boss.user)
    page = pit.open("/rate")
    assert "BAC-9" in page.text
    assert "BJ-1" not in page.text
    pit.follow(page, "Change pit", "Every table")
    assert {"BAC-9", "BJ-1"} <= dict(pit.open("/rate").links).keys()


@pytest.mark.slow
def test_a_visit_is_changed_paused_moved_and_closed(pit, boss, clock, baccarat):
    pit.do("/rate/tables/BJ-1?card=1234567", usual="100.00", cash_in_minor="500")
    first = Rating.objects.get().pk
    for time, step, typed in (
        ("18:30", "", {"average_bet_minor": "200"}),
        ("18:45", "/cash", {"amount": "300"}),
        ("19:00", "/pause", {}),
        ("19:20", "/resume", {}),
        ("19:50", "/move", {"to": "BAC-9", "chips_minor": "650"}),
    ):
        clock(f"14 {time}")
        pit.client.force_login(boss.user)
        pit.do(f"/rate/{first}{step}", **typed)

    page = pit.open(f"/patrons/ratings/{first}")
    # 35 hands at 100 and 70 at 200.
    assert "Hands 105 an estimate Handle 17,500.00 an estimate Theoretical win 262.50 an estimate" in page.text
    assert "Average bet 166.67" in page.text
    history = ["average bet of 100.00", "then on: 200.00", "Cash in: 800.00, not 500.00", "Paused", "Moved to BAC-9."]
    assert sorted(history, key=page.text.index) == history
    assert sum(BuyIn.objects.standing().values_list("amount_minor", flat=True)) == 800_00

    clock("14 20:40")
    second = Rating.objects.get(moved_from=first).pk
    closed = pit.do(f"/rate/{second}/close", chips_out_minor="900", ended_at="20:20")
    assert "That is an estimated 30 hands" in closed.text
    assert pit.open(f"/rate/{second}").alerts == ["This rating has been closed or voided."]
    assert findings(level="fault") == []


def test_sending_a_form_twice_doubles_nothing(pit):
    page = pit.open("/rate/tables/BJ-1")
    for _tap in range(2):
        assert "Unknown patron is rated at 50.00" in pit.send(page, usual="50.00", cash_in_minor="200").text
    assert "carried out already" in pit.send(page, usual="100.00", cash_in_minor="200").alerts[0]
    rating = Rating.objects.get().pk
    for step, typed in (("cash", {"amount": "100"}), ("pause", {}), ("close", {})):
        page = pit.open(f"/rate/{rating}/{step}")
        pit.send(page, **typed)
        entries = Entry.objects.count()
        assert "Done." in pit.send(page, **typed).text
        assert Entry.objects.count() == entries
    assert Rating.objects.get().cash_in_minor == 300_00


def test_a_rating_needs_a_bet_and_a_card_that_is_known(pit):
    assert "Tap an amount, or key one." in pit.send(pit.open("/rate/tables/BJ-1")).alerts
    assert pit.open("/rate/tables/BJ-1", card="999").status == 404
    assert not Rating.objects.exists()


def test_an_unknown_card_asks_before_it_makes_a_patron(pit):
    asked = pit.open("/rate/find", table="BJ-1", q="%B555^LI/WEI^?")
    assert "No patron has the card 555." in asked.text
    assert Patron.objects.count() == 1
    opening = pit.do(asked.link("Add a patron with this card"))
    assert "555 (LI WEI) is rated at 25.00" in pit.send(opening, average_bet_minor="25").text
    assert pit.open("/rate/find", table="BJ-1", q=";555?").url == f"/rate/{Rating.objects.get().pk}"
    assert pit.open("/rate/find", q=";E?").alerts == ["The card was not read. Swipe it again."]


def test_a_patron_who_shows_a_card_later_takes_over_the_rating(pit):
    pit.do("/rate/tables/BJ-1", usual="50.00")
    pit.do(f"/rate/{Rating.objects.get().pk}", card=";1234567?")
    assert (Rating.objects.get().patron.name, Rating.objects.get().bet_changes) == ("Mei Chan", [])


@pytest.mark.slow
def test_a_paper_card_is_entered_across_midnight_and_then_corrected(blackjack, boss, cage, clock):
    clock("15 01:00")
    pit, typed = Reader(boss), {"table": "BJ-1", "started_at": "23:30", "ended_at": "0030", "average_bet_minor": "100"}
    rehearsal = pit.send(pit.open("/rate/card"), card="77", cash_in_minor="400", **typed)
    assert "from 2026-03-14 23:30 to 2026-03-15 00:30. That is an estimated 70 hands, and 105.00" in rehearsal.text
    assert "No patron has the card 77 yet" in rehearsal.text
    assert not Rating.objects.exists()
    pit.confirm(rehearsal)
    blackjack.close_with("29000", box="1000")

    page = pit.follow(pit.open("/patrons/ratings", patron="77"), "2026-03-14 23:30")
    fixed = pit.do(
        page.link("Correct"), patron="1234567", average_bet_minor="200", cash_in_minor="1500", reason="Misread"
    )
    assert "a new buy-in" in fixed.text
    assert "Over/short on 2026-03-14 changes by −500.00." in fixed.text
    assert "Theoretical win 210.00 an estimate" in fixed.text
    assert "Corrected Reason: Misread Patron's card: 1234567 (Mei Chan), not 77." in fixed.text
    assert "Voided by" in pit.do(fixed.link("Void"), reason="Another table's card").text
    assert findings(level="fault") == []


def test_a_bet_above_the_maximum_waits_for_a_second_tap(pit):
    asked = pit.send(pit.open("/rate/tables/BJ-1?card=1234567"), average_bet_minor="50000", cash_in_minor="200")
    assert asked.alerts == ["An average bet of 50,000.00 is above BJ-1's maximum of 5,000.00."]
    assert pit.confirm(asked, average_bet_minor="60000").promised
    assert not Rating.objects.exists()
    for _tap in range(2):
        assert "is rated at 50,000.00 a hand" in pit.confirm(asked).text
    rating = Rating.objects.get()
    assert rating.cash_in_minor == 200_00

    asked = pit.send(pit.open(f"/rate/{rating.pk}"), usual="6,000.00", whole_visit="on")
    assert Rating.objects.get().latest_bet_minor == 50_000_00
    assert "6,000.00 a hand for the whole visit" in pit.confirm(asked).text
    assert "Done." in pit.send(pit.open(f"/rate/{rating.pk}"), average_bet_minor="5000").text


def test_a_paper_card_warns_of_a_bet_above_the_maximum_and_of_an_overlap(blackjack, baccarat, boss, clock):
    clock("14 21:00")
    blackjack.rate("18:00", "19:00", "100", patron="1234567")
    baccarat.rate("20:00", None, "100", patron="1234567")
    blackjack.rate("18:00", "21:00", "100")
    pit = Reader(boss)

    def preview(start, end, bet="100", card="1234567"):
        typed = {"started_at": start, "ended_at": end, "average_bet_minor": bet}
        return pit.send(pit.open("/rate/card"), table="BJ-1", card=card, **typed)

    assert preview("19:00", "20:00").alerts == preview("18:30", "20:30", card="").alerts == []
    warned = preview("18:30", "20:30", "10000")
    assert warned.alerts == [
        "An average bet of 10,000.00 is above BJ-1's maximum of 5,000.00.",
        "This overlaps their rating at BJ-1, from 2026-03-14 18:00 to 2026-03-14 19:00.",
        "This overlaps their rating at BAC-9, which has been open since 2026-03-14 20:00.",
    ]
    assert "Done." in pit.confirm(warned).text
    assert "21:40 has not come yet. It is 21:00 now." in preview("20:50", "21:40").alerts
    assert "before it starts" in preview("20:50", "20:40").alerts[0]


def test_a_patron_rated_elsewhere_can_be_moved_here(pit, blackjack, baccarat):
    first = blackjack.rate("18:00", None, "100", patron="1234567")["id"]
    page = pit.open("/rate/tables/BAC-9", card="1234567")
    assert "They have a rating open at BJ-1. Move it here" in page.text
    assert f'action="/rate/{first}/move"' in page.html
    assert 'name="to" value="BAC-9"' in page.html
    assert "Their rating at BJ-1 is still open too." in pit.send(page, usual="50.00").text


def test_a_move_says_what_carries_over_and_leads_to_the_new_rating(pit, blackjack, baccarat, boss, cage):
    RatedTable("BAC-8", boss, boss, cage)
    first = blackjack.rate("18:00", None, "6000", patron="1234567")["id"]
    pit.do(f"/rate/{first}/pause")
    asked = pit.send(pit.open(f"/rate/{first}/move"), to="BAC-9")
    assert asked.alerts == ["An average bet of 6,000.00 is above BAC-9's maximum of 5,000.00."]
    moved = pit.confirm(asked)
    assert "They were paused, and their time now counts again. That was their bet at blackjack" in moved.text
    assert moved.url == f"/rate/{Rating.objects.get(moved_from=first).pk}"

    pit.send(moved, usual="100.00")
    again = pit.send(pit.open(f"{moved.url}/move"), to="BAC-8").text
    assert "is rated there at 100.00 a hand." in again
    assert not [words for words in ("were paused", "their bet at") if words in again]


@pytest.mark.slow
def test_correcting_an_open_rating_shows_its_theoretical_win_before_and_after(blackjack, boss, clock):
    rating = blackjack.rate("18:00", None, "100")["id"]
    clock("14 19:00")
    pit = Reader(boss)
    form = pit.follow(pit.open(f"/patrons/ratings/{rating}"), "Correct")
    assert "void the rating and enter it again" in form.text
    assert "Total" not in form.text
    assert form.text.index("Average bet") < form.text.index("Chips")
    preview = pit.send(form, average_bet_minor="6000", reason="Misread")
    assert "theoretical win is 105.00 before this, and 6,300.00 after it." in preview.text
    assert "above BJ-1's maximum" in preview.alerts[0]
    clock("14 19:01")
    assert "Done." in pit.confirm(preview).text


def test_a_short_visit_has_a_fraction_of_a_hand(pit, blackjack, clock):
    rating = blackjack.rate("18:00", None, "100")["id"]
    clock("14 18:01")
    assert "18:30 has not come yet" in pit.send(pit.open(f"/rate/{rating}/close"), ended_at="18:30").text
    assert "an estimated 1.2 hands" in pit.do(f"/rate/{rating}/close").text
    page = pit.open(f"/patrons/ratings/{rating}").text
    assert "Hands 1.2 an estimate Handle 116.67" in page
    assert "Closed. Ended at: 2026-03-14 18:01:00." in page


def test_a_rating_left_open_is_pointed_out_and_then_marked(blackjack, boss, clock):
    blackjack.rate("18:00", None, "50")
    clock("15 06:05")
    pit = Reader(boss)
    assert "an unknown patron has been open for 12 h 05 min" in pit.open("/floor").text
    assert "1 open rating is closed with it, and marked." in pit.do("/floor/tables/BJ-1/close", chips_10000="300").text
    page = pit.follow(pit.open("/patrons/ratings", only="left_open"), "2026-03-14 18:00")
    assert "was closed with its table" in page.text


def test_a_patron_has_rated_and_exact_play_side_by_side(blackjack, game, boss, cage, clock):
    game.sit(1, "1234567")
    game.deal(("A 7", "Q 3"), (1, "player", "1000"))
    clock("14 20:00")
    blackjack.rate("18:00", "19:00", "100", patron="1234567")
    RatedTable.rate(game, "18:00", "19:00", "900", patron="1234567")
    url = f"/patrons/{Patron.objects.get().pk}"
    page = Reader(boss).open(url)
    assert "Theoretical win 12.35 exact, from keyed bets" in page.text
    assert "over 1 hand Theoretical" in page.text
    assert "Actual win −1,000.00 for the house, on keyed bets only" in page.text
    assert "Rated theoretical 105.00 an estimate" in page.text
    assert "Spot check" in page.text
    assert "Rat" not in Reader(cage).open(url).text


def test_a_rating_opens_in_three_taps_within_reach_of_a_thumb(visit, blackjack, boss):
    supervisor = visit(boss, has_touch=True)
    page, taps = supervisor.page, []

    def tap(role, name):
        target = page.get_by_role(role, name=name).first
        taps.append(target.bounding_box())
        target.tap()

    for size, patron, amount in (
        (TABLET, "Unknown patron", "50"),
        (ON_ITS_SIDE, "Mei Chan", "35, as last time"),
        (PHONE, "Unknown patron", "100"),
    ):
        if patron == "Mei Chan":
            blackjack.rate("18:00", "18:00", "35", patron="1234567")
        page.set_viewport_size(size)
        page.goto("/rate")
        before, taps[:] = Rating.objects.count(), []
        tap("link", "Rate at BJ-1"), tap("link", patron), tap("button", amount)
        supervisor.sees(f"is rated at {amount.partition(',')[0]}.00 a hand")
        assert (len(taps), Rating.objects.count()) == (3, before + 1)
        for box in taps:
            assert min(box["width"], box["height"]) >= 56
            assert size["height"] / 2 < box["y"] <= size["height"] - box["height"]
            assert size["width"] - box["x"] < 480


def test_a_swipe_needs_no_tap_first_and_the_keypad_takes_any_amount(visit, blackjack, boss):
    supervisor = visit(boss)
    page = supervisor.page
    page.goto("/rate")
    page.keyboard.type(";1234567?\n")
    supervisor.sees("Where is 1234567 (Mei Chan) playing?")
    supervisor.press("Here, at BJ-1")
    for key in "13⌫25":
        page.get_by_label("Keypad").get_by_text(key).click()
    expect(page.get_by_label("Average bet")).to_have_value("125")
    page.get_by_label("Average bet").press("Enter")
    supervisor.sees("is rated at 125.00 a hand")
    page.get_by_role("link", name="Mei Chan").click()
    supervisor.press("Pause")
    supervisor.sees("is paused.")
