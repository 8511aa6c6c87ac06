"""A month whose figures are worked by hand, and the auditor's work before it can be closed."""

import json
from types import SimpleNamespace

from reports.models import StoredReport
from reports.nightly.jobs import run_due_work
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, RatedTable, Staff, explain_everything, run
from tests.support.recordings import recorded


@recorded
def play_march(clock):
    """Play on 30 and 31 March, and stop on the morning of 1 April, before the nightly job has run.

    BJ-1 wins 1,000 on a drop of 1,500. BAC-1 wins 800 on bets, collects 4 of 10 in commission and is 25 short, which
    makes 779 on a drop of 2,000 in cash and 600 in credit. Markers of 1,000 are brought in and 1,000 issued; 850 is
    repaid, of which 50 recovers part of a write-off of 500.
    """
    clock("30 20:00")
    boss, dealer, cage, auditor = (Staff(role, role) for role in ("pit_boss", "dealer", "cage", "auditor"))
    cage.post("/patrons", patron="P1001", name="Mei Chan", credit_limit="5000")
    cage.post("/cage/opening-markers", patron="P1001", amount="300", since="2026-03-01")
    cage.post("/cage/opening-markers", patron="=P1002", amount="700", since="2026-01-10")
    RatedTable("BJ-1", boss, boss, cage, game="blackjack").close_with("29500", box="1500")
    clock("31 20:00")
    game = Game("BAC-1", boss, dealer).start()
    game.sit(1, "P1001", buy_in="2000")
    boss.post("/tables/BAC-1/seats/1/marker", amount="1000")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.deal(PLAYER_WINS, (1, "banker", "1000"))
    game.do("marker-payments", patron="P1001", amount="400", means="chips")
    game.leave(1, paid="4")
    game.close("28199")
    cage.post("/tables/BAC-1/drop", counted="2000")
    cage.post("/cage/marker-payments", patron="P1001", amount="200")
    debt = next(each for each in boss.get("/debts", kind="marker")["debts"] if each["patron"] == "P1001")
    boss.post(f"/debts/{debt['id']}/write-off", amount="500", reason="Left the country")
    cage.post("/cage/marker-payments", patron="P1001", amount="250")
    kinds = ("box_counted", "marker_issued", "marker_repaid")
    latest = {kind: boss.get("/entries", kind=kind)["entries"][0]["id"] for kind in kinds}
    clock("2026-04-01 07:00")
    return SimpleNamespace(boss=boss, dealer=dealer, cage=cage, auditor=auditor, game=game, **latest)


def sign_every_day(auditor, month):
    """Run the nightly job, and have each day of the month revised if it is out of date, and signed."""
    run_due_work()
    for day in sorted(set(StoredReport.objects.filter(day__startswith=month).values_list("day", flat=True))):
        night = auditor.get(f"/reports/nightly/{day}")
        if night["out_of_date"]:
            auditor.send(f"/reports/nightly/{day}/revise", {"revision": night["revision"]})
            run_due_work()
            night = auditor.get(f"/reports/nightly/{day}")
        if not night["signed_off_by"]:
            explain_everything(auditor, day)
            auditor.post(f"/reports/nightly/{day}/sign-off", revision=night["revision"])


def close(auditor, month):
    adjustments = auditor.get(f"/reports/months/{month}")["adjustments"]
    for each in sorted({month, *(each["day"][:7] for each in adjustments if each["state"])}):
        sign_every_day(auditor, each)
    return auditor.post(f"/reports/months/{month}/close")


@recorded
def close_march(clock):
    """With credit counted when it is collected, March's taxable revenue is 1,629.00 and its tax 112.90."""
    march = play_march(clock)
    run("house", "--tax-rate", "5%; 10% above 1000", "--tax-lines", "credit", "--gl-account", "game_win=4100")
    close(march.auditor, "2026-03")
    return march


def month_end(month, *arguments):
    return json.loads(run("month_end", month, "--format", "json", *arguments))


def net_debits(lines):
    return {line["account"]: float(line["debit"]) - float(line["credit"]) for line in lines}
