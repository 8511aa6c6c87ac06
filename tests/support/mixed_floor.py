"""An evening on a small floor with keyed and rated tables, whose figures are easy to work by hand."""

from types import SimpleNamespace

from tests.support.cast import PLAYER_WINS, Game, RatedTable, Staff


def play_a_mixed_evening(clock, boss, dealer, cage):
    """On 14 March, from 20:00. The floor's counted win is 2,325.00 on a drop of 19,700.00.

    BAC-1 (North) is keyed. KIM loses 1,000.00 on Banker, in theory 10.58, and the tray is 25.00 short.
    BAC-9 (North) is rated. MEI plays 60 hands at 500.00 on Banker, in theory 317.37, and leaves 50.00 of commission
    unpaid. The counts give 1,000.00, and the box is 2,000.00 short of her 12,000.00.
    BJ-1 (South) has 140 hands at 100.00, in theory 210.00, on a rating that closes with the table. It loses 350.00.
    R-1 (no pit) wins 700.00 on 1,700.00 of drop that nobody rated, and closes in the next shift.
    """
    keyed = Game("BAC-1", boss, Staff("keyer", "dealer"), pit="North").start()
    baccarat = RatedTable("BAC-9", boss, dealer, cage, pit="North")
    blackjack = RatedTable("BJ-1", boss, dealer, cage, game="blackjack", pit="South")
    roulette = RatedTable("R-1", boss, dealer, cage, game="roulette", house_edge="1/37", std_dev="5.8")
    cage.post("/patrons", patron="MEI-1", name="Mei Chan")
    keyed.sit(1, "KIM-1", buy_in="4000")
    keyed.deal(PLAYER_WINS, (1, "banker", "1000"))
    baccarat.do("buy-ins", amount="5000", patron="MEI-1")
    blackjack.rate("20:00", None, "100", patron="RAJ-1", cash_in="4000")
    clock("14 21:00")
    rating = baccarat.rate("20:00", "21:00", "500", patron="MEI-1", on="banker", cash_in="12000", chips_out="9000")
    baccarat.do("unpaid-commission", patron="MEI-1", amount="50")
    keyed.close("26995")
    cage.post(f"{keyed.path}/drop", counted="4000")
    baccarat.close_with("21000", box="10000")
    clock("14 22:00")
    blackjack.close_with("25650", box="4000")
    clock("14 23:30")
    roulette.close_with("29000", box="1700")
    return SimpleNamespace(keyed=keyed, baccarat=baccarat, blackjack=blackjack, roulette=roulette, rating=rating)
