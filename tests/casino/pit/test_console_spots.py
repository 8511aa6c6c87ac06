"""Betting spots and recent amounts."""

from playwright.sync_api import expect

from tables.models import Hand
from tests.casino.pit.console import Console
from tests.support.cast import BANKER_WINS, TIE


def test_a_spot_puts_up_the_patrons_last_amount_and_a_recent_amount_replaces_it(visit, game, dealer):
    for seat in (1, 2, 3, 4):
        game.sit(seat, f"P{seat}")
    game.deal(TIE, (1, "banker", "75"), (2, "player", "300"), (2, "tie", "10"), (3, "banker", "50"), (4, "banker", "9"))
    game.deal(TIE, (1, "player", "200"), (2, "player", "150"))
    game.do("shoe/end")
    game.do("shoe/start")
    game.leave(4)
    game.sit(4, "P5")
    console = Console(visit(dealer)).open()
    amounts = console.page.locator("#amounts button")

    console.button("Seat 1, Banker spot").dblclick()
    console.spot(2, "banker")
    expect(amounts).to_have_text(["150", "300"])
    amounts.last.click()
    console.spot(2, "player")
    console.hit(console.root.locator('#wagers [data-value="tie"]'))
    expect(amounts).to_have_text(["10"])
    amounts.click()
    console.spot(3, "player")
    # A seat's new patron has no last amount, so the spot only chooses the wager.
    console.spot(4, "banker")
    expect(amounts).to_have_count(0)
    console.chip("100")
    console.spot(3, "player")
    console.deal(BANKER_WINS)

    bets = Hand.objects.latest("pk").bets.values_list("position__seat", "wager", "stake_minor")
    assert sorted(bets) == [
        ("1", "banker", 200_00),
        ("2", "player", 300_00),
        ("2", "tie", 10_00),
        ("4", "banker", 100_00),
    ]
