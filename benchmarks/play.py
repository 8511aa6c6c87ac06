"""Simulated play for the benchmarks: shuffled shoes, and seven bets on every hand."""

import csv
import random
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

from tables import baccarat

SEATS = 7
HANDS_A_SHOE = 75
SHOES_A_DAY = 48  # 150 hands an hour.

Bet = tuple[int, str, int]


def shoe_of(chance: random.Random, hands: int = HANDS_A_SHOE) -> list[baccarat.Outcome]:
    pack = [baccarat.Card(rank, suit) for rank in baccarat.RANKS for suit in "shdc"] * 8
    chance.shuffle(pack)
    outcomes = []
    for _ in range(hands):
        cards = [pack.pop() for _ in range(4)]
        while not (outcome := baccarat.progress(cards).outcome):
            cards.append(pack.pop())
        outcomes.append(outcome)
    return outcomes


def bets_of(chance: random.Random, seats: int = SEATS) -> list[Bet]:
    """Each is a seat, a wager and a stake in whole units."""
    wagers = chance.choices(("banker", "player", "tie"), (52, 44, 4), k=seats)
    return [(seat, wager, 25 * chance.randint(1, 40)) for seat, wager in enumerate(wagers, 1)]


def requests_of(chance: random.Random) -> Iterator[tuple[str, dict[str, object]]]:
    """What a dealer sends, without end, to a table whose shoe has just begun."""
    while True:
        for player, banker, _ in shoe_of(chance):
            bets = [{"seat": seat, "on": wager, "amount": str(stake)} for seat, wager, stake in bets_of(chance)]
            yield "hands", {"player_cards": [*map(str, player)], "banker_cards": [*map(str, banker)], "bets": bets}
        yield from (("shoe/end", {}), ("shoe/start", {}))


def write_log(path: Path, *, tables: int, days: int, shoes: int) -> int:
    """A hand log that ends two days ago, with `shoes` a table a day. Returns how many bets it holds."""
    chance, today = random.Random(1), datetime.combine(datetime.now(UTC).date(), time(6))
    with path.open("w", newline="") as file:
        log = csv.writer(file)
        log.writerow(
            [
                "time",
                "table",
                "shoe",
                "hand",
                "player_cards",
                "banker_cards",
                "dealer",
                "seat",
                "patron",
                "bet",
                "amount",
            ]
        )
        for day, table, shoe in ((d, t, s) for d in range(days) for t in range(1, tables + 1) for s in range(shoes)):
            patrons = [f"P{card}" for card in random.Random(f"{day} {table} {shoe // 4}").sample(range(2000), SEATS)]
            for number, (player, banker, _) in enumerate(shoe_of(chance), 1):
                at = today + timedelta(days=day - days - 1, seconds=24 * (shoe * HANDS_A_SHOE + number - 1))
                hand = [at, f"T{table}", shoe + 1, number, *map(baccarat.format_cards, (player, banker))]
                hand.append(f"dealer {table}-{shoe // 16}")
                log.writerows([*hand, seat, patrons[seat - 1], *bet] for seat, *bet in bets_of(chance))
    return days * tables * shoes * HANDS_A_SHOE * SEATS
