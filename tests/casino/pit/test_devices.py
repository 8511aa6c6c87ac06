"""The pages on the tablets that pits own."""

from playwright.sync_api import expect

from tests.casino.pit.console import Console
from tests.support.cast import Game

LIGHT, DARK = "rgb(243, 244, 242)", "rgb(16, 21, 20)"


def test_the_palette_follows_the_device_unless_a_theme_is_chosen(visit):
    page = visit().page
    page.goto("/sign-in")
    for device, theme, colour in (
        ("light", "auto", LIGHT),
        ("dark", "auto", DARK),
        ("light", "dark", DARK),
        ("dark", "light", LIGHT),
    ):
        page.emulate_media(color_scheme=device)
        page.evaluate("(theme) => (document.documentElement.dataset.theme = theme)", theme)
        expect(page.locator("body")).to_have_css("background-color", colour)


def test_an_older_browser_is_told_so(visit, game, dealer):
    page = visit(dealer).page
    notice = page.get_by_text("This browser is too old")
    expect(notice).to_be_hidden()
    page.add_init_script("delete String.prototype.isWellFormed")
    for address in ("/sign-in", "/deal/BAC-1"):
        page.goto(address)
        expect(notice).to_be_in_viewport()


SEATS = range(1, 15)
BEHIND = (2, 7, 12, 14)
# Banker wins with a pair over Player's pair, so that Banker and both side bets are paid.
EVERY_BET_WINS = "3 4 3 4"

OUT_OF_SIGHT = """(elements) => elements.filter((element) => {
    const box = element.getBoundingClientRect();
    const frames = [element.closest(".place"), element.closest("#seats")].filter(Boolean);
    const screen = new DOMRect(0, 0, innerWidth, innerHeight);
    const holds = (frame) => box.top >= frame.top - 1 && box.bottom <= frame.bottom + 1
        && box.left >= frame.left - 1 && box.right <= frame.right + 1;
    return !box.height || ![screen, ...frames.map((frame) => frame.getBoundingClientRect())].every(holds)
        || parseFloat(getComputedStyle(element).fontSize) < 11;
}).map((element) => element.textContent)"""


def fill_a_table(boss, dealer):
    """Eighteen patrons, each of whom has just won three bets."""
    game = Game("BAC-1", boss, dealer, kind="full", side_bets=["player_pair", "banker_pair"], max_bet="20000").start()
    places = [(seat, game.sit(seat, f"P10000{seat}", buy_in="50000")) for seat in SEATS]
    places += [(seat, game.sit(seat, f"P20000{seat}", buy_in="50000", behind=True)) for seat in BEHIND]
    stakes = {"banker": "12525", "player_pair": "100", "banker_pair": "250"}
    game.deal(("3 3", "4 4"), *((seat, on, stake, place) for seat, place in places for on, stake in stakes.items()))


def test_a_full_table_fits_a_small_tablet_either_way_up(visit, boss, dealer):
    fill_a_table(boss, dealer)
    visitor = visit(dealer, has_touch=True, size={"width": 1024, "height": 768})
    console = Console(visitor, touch=True).open()
    page = console.page

    def all_in_sight(payouts):
        expect(page.locator(".payout")).to_have_count(payouts)
        expect(page.locator(".holder")).to_have_count(1)
        # The second pair is what Safari's own bars leave of the screen.
        for width, height in ((1024, 768), (768, 1024), (1024, 694), (768, 950)):
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
            wanted = page.locator(".holder, .payout > *, .place, #console button:visible")
            assert wanted.evaluate_all(OUT_OF_SIGHT) == [], (width, height)
            card = page.locator(".place:has(.holder) bdi")
            assert card.evaluate("(card) => card.scrollWidth <= card.clientWidth"), (width, height)

    all_in_sight(payouts=54)
    console.press("Same bets")
    all_in_sight(payouts=0)
    console.cards(EVERY_BET_WINS)
    all_in_sight(payouts=54)
