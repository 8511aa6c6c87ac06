"""A dealer's hands on the console."""

import re
from urllib.parse import quote

from playwright.sync_api import expect

from tables import baccarat
from tables.models import Patron


def in_deal_order(cards):
    """From Player's cards and Banker's, as in `BANKER_WINS`."""
    return [card.rank for card in baccarat.replay(*map(baccarat.parse_cards, cards)).cards]


def wait_for_answers(monkeypatch):
    """For a test of what a form does with its answer, which a busy machine may be slow to give."""
    monkeypatch.setattr("casino.pit.views.console.FORM_WAIT_MS", 60_000)


class Console:
    """`Console(visitor, "BAC-1").open()`. With `touch`, the visitor's browser needs `has_touch=True`."""

    def __init__(self, visitor, code="BAC-1", *, touch=False, page=None):
        self.page, self.code, self.touch = page or visitor.page, code, touch
        self.root, self.dialog = self.page.locator("#console"), self.page.locator("dialog[open]")
        self.call, self.outcome, self.notices, self.link = (
            self.page.locator(f"#{name}") for name in ("call", "outcome", "notices", "link")
        )

    def open(self):
        """Go to the console, and take the table if it is not yet this dealer's."""
        self.page.goto(f"/deal/{quote(self.code)}")
        expect(self.root).to_be_visible()
        if self.button("Take the table").count():
            self.press("Take the table")
            expect(self.button("Take the table")).to_have_count(0)
        return self

    def hit(self, target):
        target.tap() if self.touch else target.click()

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.hit(self.button(name))

    def seat(self, seat, *, behind=False):
        return self.root.locator(f'.place[data-seat="{seat}"]{".behind" if behind else ":not(.behind)"}').last

    def fill(self, values):
        for label, value in values.items():
            if value is not None:
                self.dialog.get_by_label(label, exact=True).fill(value)

    def submit(self, values=None):
        """Fill in the open form, send it, and wait for it to be accepted."""
        self.fill(values or {})
        card = (values or {}).get("Card number")
        is_new = card and not Patron.objects.filter(card=card).exists()
        self.hit(self.dialog.locator("button.primary"))
        if is_new:
            self.confirm_new_card()
        expect(self.dialog).to_have_count(0)
        # A form does not wait for a slow answer.
        expect(self.link).not_to_have_text(re.compile(r"^\d+ unsent"))

    def confirm_new_card(self):
        """The form does not ask if the server is slow to say that the card is new."""
        expect(self.page.locator("dialog[open] [aria-busy=true]")).to_have_count(0)
        if (button := self.dialog.get_by_role("button", name="Add as a new patron")).is_visible():
            self.hit(button)

    def sync(self):
        """Make the console try the server now, and not at its next turn in three seconds."""
        self.page.evaluate("dispatchEvent(new Event('online'))")

    def all_sent(self):
        expect(self.link).to_have_text("All sent")

    def sit(self, seat, patron=None, *, buy_in=None, chips_in=None, behind=False):
        self.press("Seat a patron")
        self.dialog.get_by_role("combobox").select_option(str(seat))
        self.dialog.get_by_label("Stands behind the seat").set_checked(behind)
        self.submit({"Card number": patron, "Buy-in": buy_in, "Chips brought": chips_in})
        expect(self.seat(seat, behind=behind)).to_be_visible()

    def at_seat(self, seat, action, *, behind=False):
        self.hit(self.seat(seat, behind=behind))
        self.press(action)

    def buy_in(self, seat, amount):
        self.at_seat(seat, "Buy in")
        self.submit({"Cash": amount})

    def leave(self, seat, *, paid=None, chips_out=None):
        """By default the patron pays all that they owe."""
        self.at_seat(seat, "Leave")
        self.submit({"Commission paid": paid, "Chips taken away": chips_out})

    def choose(self, seat, on, *, behind=False):
        self.hit(self.seat(seat, behind=behind))
        self.hit(self.root.locator(f'#wagers [data-value="{on}"]'))

    def bet(self, seat, on, amount, *, behind=False):
        self.choose(seat, on, behind=behind)
        self.page.locator("#stake").fill(amount)
        self.page.locator("#stake").press("Enter")

    def chip(self, name):
        self.hit(self.page.locator("#chips").get_by_role("button", name=name, exact=True))

    def cards(self, ranks):
        """Tap cards in the order dealt, as in "K 4 6"."""
        for rank in ranks.split():
            self.hit(self.root.locator(f'.keypad [data-value="{rank}"]'))

    def undo(self):
        self.press("Take back")

    def record(self, *, wait=True):
        self.press("Record hand")
        expect(self.call).to_have_text("Card to Player")
        if wait:
            self.all_sent()

    def deal(self, cards, *bets, wait=True):
        """A whole hand, as `Game.deal` takes it. With `wait`, until the server has it."""
        for bet in bets:
            self.bet(*bet)
        self.cards(" ".join(in_deal_order(cards)))
        self.record(wait=wait)

    def start_shoe(self, turned_card=None):
        self.press("Start shoe")
        self.submit({"Card turned for the burn": turned_card})
        expect(self.button("End shoe")).to_be_visible()

    def end_shoe(self, paid=None):
        """`paid` gives, by seat, what those who pay less hand over."""
        self.press("End shoe")
        self.submit({f"Paid by Seat {seat}": amount for seat, amount in (paid or {}).items()})
        expect(self.button("Start shoe")).to_be_visible()

    def spot(self, seat, on):
        self.press(f"Seat {seat}, {on.title()} spot")

    def result(self, winner):
        """Tap a rated table's result, as a press of its own: a key ends any double tap."""
        self.page.keyboard.press("Escape")
        self.hit(self.page.locator(f'#results [data-value="{winner}"]'))

    def scan(self, *keys, gaps=(5,)):
        """Send keys as a scanner does. Real presses would lag on a busy machine, so these carry their own times.

        `gaps` are the milliseconds before each key, and the last of them goes on repeating.
        """
        listed = [each for key in keys for each in ([key] if key in ("Enter", "Tab") else key)]
        assert self.page.evaluate(_SCAN, [listed, gaps]) == [], "The browser would have acted on these keys."


_SCAN = """([keys, gaps]) => {
    let value = performance.now();
    return keys.filter((key, index) => {
        value += gaps[index] ?? gaps.at(-1);
        const event = new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true });
        return document.activeElement.dispatchEvent(Object.defineProperty(event, "timeStamp", { value }));
    });
}"""
