"""Forty-eight hours on two tables. Every figure is worked by hand; a comment gives the chips really in the tray."""

from decimal import Decimal

import pytest

from reports.nightly.jobs import run_due_work
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, Staff, as_chips, explain_everything, findings, hold

MEI, RAJ = "P1001", "P1002"
SATURDAY, SUNDAY = "2026-03-14", "2026-03-15"


@pytest.fixture
def story(clock, boss, dealer, cage, auditor):
    """BAC-1 never closes, and BAC-2 opens in the evenings. Gives each report that was stored, by day and revision."""
    stored = {}

    def night_job(moment):
        clock(moment)
        stored.update({(str(report.day), report.revision): report.body for report in run_due_work()})

    def signed(count):
        auditor.post(f"/counts/{count['id']}/sign")

    def slip(game, kind, amount):
        number = boss.post(f"{game.path}/{kind}", chips=as_chips(amount))["id"]
        cage.post(f"/slips/{number}/issue")
        game.dealer.post(f"/slips/{number}/receive")

    clock("14 06:00")
    one = Game("BAC-1", boss, dealer).start()  # 30,020
    signed(one.opener)
    cage.post("/patrons", patron=MEI, credit_limit="5000")
    clock("14 10:00")
    one.sit(1, MEI, buy_in="2000")  # 28,020
    boss.post("/tables/BAC-1/seats/1/marker", amount="1000")  # 27,020
    disputed = one.deal(BANKER_WINS, (1, "banker", "1000"))  # 26,020, and Mei owes 50
    one.deal(PLAYER_WINS, (1, "banker", "400"))  # 26,420
    clock("14 15:00")
    one.sit(2, RAJ)  # He buys in for 500, which nobody records: 25,920
    one.deal(BANKER_WINS, (2, "banker", "600"))  # 25,320
    assert one.leave(2, paid="0")["commission_unpaid"] == "30.00"
    slip(one, "fills", "5000")  # 30,320
    one.do("marker-payments", patron=MEI, amount="400", means="chips")  # 30,720

    clock("14 20:00")
    two = Game("BAC-2", boss, Staff("other dealer", "dealer")).start()  # 30,020
    signed(two.opener)
    raj = two.sit(1, RAJ, buy_in="1000")  # 29,020
    assert two.do("seats/1/commission")["commission_collected"] == "30.00"  # His debt from BAC-1: 29,050
    two.deal(PLAYER_WINS, (1, "player", "300"))  # 28,750
    # At 23:00 he loses 200 while the tablet is offline: 28,950
    clock("15 02:00")
    signed(two.close("28950.00"))

    night_job("15 06:01")
    clock("15 06:05")
    one.deal(BANKER_WINS, (1, "player", "200"))  # Sunday's play, in Saturday's count: 30,920
    clock("15 06:10")
    signed(boss.post("/tables/BAC-1/count", chips=as_chips("30920.00")))
    assert one.owed() == {1: "50.00"}
    clock("15 09:00")
    cage.post("/tables/BAC-1/drop", counted="2500")
    cage.post("/tables/BAC-2/drop", counted="1000")
    night_job("15 09:01")

    clock("15 10:00")
    two.deal(BANKER_WINS, (1, "player", "200", raj), shoe=1, number=2, dealt_at="2026-03-14T23:00:00Z")
    night_job("15 10:01")
    explain_everything(auditor, SATURDAY)
    auditor.post(f"/reports/nightly/{SATURDAY}/sign-off", revision=3)

    clock("15 12:00")
    one.do("shoe/end")  # Mei pays Saturday's 50: 30,970
    one.do("marker-payments", patron=MEI, amount="600", means="cash")
    clock("15 13:00")
    # She hands back her 1,000, and is owed her 50: 31,970
    boss.post(f"/hands/{disputed['id']}/void", reason="Bet placed after the cards", chips="put_right")
    night_job("15 13:01")
    one.do("shoe/start")
    one.deal(BANKER_WINS, (1, "banker", "500"))  # 31,470, and its 25 comes off her refund
    one.leave(1)
    slip(one, "credits", "2000")  # 29,470

    clock("15 20:00")
    signed(two.start(as_chips("28950.00")).opener)
    two.sit(3, MEI, buy_in="800")  # 28,150
    (refund,) = boss.get(f"/patrons/{MEI}")["debts"]
    two.dealer.post(f"/debts/{refund['id']}/settle", table="BAC-2")  # 28,125
    two.deal(PLAYER_WINS, (3, "banker", "300"), (3, "tie", "25"))  # 28,450
    clock("16 02:00")
    signed(two.close("28450.00"))
    clock("16 06:00")
    signed(boss.post("/tables/BAC-1/count", chips=as_chips("29470.00")))
    cage.post("/tables/BAC-1/drop", counted="600")
    cage.post("/tables/BAC-2/drop", counted="800")
    night_job("16 06:01")
    return stored


COLUMNS = [(SATURDAY, "BAC-1"), (SATURDAY, "BAC-2"), (SUNDAY, "BAC-1"), (SUNDAY, "BAC-2")]
# Theoretical win is 1.057906% of Banker stakes, 1.235081% of Player's and 14.359629% of Tie's.
BY_HAND = """
hands                           2         2         2         1
handle                    1000.00    500.00    700.00    325.00
theo_win                    10.58      6.18      7.76      6.76
actual_win                -170.00   -100.00   -275.00    325.00
luck                      -180.58   -106.18   -282.76    318.24
commission_assessed         30.00      0.00     25.00      0.00
commission_collected         0.00     30.00     50.00    -25.00
commission_written_off       0.00      0.00      0.00      0.00
commission_outstanding       0.00      0.00      0.00      0.00
commission_refunds_owed      0.00      0.00      0.00      0.00
opener                   30020.00  30020.00  30920.00  28950.00
closer                   30920.00  28950.00  29470.00  28450.00
fills                     5000.00      0.00      0.00      0.00
credits                      0.00      0.00   2000.00      0.00
box_count                 2500.00   1000.00    600.00    800.00
drop_cash                 2500.00   1000.00      0.00    800.00
drop_credit                600.00      0.00      0.00      0.00
drop                      3100.00   1000.00      0.00    800.00
counted_win              -1000.00    -70.00    550.00    300.00
adjustments              -1000.00      0.00   1000.00      0.00
cut_off                    200.00      0.00   -200.00      0.00
over_short                   0.00      0.00      0.00      0.00
"""


def rows(report):
    return {row["key"]: row for row in report["rows"]}


def unexplained(row):
    """What is left of the counted win after the bridge."""
    steps = ("theo_win", "luck", "commission_collected", "adjustments", "cut_off", "over_short")
    return Decimal(row["counted_win"]) + Decimal(row["commission_assessed"]) - sum(Decimal(row[s]) for s in steps)


def changed(report, table):
    return {each["figure"]: (each["was"], each["now"]) for each in report["changes"]["figures"] if each["key"] == table}


def warned(found):
    return [(finding["level"], finding["code"], finding["table"]) for finding in found]


@pytest.mark.slow
def test_the_bridge_closes_for_each_table_and_day(story, boss):
    worked = {name: values for name, *values in map(str.split, BY_HAND.strip().splitlines())}

    for column, (day, table) in enumerate(COLUMNS):
        row = rows(hold("--from", day, "--to", day))[table]
        assert {name: str(row[name]) for name in worked} == {name: worked[name][column] for name in worked}
        assert unexplained(row) == 0

    # Over both days the cut-off and the adjustment cancel, and nothing is amiss.
    report = hold("--from", SATURDAY, "--to", SUNDAY)
    totals = report["totals"]
    assert (totals["actual_win"], totals["counted_win"], totals["drop"]) == ("-220.00", "-220.00", "4900.00")
    assert (totals["cut_off"], totals["adjustments"], totals["over_short"]) == ("0.00", "0.00", "0.00")
    assert (totals["commission_assessed"], totals["commission_collected"]) == ("55.00", "55.00")
    assert not report["provisional"]
    assert boss.get("/debts")["debts"] == []
    assert warned(findings()) == [("warning", "entered_after_count", "BAC-2")]


@pytest.mark.slow
def test_each_revision_of_saturdays_report_shows_what_changed(story, auditor):
    # At six in the morning nothing has been counted, and Mei's IOU is still open.
    first = story[SATURDAY, 1]
    assert (first["provisional"], first["changes"]) == (True, None)
    for row in first["rows"]:
        assert (row["drop"], row["counted_win"], row["over_short"]) == (None, None, None)
    one = rows(first)["BAC-1"]
    assert (one["actual_win"], one["commission_assessed"], one["commission_outstanding"]) == (
        "-1120.00",
        "80.00",
        "50.00",
    )

    # The counts come in, and only the missing hand leaves a warning.
    second = story[SATURDAY, 2]
    assert not second["provisional"]
    # The unrecorded buy-in left BAC-1's tray 500 short and its box 500 over.
    assert changed(second, "BAC-1")["over_short"] == (None, "0.00")
    assert changed(second, "BAC-1")["cut_off"] == (None, "200.00")
    assert changed(second, "BAC-2")["over_short"] == (None, "200.00")
    assert [unexplained(row) for row in second["rows"]] == [0, 0]
    assert warned(second["findings"]) == [("warning", "over_short", "BAC-2")]

    # The late hand explains the overage, and leaves the counted win as it was.
    third = story[SATURDAY, 3]
    changes = changed(third, "BAC-2")
    assert (changes["hands"], changes["actual_win"]) == ((1, 2), ("-300.00", "-100.00"))
    assert changes["over_short"] == ("200.00", "0.00")
    assert "counted_win" not in changes
    assert changed(third, "BAC-1") == {}
    assert [(entry["table"], entry["kind"]) for entry in third["changes"]["entries"]] == [
        ("BAC-2", "hand"),
        ("BAC-2", "restated"),
    ]
    assert warned(third["findings"]) == [("warning", "entered_after_count", "BAC-2")]

    # Sunday's void revises a day that was signed off, and the old revisions stay.
    fourth = story[SATURDAY, 4]
    changes = changed(fourth, "BAC-1")
    assert (changes["handle"], changes["actual_win"]) == (("2000.00", "1000.00"), ("-1120.00", "-170.00"))
    assert (changes["adjustments"], changes["commission_outstanding"]) == (("0.00", "-1000.00"), ("50.00", "0.00"))
    assert "counted_win" not in changes
    assert [(entry["kind"], entry["by"], entry["memo"]) for entry in fourth["changes"]["entries"]] == [
        ("hand_voided", "boss", "Bet placed after the cards")
    ]
    assert list(story) == [(SATURDAY, 1), (SATURDAY, 2), (SATURDAY, 3), (SATURDAY, 4), (SUNDAY, 1)]
    for (day, revision), body in story.items():
        assert auditor.get(f"/reports/nightly/{day}", revision=revision)["report"] == body
    for day, latest in ((SATURDAY, 4), (SUNDAY, 1)):
        assert story[day, latest]["rows"] == hold("--from", day, "--to", day)["rows"]


def test_a_closer_that_is_500_short_is_over_short_and_not_luck(clock, game, other_game, cage, auditor):
    for table, closer in ((game, "28330.00"), (other_game, "28830.00")):
        table.sit(1, buy_in="1000")  # 29,020
        table.deal(BANKER_WINS, (1, "banker", "200"))  # 28,820, and 28,830 with the commission
        for count in (table.opener, table.close(closer)):
            auditor.post(f"/counts/{count['id']}/sign")
        cage.post(f"{table.path}/drop", counted="1000")

    short, right = hold()["rows"]

    assert (short["over_short"], short["counted_win"]) == ("-500.00", "-690.00")
    assert (right["over_short"], right["counted_win"]) == ("0.00", "-190.00")
    assert (short["actual_win"], short["luck"]) == (right["actual_win"], right["luck"]) == ("-190.00", "-192.12")
    assert unexplained(short) == 0
    found = findings()
    assert warned(found) == [("warning", "over_short", "BAC-1")]
    assert "500.00 short" in found[0]["message"]
