"""An auditor's two trials in a browser, and the pages about cards, identity and exclusions."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from reports.nightly.jobs import run_due_work
from tables.models import BuyIn, Patron, Position
from tests.casino.pit.console import Console, wait_for_answers
from tests.casino.pit.reader import Reader
from tests.support.cast import RatedTable


def address(card):
    return f"/patrons/{Patron.objects.get(card=card).pk}"


def test_a_self_excluded_patron_can_neither_sit_nor_buy_chips(visit, game, boss, dealer, monkeypatch):
    wait_for_answers(monkeypatch)
    boss.post("/patrons", patron="P1001", name="Mei Chan")
    boss.post("/patrons/P1001/cards", card="P2044")
    game.sit(1, "P1001")
    pit, tablet = visit(boss), visit(dealer)
    pit.page.goto(address("P1001"))
    pit.press("Exclude")
    pit.fill({"Reason": "Self-excluded"})
    pit.confirms("P1001 (Mei Chan) is excluded on every card")
    console = Console(tablet).open()

    def is_refused(values):
        console.fill(values)
        console.dialog.locator("button.primary").click()
        expect(console.dialog.get_by_role("alert")).to_have_text(
            "This patron cannot be served. The pit boss has been called."
        )
        console.dialog.get_by_role("button", name="Cancel").click()

    console.press("Seat a patron")
    is_refused({"Card number": "P2044", "Buy-in": "500"})
    console.at_seat(1, "Buy in")
    is_refused({"Cash": "500"})

    assert (Position.objects.count(), BuyIn.objects.count()) == (1, 0)
    assert "xcluded" not in tablet.page.locator("body").inner_text()
    assert [error for error in tablet.errors if "422" not in error] == []
    tablet.errors.clear()
    pit.page.goto("/floor")
    pit.sees("You are called: P2044 (Mei Chan), who is excluded, was refused a seat")
    pit.sees("P1001 (Mei Chan) is excluded, and is at the table.")
    pit.press("Answer")
    pit.confirms("The call about P2044 leaves the floor page")


def test_one_person_with_two_cards_has_one_credit_line_and_one_cash_total(
    visit, clock, game, boss, cage, report_folder
):
    for seat, card in enumerate(("1042", "77001"), 1):
        cage.post("/patrons", patron=card, name="Wei Lam", date_of_birth="1975-06-01", credit_limit="5000")
        game.sit(seat, card, buy_in="6000")
    boss.post(f"{game.path}/seats/1/marker", amount="5000")
    pit = visit(boss)

    pit.page.goto(address("77001"))
    pit.sees("Same name and date of birth")
    pit.press("Merge")
    pit.fill({"How you know that they are one person": "One passport"})
    pit.confirms("1042 then owes 5,000.00 on markers, against a limit of 5,000.00.")
    pit.page.goto(reverse("issue-marker", args=[game.code]))
    pit.page.get_by_label("Patron").select_option(label="Seat 2 (77001): 0.00 of credit left")
    pit.fill({"Amount": "5000"})
    pit.press("Continue")
    pit.sees("1042 owes 5,000.00 against a limit of 5,000.00, so cannot have 5,000.00 more.")

    game.close()
    clock("15 07:00")
    run_due_work()
    pit = visit(boss)
    pit.page.goto("/reports/nightly/2026-03-14")
    pit.sees("1 patron flagged for cash or chips")
    expect(pit.page.locator("tr", has_text="Wei Lam").filter(has_text="12,000.00")).to_have_count(1)


def test_the_console_asks_before_a_card_makes_a_new_patron(visit, game, dealer, monkeypatch):
    wait_for_answers(monkeypatch)
    console = Console(visit(dealer)).open()
    console.press("Seat a patron")

    for card in ("P1O01", "P1001"):
        console.fill({"Card number": card})
        console.page.keyboard.press("Enter")
        expect(console.dialog.get_by_role("alert")).to_contain_text(card)
    assert not Patron.objects.exists()
    console.confirm_new_card()
    expect(console.seat(1)).to_contain_text("P1001")
    console.all_sent()

    assert list(Position.objects.values_list("patron__card", flat=True)) == ["P1001"]


@pytest.mark.slow
def test_only_pit_bosses_and_the_cage_see_identity_and_reasons(boss, cage, auditor):
    Reader(cage).do("/patrons/new", card="P1001", name="Mei", born_on="1960-02-03", document="E1234567")
    Reader(cage).do(f"{address('P1001')}/exclude", reason="A relapse", until="2090-01-01")
    pages = (address("P1001"), "/patrons", "/patrons/exclusions", "/ledger/entries")

    def seen(staff):
        text = "".join(Reader(staff).open(url).html for url in pages)
        return [words in text for words in ("This patron is excluded", "1960-02-03", "E1234567", "A relapse")]

    assert (seen(boss), seen(cage), seen(auditor)) == ([True] * 4, [True] * 4, [True, False, False, False])


@pytest.mark.slow
def test_adding_a_patron_warns_of_an_exclusion_and_a_duplicate_and_a_pit_boss_can_clear_a_namesake(boss):
    boss.post("/patrons", patron="P1001", name="Mei Chan", date_of_birth="1980-02-03")
    boss.post("/patrons/P1001/exclusions", reason="Self-excluded")
    reader = Reader(boss)

    warned = reader.send(reader.open("/patrons/new"), card="P9", name="Chan Mei", born_on="1980-02-03")

    assert [alert.partition(".")[0] for alert in warned.alerts] == [
        "This person is excluded",
        "Same name and date of birth as P1001 (Mei Chan)",
    ]
    reader.confirm(warned)
    reader.do(reader.open("/patrons/duplicates").link("Two people"))
    assert "is excluded" not in reader.open(address("P9")).text
    assert "is lifted" in reader.do(reader.open(address("P1001")).link("Lift"), reason="The term was served").text


@pytest.mark.slow
def test_undoing_a_merge_names_the_payments_that_crossed_it(boss, cage):
    cage.post("/cage/opening-markers", patron="B", amount="300")
    cage.post("/patrons", patron="A", credit_limit="100")
    cage.post("/patrons/B/merge", into="A", reason="Alike")
    cage.post("/cage/marker-payments", patron="A", amount="50")
    reader = Reader(cage)

    assert "250.00" in reader.open("/cage/markers", patron="A").text
    rehearsal = reader.send(reader.follow(reader.open(address("B")), "Undo the merge"), reason="Sisters")

    assert rehearsal.alerts[0].endswith("of 50.00 on A, stays on the other patron's markers.")
    assert "B then owes 250.00 on markers, against a limit of 0.00. A then owes 0.00" in reader.confirm(rehearsal).text


def test_a_refusal_on_a_dealers_form_calls_the_pit_boss(boss, dealer, cage):
    table = RatedTable("BAC-9", boss, dealer, cage)
    boss.post("/patrons", patron="Y", date_of_birth="2020-01-01")
    reader = Reader(dealer)

    refused = reader.send(reader.open(reverse("table-buy-in", args=[table.code])), card="Y", amount="100")

    assert "This patron cannot be served" in refused.text
    assert "under age" not in refused.text
    assert "Y, who is under age, was refused chips" in Reader(boss).open("/floor").text
