"""A log, and the same play sent through the API, give the same report."""

import random
from datetime import datetime, timedelta

import pytest

from casino.simulation.shoe import ShuffledShoe
from reports.hold.scope import By
from tables.baccarat import format_cards
from tests.support.cast import Game, findings, hold
from tests.tables.files.logs import HEADER

# The two plays are a week apart, and each runs over the start of a gaming day and of a shift.
LOGGED, DEALT = datetime.fromisoformat("2026-03-01 05:20"), datetime.fromisoformat("2026-03-08 05:20")


def play(seed):
    """Two shoes of (shoe, number, Player's cards, Banker's, bets). Seats change hands now and then."""
    chance, seated = random.Random(seed), {seat: f"P{seat}" for seat in "123"}
    for shoe in (1, 2):
        cards = ShuffledShoe(chance, decks=8, cut_card=14)
        for number in range(1, 31):
            outcome, bets = cards.deal(), []
            for seat in seated:
                if chance.random() < 0.08:
                    seated[seat] = f"P{seat}-{shoe}-{number}"
                for wager in chance.sample(["banker", "banker", "player", "tie"], chance.choice([0, 1, 1, 2])):
                    bets.append((seat, seated[seat], wager, f"{chance.randint(5, 900)}.{chance.randint(0, 99):02}"))
            yield shoe, number, format_cards(outcome.player_cards), format_cards(outcome.banker_cards), bets


def as_log(hands):
    lines = [HEADER]
    for minute, (shoe, number, player, banker, bets) in enumerate(hands):
        start = f"{LOGGED + timedelta(minutes=minute)},LOG,{shoe},{number},{player},{banker}"
        lines += [",".join([start, *bet]) for bet in bets or [("",) * 4]]
    return "\n".join(lines)


def deal(game, hands, clock):
    seated = {}
    for minute, (_, number, player, banker, bets) in enumerate(hands):
        clock(str(DEALT + timedelta(minutes=minute)))
        if number == 1 and minute:
            game.do("shoe/start")
        for seat, patron, _, _ in bets:
            if seated.get(seat) != patron:
                if seat in seated:
                    game.leave(seat)
                game.sit(seat, patron)
                seated[seat] = patron
        game.deal((player, banker), *((seat, wager, amount) for seat, _, wager, amount in bets))
        if number == 30:
            game.do("shoe/end")


def figures(start, by):

    report = hold("--from", f"{start - timedelta(days=1):%F}", "--to", f"{start:%F}", "--by", by)
    rows = [row | ({"key": None} if by in (By.TABLE, By.DAY) else {}) for row in report["rows"] if row["hands"]]
    return [report["totals"], *rows]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_a_log_and_the_api_give_the_same_report_to_the_cent(seed, clerk, boss, dealer, clock):
    hands = list(play(seed))
    clock(str(DEALT))
    assert clerk.tries(as_log(hands)).status == 0
    deal(Game("API", boss, dealer).start({"1000": 900}), hands, clock)

    for by in (By.TABLE, By.DAY, By.SHIFT, By.BET, By.PATRON):
        assert figures(LOGGED, by) == figures(DEALT, by)
    totals = figures(DEALT, By.TABLE)[0]
    assert (totals["hands"], totals["bets"]) == (60, sum(len(hand[-1]) for hand in hands))
    assert totals["commission_collected"] == totals["commission_assessed"] != "0.00"
    assert findings(level="fault") == []
