"""Rolling play and coupons in the hold report and at month-end."""

import csv
import io
from decimal import Decimal

import pytest
from msgspec import structs
from openpyxl import load_workbook

from casino.pit.hold_view import hold_context
from reports import formats
from reports.formats.sections import bridge
from reports.formats.workbook import as_xlsx
from reports.nightly.jobs import run_due_work
from reports.schema import HoldReport
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, RatedTable, coupon, findings, hold, rolling, run
from tests.support.month_end import month_end, net_debits

THE_DAY = ("--from", "2026-03-14", "--to", "2026-03-14")


@pytest.fixture
def evening(clock, game, cage):
    """On rolling chips the house wins 2,050 of a turnover of 3,000, and on cash chips it loses 55.

    Coupons win 95 and 25. Of 60 in commission, 20 is left unpaid, and the rolling chips are 100 short.
    """
    game.sit(1, "VIP")
    game.sit(2, "P2", buy_in="500")
    game.deal(BANKER_WINS, rolling(1, "banker", "1000"), coupon(2, "banker", "100", "100"))
    game.deal(TIE, rolling(1, "banker", "1000"), coupon(2, "player", "0", "25"))
    game.deal(PLAYER_WINS, rolling(1, "banker", "3000"), coupon(2, "player", "0", "25"), (2, "banker", "40"))
    game.leave(1, paid="30")
    game.close("31275", rolling="2900")
    cage.post("/tables/BAC-1/drop", counted="500")


def some(figures, *names):
    return [figures[name] for name in names]


@pytest.mark.slow
@pytest.mark.parametrize("is_stored", [False, True])
def test_rolling_and_other_play_are_apart_and_the_bridge_closes(evening, clock, is_stored):
    if is_stored:
        clock("15 07:00")
        run_due_work()

    report = hold(*THE_DAY)

    totals = report["totals"]
    assert some(totals, "handle", "actual_win", "promotions_paid") == ["5140.00", "1995.00", "120.00"]
    assert some(totals, "rolling_handle", "rolling_turnover", "rolling_win") == ["5000.00", "3000.00", "2050.00"]
    assert some(totals, "rolling_win_pct", "rolling_theo_pct", "rolling_theo_win") == [68.333333, 2.370675, "52.90"]
    assert some(totals, "other_handle", "other_win", "other_theo_win") == ["140.00", "-55.00", "1.48"]
    assert some(totals, "commission_assessed", "commission_outstanding") == ["60.00", "20.00"]
    assert some(totals, "over_short", "rolling_over_short", "counted_win") == ["-100.00", "-100.00", "1755.00"]
    *steps, (_, counted_win) = bridge(HoldReport.from_json(report).totals)
    assert dict(steps)["Promotions paid"] == -120
    assert sum(amount for _, amount in steps) == counted_win
    by_patron = {row["key"]: row for row in hold(*THE_DAY, "--by", "patron")["rows"]}
    assert some(by_patron["VIP"], "rolling_turnover", "promotions_paid") == ["3000.00", "0.00"]
    assert some(by_patron["P2"], "rolling_turnover", "rolling_win_pct", "promotions_paid") == ["0.00", None, "120.00"]
    assert findings(level="fault") == []


def test_the_expectation_on_player_is_its_edge_per_chip_lost(clock, game):
    game.sit(1)
    game.deal(BANKER_WINS, rolling(1, "player", "100"))

    assert some(hold(*THE_DAY)["totals"], "rolling_win_pct", "rolling_theo_pct") == [100, 2.693171]


def test_every_format_gives_the_premium_figures(evening):
    text = " ".join(run("hold_report", *THE_DAY).split())
    assert "won 2,050.00, which is 68.33% of a turnover of 3,000.00, against an expected 2.37%." in text
    assert "rolling chips were 100.00 short." in text
    assert "Total 140.00 1.48 -55.00 120.00" in text
    *_, total = csv.DictReader(io.StringIO(run("hold_report", *THE_DAY, "--format", "csv")))
    assert some(total, "rolling_turnover", "other_win", "promotions_paid") == ["3000.00", "-55.00", "120.00"]
    report = HoldReport.from_json(hold(*THE_DAY))
    headings, row, _ = load_workbook(io.BytesIO(as_xlsx(report)))["Hold by table"].values
    assert dict(zip(headings, row, strict=True))["Rolling turnover"] == 3000
    assert formats.FORMATS["pdf"].write(report).startswith(b"%PDF")


def test_rolling_play_lists_only_the_rows_that_had_some(evening, boss):
    text = run("hold_report", *THE_DAY, "--by", "patron")
    page = Reader(boss).open("/reports?first=2026-03-14&last=2026-03-14&by=patron")

    table = text[text.index("Rolling play") : text.index("Other play")]
    assert [line.split()[0] for line in table.strip().splitlines()[1:]] == ["VIP", "Total"]
    assert "P2" not in page.text[page.text.index("Rolling play") : page.text.index("Other play")]
    report = HoldReport.from_json(hold(*THE_DAY, "--by", "patron"))
    for rows in (report.rows, report.rows[::-1]):
        tables = hold_context(structs.replace(report, rows=rows))["linked_tables"]
        row, _ = next(each["rows"] for each in tables if each["section"].title == "Rolling play")
        assert "patron=VIP" in row["links"]["play"]


def test_a_report_with_no_premium_play_says_nothing_of_it(counted_evening):
    text, totals = run("hold_report", *THE_DAY).lower(), hold(*THE_DAY)["totals"]

    assert not any(word in text for word in ("rolling", "promotion", "coupon"))
    assert some(totals, "rolling_turnover", "rolling_win_pct", "promotions_paid") == ["0.00", None, "0.00"]


@pytest.mark.parametrize(("drop", "win", "win_pct"), [("0", "400.00", 4), ("1000", None, None)])
def test_a_rated_table_has_a_rolling_win_only_with_no_other_play(clock, boss, dealer, cage, drop, win, win_pct):
    table = RatedTable("BAC-9", boss, dealer, cage)
    table.close("30400", rolling="10000")
    assert hold(*THE_DAY)["totals"]["rolling_turnover"] is None

    cage.post("/tables/BAC-9/drop", counted=drop)

    totals = hold(*THE_DAY)["totals"]
    assert some(totals, "rolling_turnover", "rolling_win", "rolling_win_pct") == ["10000.00", win, win_pct]
    assert some(totals, "promotions_paid", "rolling_theo_pct", "rolling_over_short") == [None, None, None]
    assert Decimal(totals["counted_win"]) == 400 + int(drop)
    assert findings(level="fault") == []


def test_the_month_has_an_account_of_promotions_and_can_add_them_back(evening, clock):
    clock("2026-04-01 07:00")
    assert month_end("2026-03")["taxable_revenue"] == "1755.00"

    run("house", "--tax-lines", "coupons")

    month = month_end("2026-03")
    assert month["worksheet"] == [{"figure": "promotions_paid", "amount": "120.00"}]
    assert month["taxable_revenue"] == "1875.00"
    assert some(net_debits(month["journal"]), "promotions", "rolling_tray") == [120, 2900]
    assert sum(Decimal(step["amount"]) for step in month["bridge"]) == Decimal(month["counted_win"])
    assert some(month["commission"], "assessed", "collected", "closing") == ["60.00", "40.00", "20.00"]
