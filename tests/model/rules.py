"""Baccarat, written out again from the design so that the model owes nothing to the product."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import perm
from random import Random
from typing import NamedTuple

RANKS = "A23456789TJQK"
CARDS_IN_SHOE = 8 * 52
# All but Perfect Pair, which needs the cards to be sent with their suits.
SIDE_BETS = (
    *("player_pair", "banker_pair", "dragon_7", "panda_8", "lucky_6", "dragon_bonus_player", "dragon_bonus_banker"),
    *("big", "small", "either_pair", "small_tiger", "big_tiger", "tiger_tie", "lucky_7", "super_lucky_7"),
)

# By Banker's total, the values of Player's third card on which Banker draws.
_BANKER_DRAWS_ON = {3: {0, 1, 2, 3, 4, 5, 6, 7, 9}, 4: {2, 3, 4, 5, 6, 7}, 5: {4, 5, 6, 7}, 6: {6, 7}, 7: set()}


@dataclass(frozen=True)
class Rules:
    """Amounts here and throughout the model are in cents."""

    max_bet: int = 2000_00
    min_bet: int = 5_00
    max_difference: int | None = None
    tie_pays: int = 8
    banker_variant: str = "commission"
    commission_step: int = 1
    commission_timing: str = "iou"
    side_bets: tuple = ()
    cut_card_first: str = "one_more_hand"
    over_maximum: str = "refused"


class Ending(NamedTuple):
    player_total: int
    banker_total: int
    player_cards: int
    banker_cards: int
    player_pair: bool = False
    banker_pair: bool = False
    perfect_pair: bool = False

    @property
    def winner(self):
        if self.player_total == self.banker_total:
            return "tie"
        return "player" if self.player_total > self.banker_total else "banker"


class Cards(NamedTuple):
    player: str
    banker: str

    @property
    def ending(self):
        return _ending(self)

    def as_sent(self, rules):
        """Each side is a list, and has suits if the table has a bet on them."""
        return with_suits(self) if rules and "perfect_pair" in rules.side_bets else Cards(*map(list, self))

    @property
    def in_deal_order(self):
        player, banker = self
        return player[:1] + banker[:1] + player[1:2] + banker[1:2] + player[2:] + banker[2:]


@cache
def _ending(cards):
    totals = (sum(map(value, side)) % 10 for side in cards)
    is_perfect = any(side[0] == side[1] for side in with_suits(cards))
    return Ending(*totals, *map(len, cards), *(side[0] == side[1] for side in cards), is_perfect)


@cache
def with_suits(cards):
    """Give each side's first two cards suits, which follow from the ranks and match more often than by chance."""
    rng = Random(str(cards))

    def suited(side):
        first = rng.choice("shdc")
        return [side[0] + first, side[1] + rng.choice(first * 2 + "shdc"), *side[2:]]

    return Cards(*map(suited, cards))


def value(rank):
    return RANKS.index(rank) + 1 if rank in RANKS[:9] else 0


def next_card_goes_to(player, banker):
    """Given each side's values so far; None once the hand is over."""
    if len(banker) < 2:
        return "player" if len(player) == len(banker) else "banker"
    player_total, banker_total = sum(player[:2]) % 10, sum(banker[:2]) % 10
    if len(banker) == 3 or max(player_total, banker_total) >= 8:
        return None
    if len(player) == 3:
        return "banker" if banker_total <= 2 or player[2] in _BANKER_DRAWS_ON[banker_total] else None
    if player_total <= 5:
        return "player"
    return "banker" if banker_total <= 5 else None


def deal(rng):
    sides = {"player": "", "banker": ""}
    while side := next_card_goes_to(*([*map(value, cards)] for cards in sides.values())):
        sides[side] += rng.choice(RANKS)
    return Cards(**sides)


@cache
def settle(rules, wager, stake, ending):
    """What the patron wins before commission (negative for a loss), and the commission."""
    banker_wins_on = ending.banker_total if ending.winner == "banker" else None
    dragon = banker_wins_on == 7 and ending.banker_cards == 3
    if wager in ("banker", "player") and ending.winner == "tie":
        return 0, 0
    if wager == "banker" and ending.winner == "banker":
        if rules.banker_variant == "three_card_7_pushes":
            return 0 if dragon else stake, 0
        if rules.banker_variant == "six_pays_half":
            return stake // 2 if banker_wins_on == 6 else stake, 0
        return stake, -(-stake // (20 * rules.commission_step)) * rules.commission_step
    dealt, totals = ending.player_cards + ending.banker_cards, (ending.player_total, ending.banker_total)
    if wager.startswith("dragon_bonus"):
        won = wager.endswith(ending.winner)
        if dealt == 4 and max(totals) >= 8:
            return stake if won else 0 if ending.winner == "tie" else -stake, 0
        return stake * (-1, -1, -1, -1, 1, 2, 4, 6, 10, 30)[abs(totals[0] - totals[1]) if won else 0], 0
    wins, odds = {
        "banker": (False, 1),
        "player": (ending.winner == "player", 1),
        "tie": (ending.winner == "tie", rules.tie_pays),
        "player_pair": (ending.player_pair, 11),
        "banker_pair": (ending.banker_pair, 11),
        "dragon_7": (dragon, 40),
        "panda_8": (ending.winner == "player" and (ending.player_total, ending.player_cards) == (8, 3), 25),
        "lucky_6": (banker_wins_on == 6, 12 if ending.banker_cards == 2 else 20),
        "big": (dealt > 4, Fraction(54, 100)),
        "small": (dealt == 4, Fraction(3, 2)),
        "either_pair": (ending.player_pair or ending.banker_pair, 5),
        "perfect_pair": (ending.perfect_pair, 25),
        "small_tiger": (banker_wins_on == 6 and ending.banker_cards == 2, 22),
        "big_tiger": (banker_wins_on == 6 and ending.banker_cards == 3, 50),
        "tiger_tie": (totals == (6, 6), 35),
        "lucky_7": (totals[0] == 7 > totals[1], 6 if ending.player_cards == 2 else 15),
        "super_lucky_7": (totals == (7, 6), {4: 30, 5: 40, 6: 100}[dealt]),
    }[wager]
    return int(stake * odds) if wins else -stake, 0


@cache
def ways_to_end():
    """How many ordered six-card deals off a fresh shoe end in each way, pairs apart."""
    left, ways = [128, *[32] * 9], Counter()

    def go_on(player, banker, weight):
        side, dealt = next_card_goes_to(player, banker), len(player) + len(banker)
        if side is None:
            ending = sum(player) % 10, sum(banker) % 10, len(player), len(banker)
            ways[ending] += weight * perm(CARDS_IN_SHOE - dealt, 6 - dealt)
            return
        for card, copies in enumerate(left):
            left[card] -= 1
            go_on(*(((*player, card), banker) if side == "player" else (player, (*banker, card))), weight * copies)
            left[card] += 1

    go_on((), (), 1)
    return {Ending(*ending): count for ending, count in ways.items()}


@cache
def expected_house_win(rules, wager, stake):
    if wager == "either_pair":
        both = Fraction(31 * (30 * 29 + 12 * 32 * 31), perm(CARDS_IN_SHOE - 1, 3))
        return stake * (1 - 6 * (2 * Fraction(31, CARDS_IN_SHOE - 1) - both))
    if wager == "perfect_pair":
        both = Fraction(7 * (6 * 5 + 51 * 8 * 7), perm(CARDS_IN_SHOE - 1, 3))
        return stake * (1 - 26 * (2 * Fraction(7, CARDS_IN_SHOE - 1) - both))
    if wager.endswith("_pair"):
        return stake * (1 - 12 * Fraction(31, CARDS_IN_SHOE - 1))
    results = ((settle(rules, wager, stake, ending), count) for ending, count in ways_to_end().items())
    return Fraction(sum((commission - won) * count for (won, commission), count in results), perm(CARDS_IN_SHOE, 6))


def as_played(rules, bets):
    """Where bets settle at the maximum, chips beyond it are handed back, as is a remnant below the minimum."""
    played = []
    for bet in bets:
        theirs = sum(each.stake + each.coupon for each in played if each[:2] == bet[:2])
        excess = min(bet.stake, theirs + bet.stake + bet.coupon - rules.max_bet)
        if rules.over_maximum == "refused" or excess <= 0:
            played.append(bet)
        elif bet.coupon or bet.stake - excess >= rules.min_bet:
            played.append(bet._replace(stake=bet.stake - excess))
    return played


def outside_limits(rules, bets):
    """A bet is (position, wager, stake), and perhaps more. A coupon counts as a part of its stake."""
    bets = [(bet[0], bet[1], bet[2] + getattr(bet, "coupon", 0)) for bet in bets]
    by_bettor, by_wager = Counter(), Counter()
    for position, wager, stake in bets:
        by_bettor[position, wager] += stake
        by_wager[wager] += stake
    gap = abs(by_wager["banker"] - by_wager["player"])
    return (
        any(stake < rules.min_bet for _, _, stake in bets)
        or any(total > rules.max_bet for total in by_bettor.values())
        or (rules.max_difference is not None and gap > rules.max_difference)
    )
