"""A day on two keyed tables and one on two rated tables, which between them leave every kind of record."""

import io
from datetime import date
from types import SimpleNamespace

from reports.calibration import adopted
from reports.calibration.values import Calibration
from reports.nightly.jobs import run_due_work
from tables.files.logs import Options, check_log, store_log
from tests.support.cast import (
    BANKER_WINS,
    PLAYER_WINS,
    TIE,
    Game,
    RatedTable,
    Staff,
    coupon,
    explain_everything,
    rolling,
)
from tests.support.recordings import recorded
from tests.tables.files.records.office import upload

DAY = "2026-03-14"


@recorded
def play_a_full_day(clock):
    """BAC-1 is closed and counted, and the day is signed off. BAC-2 is still in play."""
    clock("14 20:00")
    boss, dealer, cage, auditor = (Staff(role, role) for role in ("pit_boss", "dealer", "cage", "auditor"))
    auditor.post("/reports/months/2026-02/close")
    one = Game("BAC-1", boss, dealer, side_bets=["player_pair", "dragon_7"]).start()
    two = Game("BAC-2", boss, Staff("second dealer", "dealer")).start()
    auditor.post(f"/counts/{one.opener['id']}/sign")
    cage.post("/patrons", patron="P1001", name="陈大文", credit_limit="5000")
    cage.post("/cage/opening-markers", patron="P1001", amount="300")
    boss.post("/tables/BAC-1/opening-ious", patron="=P1002", amount="15")

    one.sit(1, "P1001", buy_in="2000")
    boss.post(f"/entries/{one.sit(2)}/correct", chips_in="700", reason="Came with chips")
    boss.post("/tables/BAC-1/seats/1/marker", amount="1000")
    mistake = one.do("seats/2/buy-in", amount="900")
    boss.post(f"/buy-ins/{mistake['buy_in_id']}/void", reason="Keyed at the wrong table")
    one.deal(BANKER_WINS, (1, "banker", "200"), (2, "player_pair", "10"))
    one.do("shoe/misdeal", cards=["5", "5"], reason="Dealt from the wrong side")
    wrong = one.deal(TIE, (1, "banker", "100"), (2, "tie", "25"))
    boss.post(f"/hands/{wrong['id']}/void", reason='=Seen on "camera", twice')
    one.deal(PLAYER_WINS, rolling(1, "banker", "400"), coupon(2, "player", "50", "10"))
    one.deal(BANKER_WINS, (2, "banker", "600"))
    one.do("seats/1/move", to="3")
    burn = {"route": "shoe/burn", "request": {"unseen": 1}, "cause": "unanswered"}
    for key, decision in (("first", "book"), ("second", "dismiss")):
        boss.post(
            f"/held-entries/{one.do('held-entries', key=key, **burn)['id']}/{decision}", reason="Asked the dealer"
        )
    one.do("marker-payments", patron="P1001", amount="400", means="chips")
    fill = boss.post("/tables/BAC-1/fills", chips={"100": 8}, rolling_chips={"100": 2})["id"]
    cage.post(f"/slips/{fill}/issue")
    dealer.post(f"/slips/{fill}/receive")
    one.leave(2, paid="0")
    unpaid = next(debt["id"] for debt in boss.get("/debts", kind="commission")["debts"] if debt["patron"] is None)
    dealer.post(f"/debts/{unpaid}/settle", table="BAC-1", amount="10")
    boss.post(f"/debts/{unpaid}/write-off", reason="Will not be back")
    boss.post(f"/approvals/{cage.asks('/patrons', patron='P1001', credit_limit='20000')}/approve")
    cage.post("/cage/deposits", patron="P1001", amount="900", means="wire")
    boss.post("/tables/BAC-1/seats/3/marker", amount="100")
    cage.post("/cage/withdrawals", patron="P1001", amount="200", means="cheque")
    trip = cage.post("/trips", patron="P1001", rolling_commission="1.1%")["id"]
    cage.post(f"/trips/{trip}/roll", amount="900")
    cage.post(f"/trips/{trip}/return", amount="500")
    cage.post(f"/trips/{trip}/settle")
    trip = cage.post("/trips", patron="=P1002", loss_rebate="10%; 15% from 5000")["id"]
    cage.post(f"/trips/{trip}/settle", actual_win="400", means="chips")

    clock("14 23:00")
    one.close(tray=f"{int(one.tray().partition('.')[0]) - 25}", rolling="600")
    cage.post("/tables/BAC-1/drop", counted="2000")
    # This patron always picks the side that the first card favours, which raises an alert.
    two.sit(1, "P2001", buy_in="500")
    for high, low in [(high, low) for high in "89" for low in "0A2345"] * 2:
        two.deal((f"{high} 0", f"0 {low}"), (1, "player", "10"))
        two.deal((f"{low} 0", f"0 {high}"), (1, "banker", "10"))

    clock("15 07:00")
    measured = date.fromisoformat(DAY)
    adopted.store(Calibration(hands_played=0.9), first=measured, last=measured, applies_from=None, actor=boss.user)
    run_due_work()
    explain_everything(auditor, DAY)
    auditor.post(f"/reports/nightly/{DAY}/sign-off", revision=1)
    return SimpleNamespace(boss=boss, dealer=dealer, cage=cage, auditor=auditor, one=one, two=two)


def import_a_hand(table, boss):
    """Import a log of one hand on 15 March, and return the import's id."""
    log = io.BytesIO(f"table,day,winner,bet,amount\n{table},2026-03-15,B,banker,100\n".encode())
    with check_log(log, Options()) as checked:
        return store_log(checked, actor=boss.user, file="night.csv").import_id


def play_a_rated_day(clock, boss, cage):
    """On 15 March, BAC-9 is rated, closed and counted, and BJ-1 is still in play. The nightly job has run."""
    clock("15 20:00")
    nine = RatedTable("BAC-9", boss, Staff("third dealer", "dealer"), cage, pit="North")
    blackjack = RatedTable("BJ-1", boss, Staff("fourth dealer", "dealer"), cage, game="blackjack")
    boss.post("/tables/BJ-1/rules", pit="South")
    cage.post("/patrons", patron="P3001", credit_limit="5000")
    nine.do("buy-ins", patron="P3001", amount="300")
    details = {"on": "banker", "side_bet": "5", "cash_in": "1000", "chips_in": "200"}
    rating = boss.post("/tables/BAC-9/ratings", patron="P3001", average_bet="100", **details)["id"]
    boss.post("/tables/BAC-9/markers", patron="P3001", amount="500")
    nine.do("shoe/start")
    clock("15 20:30")
    nine.do("hands", winner="banker")
    boss.post(f"/ratings/{rating}/change", average_bet="200")
    nine.do("unpaid-commission", patron="P3001", amount="25")
    clock("15 21:00")
    boss.post(f"/ratings/{rating}/move", table="BJ-1", chips="800")
    boss.post(f"/entries/{rating}/correct", cash_in="1200", reason="Bought in again")
    mistake = boss.post("/tables/BAC-9/ratings", average_bet="50", cash_in="100")["id"]
    boss.post(f"/entries/{mistake}/void", reason="Another table")
    clock("15 22:00")
    nine.close_with("29000", box="1500")
    import_a_hand("BAC-6", boss)
    upload("history", "day,table,drop,win\n2026-02-01,BAC-9,5000,-400", boss)
    boss.post(f"/imports/{import_a_hand('BAC-8', boss)}/undo", reason="Another casino's")
    clock("16 07:00")
    run_due_work()
    return SimpleNamespace(nine=nine, blackjack=blackjack, rating=rating)
