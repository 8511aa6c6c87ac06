"""The faults that can be planted on a simulated floor, for the alerts to find."""

from enum import StrEnum
from typing import NamedTuple

from casino.core.errors import AgainstRules, quoted


class Fault(StrEnum):
    OVERPAYING_DEALER = "overpaying-dealer"
    SKIMMED_DROP = "skimmed-drop"
    FORGIVEN_COMMISSION = "forgiven-commission"
    FIRST_CARD = "first-card"
    DRAGON_COUNTER = "dragon-counter"
    UNSHUFFLED_CARDS = "unshuffled-cards"


class Size(NamedTuple):
    usual: int
    largest: int
    # With `{}` for the size. Amounts are in the simulated "1" chips.
    wording: str


SIZES = {
    Fault.OVERPAYING_DEALER: Size(200, 5000, "{} a shift"),
    Fault.SKIMMED_DROP: Size(150, 5000, "{} a day"),
    Fault.FORGIVEN_COMMISSION: Size(5, 100, "{}% of IOUs"),
    Fault.FIRST_CARD: Size(100, 500, "{} hands"),
    Fault.DRAGON_COUNTER: Size(40, 1000, "{} shoes"),
    Fault.UNSHUFFLED_CARDS: Size(52, 312, "{} cards"),
}
# A counter sits through about a shift a day.
COUNTED_SHOES_A_DAY = 4


def parse_fault(text: str) -> tuple[Fault, int]:
    """Read `skimmed-drop` or `skimmed-drop=75`."""
    name, has_size, size = text.strip().lower().partition("=")
    if name not in SIZES:
        raise AgainstRules(
            "unknown_fault", "{name} is not a fault; they are {fault}.", name=quoted(name), fault=", ".join(Fault)
        )
    fault = Fault(name)
    usual, largest, wording = SIZES[fault]
    if not has_size:
        return fault, usual
    if not (size.isdecimal() and len(size) < 9 and 1 <= int(size) <= largest):
        raise AgainstRules(
            "invalid_fault",
            "The size of {fault} is a whole number, from 1 to {largest}.",
            fault=fault,
            largest=wording.format(largest),
        )
    return fault, int(size)
