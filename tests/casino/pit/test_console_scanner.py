"""A barcode scanner at the console, and the casino's table of its codes."""

import pytest
from django.core.management.base import CommandError
from playwright.sync_api import expect

from casino.core.house import house
from casino.core.models import House
from ledger.models import Entry
from tables.models import Discard, Hand
from tests.casino.pit.console import Console
from tests.support.cast import findings, run

CODES = "0113=Kh, 0204=4s\nb6=6d R5=5c"


def test_the_codes_are_set_logged_and_sealed(db):
    assert "0113=Kh 0204=4s B6=6d R5=5c" in run("house", "--scanner-codes", CODES)
    assert Entry.objects.latest("pk").memo == "The scanner's codes were replaced. Codes now set: 4."
    assert findings(level="fault") == []
    House.objects.update(scanner_codes={"0113": "9h"})
    assert [each["code"] for each in findings(level="fault")] == ["record_changed"]


@pytest.mark.parametrize(
    ("codes", "cause"),
    [("0113", "like 0113=Kh"), ("7=Kh", "2 to 32"), ("ab=K AB=Q", "twice"), ("01=Zh", "not a card"), ("é1=K", "ASCII")],
)
def test_a_bad_table_of_codes_changes_nothing(db, codes, cause):
    with pytest.raises(CommandError, match=cause):
        run("house", "--scanner-codes", f"22=2 {codes}")
    assert house().scanner_codes == {}


def test_a_scan_is_one_card_and_nothing_else(visit, game, dealer):
    run("house", "--scanner-codes", CODES)
    game.sit(1, "P1001")
    console = Console(visit(dealer)).open()
    cards, keyboard = console.page.locator("#cards .card"), console.page.keyboard
    # A dealer's keys, of which the B and each 0 could begin a code.
    console.scan("b200", gaps=(100,))
    expect(console.page.locator("#stake")).to_have_value("200")

    console.scan("z9k+500", "Enter")
    expect(console.notices).to_contain_text("“z9k+500” is not one of the casino's card codes")
    expect(console.page.locator("#stake")).to_have_value("200")
    # The first scan stalls after one character, and the second is slow throughout.
    console.scan("0113", "Enter", gaps=(0, 300, 5))
    console.scan("0204", "Tab", gaps=(80,))
    console.scan("B6")
    expect(cards).to_have_text(["K", "6", "4"])
    console.scan("r5", "Enter", "Enter", "0113", "Enter")
    expect(console.notices).to_contain_text("The hand has all its cards")
    expect(console.call).to_have_text("Banker wins 9 to 6")
    console.record()
    hand = Hand.objects.get()
    assert (hand.player_cards, hand.banker_cards, hand.bets.get().stake_minor) == ("Kh 6d", "4s 5c", 200_00)

    console.press("Buy in")
    console.scan("0113", "Enter")
    expect(console.dialog).to_contain_text("not a field for cards")
    expect(console.dialog.get_by_label("Cash")).to_have_value("")
    keyboard.press("Escape")
    keyboard.press("y")
    expect(console.dialog).to_contain_text("Burn cards")
    console.scan("0113", "Enter", "b6", "Enter")
    console.submit()
    assert Discard.objects.get().cards == "K 6"
