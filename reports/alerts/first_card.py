"""Detects a patron whose choice of side follows the first card dealt, which goes to Player."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from reports.alerts.detection import Case, Detector, TestResult, totals
from reports.alerts.table_day import HandRecord, TableDay
from reports.probability import binomial_chances

# With one of these as the first card, Player is the better bet. With any other, Banker is.
FAVOURS_PLAYER = frozenset({6, 7, 8, 9})
_SCREEN_Z = 3


def sides_chosen(hand: HandRecord) -> Iterator[tuple[str, bool]]:
    """Yield each bettor who staked more on one side than on the other, and whether that side was Player."""
    leaning: dict[str, int] = {}
    for bettor, wager, stake, _ in hand.bets:
        if wager == "player":
            leaning[bettor] = leaning.get(bettor, 0) + stake
        elif wager == "banker":
            leaning[bettor] = leaning.get(bettor, 0) - stake
    return ((bettor, lean > 0) for bettor, lean in leaning.items() if lean)


def evidence(day: TableDay) -> dict[str, list[float]]:
    """Count each bettor's bets on Player, how many the first card favoured and how many it should have; then Banker.

    The expected number comes from the table's own day, so a habit of keying the higher card first accuses nobody.
    """
    counts: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    hands = for_player = 0
    for shoe in day.shoes:
        for hand in shoe.hands:
            if hand.end > hand.start:
                favours_player = shoe.cards[hand.start].value in FAVOURS_PLAYER
                hands, for_player = hands + 1, for_player + favours_player
                for bettor, on_player in sides_chosen(hand):
                    counts[bettor][2 * on_player + favours_player] += 1
    share = for_player / max(hands, 1)
    found = {}
    for bettor, (banker_right, banker_wrong, player_wrong, player_right) in counts.items():
        player, banker = player_right + player_wrong, banker_right + banker_wrong
        expected = round(player * share, 3), round(banker * (1 - share), 3)
        found[bettor] = [player, player_right, expected[0], banker, banker_right, expected[1]]
    return found


def _test(case: Case) -> TestResult | None:
    player, player_right, player_expected, banker, banker_right, banker_expected = totals(case.window)
    sides = [
        (bets, min(1, mean / bets)) for bets, mean in ((player, player_expected), (banker, banker_expected)) if bets
    ]
    right, expected = player_right + banker_right, player_expected + banker_expected
    if right - expected <= _SCREEN_Z * sum(bets * share * (1 - share) for bets, share in sides) ** 0.5:
        return None
    chances = np.ones(1)
    for bets, share in sides:
        chances = np.convolve(chances, binomial_chances(bets, share)).astype(float)
    facts = {"player": player, "player_right": player_right, "banker": banker, "banker_right": banker_right}
    return TestResult(float(chances[right:].sum()), facts | {"expected": expected})


DETECTOR = Detector(kind="first_card", windows=(1, 7, 30), budget={"patron": 0.1}, prepare=lambda _: _test)
