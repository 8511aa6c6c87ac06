"""A dealer who enters a hand by touch, reading only the console's screen, and counts the presses."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations_with_replacement

from playwright.sync_api import Page

from benchmarks.timing import require

MAIN_WAGERS = ("banker", "player")
_MOST_CHIPS = 6
# Gives each match that a finger could press as it is, with no scrolling.
_IN_SIGHT = """(selector) => [...document.querySelectorAll(selector)].flatMap((element) => {
    const box = element.getBoundingClientRect();
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    return element.contains(document.elementFromPoint(x, y)) ? [{ x, y, text: element.textContent }] : [];
})"""

# The position that stands for the patron's tile, the wager and the amount.
Bet = tuple[int, str, Decimal]


class TouchDealer:
    def __init__(self, page: Page) -> None:
        self._page, self._presses = page, 0

    def _amounts(self, selector: str) -> list[Decimal]:
        return [Decimal(each["text"].replace(",", "")) for each in self._page.evaluate(_IN_SIGHT, selector)]

    def _tap(self, selector: str, index: int = 0) -> None:
        found = self._page.evaluate(_IN_SIGHT, selector)
        require(len(found) > index, f"{selector} is not in sight")
        self._page.touchscreen.tap(found[index]["x"], found[index]["y"])
        self._presses += 1

    def _set_amount(self, amount: Decimal, *, may_clear: bool) -> None:
        """Take the shortest way: chips on top of what is up, of a recent amount or of nothing, or else typing."""
        up = Decimal(self._page.input_value("#stake").replace(",", "") or 0)
        if up == amount:
            return
        chips, recent = self._amounts("#chips button"), self._amounts("#amounts button")
        starts: list[tuple[Decimal, list[tuple[str, int]]]] = [(up, [])]
        starts += [(each, [("#amounts button", index)]) for index, each in enumerate(recent)]
        starts += [(Decimal(0), [("[data-action=clearSeat]", 0)])] * may_clear
        ways = [
            taps + [("#chips button", chips.index(chip)) for chip in stack]
            for start, taps in starts
            for count in range(_MOST_CHIPS)
            for stack in combinations_with_replacement(chips, count)
            if start + sum(stack) == amount
        ]
        typed = f"{amount.normalize():f}"
        if ways and len(shortest := min(ways, key=len)) <= len(typed) + 2:
            for selector, index in shortest:
                self._tap(selector, index)
        else:
            # Each key of the tablet's own keyboard is a press, and so is its Done.
            self._tap("#stake")
            self._page.keyboard.type(f"{typed}\n")
            self._presses += len(typed) + 1

    def deal(self, bets: Sequence[Bet], ranks: Sequence[str]) -> int:
        """Enter the bets and the cards, record the hand, and return the number of presses."""
        self._presses, chosen = 0, None
        for position, wager, amount in bets:
            spot = f'.spot[data-value="{position} {wager}"]'
            if wager in MAIN_WAGERS and position != chosen and self._page.evaluate(_IN_SIGHT, spot):
                self._tap(spot)
            else:
                if position != chosen:
                    self._tap(f'.place[data-action=choosePatron][data-value="{position}"]')
                self._tap(f'#wagers [data-value="{wager}"]')
            self._set_amount(amount, may_clear=position != chosen)
            chosen = position
        for rank in ranks:
            self._tap(f'.keypad [data-value="{rank}"]')
        self._tap("[data-action=record]")
        return self._presses
