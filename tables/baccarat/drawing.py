"""The drawing rules: who takes a third card, and why."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tables.baccarat.cards import Card, total
from tables.baccarat.errors import BaccaratError
from tables.baccarat.outcomes import Outcome, outcome_of

Side = Literal["player", "banker"]

# Banker's total, and the values of Player's third card against which Banker draws.
_BANKER_DRAWS_AGAINST = {
    0: range(10),
    1: range(10),
    2: range(10),
    3: (0, 1, 2, 3, 4, 5, 6, 7, 9),
    4: range(2, 8),
    5: range(4, 8),
    6: (6, 7),
    7: (),
}


def player_draws(player_total: int, banker_total: int) -> bool:
    """Return whether Player takes a third card, given both sides' two-card totals."""
    return player_total <= 5 and banker_total < 8


def banker_draws(player_total: int, banker_total: int, player_third: int | None) -> bool:
    """Return whether Banker draws, given the two-card totals and Player's third card's value (None if it stood)."""
    if player_total >= 8 or banker_total >= 8:
        return False
    if player_third is None:
        return banker_total <= 5
    return player_third in _BANKER_DRAWS_AGAINST[banker_total]


def _who_draws(player: Sequence[Card], banker: Sequence[Card]) -> tuple[bool, bool]:
    totals = total(player[:2]), total(banker[:2])
    return player_draws(*totals), banker_draws(*totals, player[2].value if len(player) > 2 else None)


def _draws(side: Side, player: Sequence[Card], banker: Sequence[Card]) -> bool:
    return _who_draws(player, banker)[side == "banker"]


def _natural(player: Sequence[Card], banker: Sequence[Card]) -> str | None:
    for name, cards in (("Player", player), ("Banker", banker)):
        if total(cards[:2]) >= 8:
            return f"{name} has a natural {total(cards[:2])}, so both stand."
    return None


def _rule(side: Side, player: Sequence[Card], banker: Sequence[Card]) -> str:
    if natural := _natural(player, banker):
        return natural
    verb = "draws" if _draws(side, player, banker) else "stands"
    if side == "player":
        return f"Player has {total(player[:2])}, so Player {verb}."
    third = f"Player's third card is worth {player[2].value}" if len(player) > 2 else "Player stood"
    return f"Banker has {total(banker[:2])} and {third}, so Banker {verb}."


def explain(outcome: Outcome) -> str:
    """Say in words which drawing rules a finished hand followed."""
    player, banker = outcome.player_cards, outcome.banker_cards
    if not player:
        return "No cards were recorded."
    return _natural(player, banker) or f"{_rule('player', player, banker)} {_rule('banker', player, banker)}"


def replay(player_cards: Sequence[Card], banker_cards: Sequence[Card]) -> Outcome:
    """Check each side's cards against the drawing rules, and refuse with the rule that they break."""
    for name, cards in (("Player", player_cards), ("Banker", banker_cards)):
        if not 2 <= len(cards) <= 3:
            raise BaccaratError(
                "illegal_draw", "{name} takes two or three cards, not {count}.", name=name, count=len(cards)
            )
    player_should, banker_should = _who_draws(player_cards, banker_cards)
    if len(player_cards) != 2 + player_should:
        raise BaccaratError("illegal_draw", _rule("player", player_cards, banker_cards))
    if len(banker_cards) != 2 + banker_should:
        raise BaccaratError("illegal_draw", _rule("banker", player_cards, banker_cards))
    return outcome_of(tuple(player_cards), tuple(banker_cards))


def replay_deal_order(cards: Sequence[Card]) -> Outcome:
    """Replay a hand written as dealt: Player, Banker, Player, Banker, then any third cards."""
    _require_whole_hand(cards)
    player, banker, thirds = [cards[0], cards[2]], [cards[1], cards[3]], list(cards[4:])
    if len(thirds) == 2 or (thirds and _draws("player", player, banker)):
        player.append(thirds.pop(0))
    return replay(player, banker + thirds)


def replay_sides(cards: Sequence[Card]) -> Outcome:
    """Replay a hand written as all of Player's cards, then all of Banker's."""
    _require_whole_hand(cards)
    split = 3 if len(cards) == 6 or (len(cards) == 5 and total(cards[:2]) <= 5) else 2
    return replay(cards[:split], cards[split:])


def _require_whole_hand(cards: Sequence[Card]) -> None:
    if not 4 <= len(cards) <= 6:
        raise BaccaratError("illegal_draw", "A hand takes four to six cards, not {count}.", count=len(cards))


class Progress(NamedTuple):
    """A hand part-way through. Exactly one of `next_card` and `outcome` is set."""

    player_cards: tuple[Card, ...]
    banker_cards: tuple[Card, ...]
    next_card: Side | None
    calls: tuple[str, ...]
    outcome: Outcome | None = None


def progress(cards: Sequence[Card]) -> Progress:
    """Return what the dealer calls after these cards, given in the order dealt, and who gets the next one."""
    player, banker, thirds = tuple(cards[0:4:2]), tuple(cards[1:4:2]), list(cards[4:])
    if len(cards) < 4:
        side: Side = "banker" if len(cards) % 2 else "player"
        return Progress(player, banker, side, (f"Card to {side.title()}",))

    calls = []
    if _draws("player", player, banker):
        if not thirds:
            return Progress(player, banker, "player", ("Player draws",))
        player += (thirds.pop(0),)
    elif not _natural(player, banker) and not thirds:
        calls.append("Player stands")

    if _draws("banker", player, banker):
        if not thirds:
            return Progress(player, banker, "banker", (*calls, "Banker draws"))
        banker += (thirds.pop(0),)
    else:
        calls.append("Natural" if _natural(player, banker) else "Banker stands")

    outcome = outcome_of(player, banker)
    if thirds:
        raise BaccaratError("illegal_draw", "The hand is over. {outcome}", outcome=explain(outcome))
    return Progress(player, banker, None, (*calls, outcome.call), outcome)
