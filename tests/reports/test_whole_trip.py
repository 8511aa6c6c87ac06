"""One trip from deposit to withdrawal, with every figure worked by hand."""

from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, Game, coupon, findings, hold, journal, rolling, run
from tests.support.month_end import month_end


def some(figures, names):
    return [figures[name] for name in names.split()]


def test_a_keyed_trip_ties_out_everywhere(clock, boss, dealer, cage, night):
    run("house", "--tax-lines", "credit,coupons,rolling_commission")
    cage.post("/patrons", patron="Mei")
    cage.post("/cage/deposits", patron="Mei", amount="200000", means="wire")
    trip = f"/trips/{cage.post('/trips', patron='Mei', rolling_commission='1.1%')['id']}"
    game = Game("BAC-1", boss, dealer, max_bet="50000").start({"1000": 500})
    game.sit(1, "Mei")
    boss.post(f"{game.path}/seats/1/marker", amount="100000")
    cage.post(f"{trip}/roll", amount="65000")
    game.deal(PLAYER_WINS, rolling(1, "banker", "20000"))
    game.deal(BANKER_WINS, rolling(1, "banker", "20000"))
    game.deal(BANKER_WINS, rolling(1, "player", "30000"))
    game.deal(TIE, rolling(1, "banker", "10000"))
    game.deal(PLAYER_WINS, coupon(1, "player", "500", "500"))
    cage.post(f"{trip}/return", amount="5000")
    game.close("430000", rolling="50000")
    cage.post(f"{game.path}/drop", counted="0")
    cage.post(f"{trip}/return", amount="10000")
    settled = cage.post(f"{trip}/settle")
    cage.post("/cage/withdrawals", patron="Mei", amount="100000", means="cheque")

    # 1.057906% of 50,000 on Banker, and 1.235081% of 30,500 on Player.
    assert some(settled, "turnover commission theo_win actual_win") == ["50000.00", "550.00", "905.65", "30500.00"]
    day = ("--from", "2026-03-14", "--to", "2026-03-14")
    totals = hold(*day)["totals"]
    assert some(totals, "drop counted_win over_short promotions_paid") == ["100000.00", "30000.00", "0.00", "500.00"]
    assert some(totals, "rolling_turnover rolling_win_pct") == ["50000.00", 62]
    assert journal("2026-03-14") == {
        "cage": "-400550.00",
        "tray": "380000.00",
        "rolling_tray": "50000.00",
        "game_win": "-29500.00",
        "commission_income": "-1000.00",
        "promotions": "500.00",
        "rolling_commission": "550.00",
    }
    # She left the table with the marker's 100,000 and 20,000 of winnings, less 60,000 changed for rolling chips.
    assert [row["chips_away_estimated"] for row in night()["cash_watch"]["rows"]] == ["60000.00"]
    assert month_end("2026-03")["taxable_revenue"] == "29950.00"
    assert {each["code"] for each in findings()} == {"count_unsigned"}
