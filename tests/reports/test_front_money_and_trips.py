"""Front money and trips in the nightly report, at month-end, in a patron's papers and under tampering."""

import json
import zipfile

import pytest

from tables.models import Marker
from tests.casino.pit.reader import Reader
from tests.reports.reconciliation.test_tampering import rehash, reseal
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, RatedTable, coupon, findings, run
from tests.support.month_end import close, month_end, net_debits
from tests.support.tampering import drop_guards, tamper
from tests.tables.corrections.helpers import correct, void


@pytest.fixture
def visit(clock, boss, cage):
    """Mei deposits 20,000, draws 5,000, loses it, withdraws 4,000, and is paid 330 and then 500 on two trips."""
    cage.post("/patrons", patron="Mei")
    deposit = cage.post("/cage/deposits", patron="Mei", amount="20000")["id"]
    table = RatedTable("BAC-9", boss, boss, cage)
    trip = cage.post("/trips", patron="Mei", rolling_commission="1.1%")["id"]
    boss.post("/tables/BAC-9/markers", patron="Mei", amount="5000")
    cage.post(f"/trips/{trip}/roll", amount="31000")
    cage.post(f"/trips/{trip}/return", amount="1000")
    cage.post(f"/trips/{trip}/settle")
    trip = cage.post("/trips", patron="Mei", loss_rebate="10%")["id"]
    settlement = cage.post(f"/trips/{trip}/settle", actual_win="5000", means="cheque")["settlement"]
    cage.post("/cage/withdrawals", patron="Mei", amount="4000")
    table.close_with("30000", box="0")
    return deposit, settlement


@pytest.mark.slow
def test_the_night_has_them_apart_from_counted_win(visit, night, report_folder):
    run("house", "--gl-account", "front_money=2300")
    report = night()

    trips = report["premium"].pop("trips")
    assert list(report["premium"].values()) == [
        *("0.00", "0.00", "20000.00", "4000.00", "5000.00", "11000.00"),
        *("31000.00", "1000.00", "330.00", "500.00"),
    ]
    assert [(each["actual_win"], each["actual_win_agreed"]) for each in trips] == [(None, False), ("5000.00", True)]
    assert (report["totals"]["drop"], report["totals"]["counted_win"]) == ("5000.00", "5000.00")
    assert [(row["cash_in"], row["cash_out"], row["flagged"]) for row in report["cash_watch"]["rows"]] == [
        ("20000.00", "4330.00", True)
    ]
    assert "2300" in {line["gl_account"] for line in report["journal"]}
    assert "Drawn by markers" in (report_folder / "hold-2026-03-14-r1.txt").read_text()
    assert (report_folder / "hold-2026-03-14-r1.pdf").stat().st_size


@pytest.mark.slow
def test_the_month_rolls_front_money_forward_and_deducts_only_what_is_switched_on(visit, clock, boss, auditor):
    clock("2026-04-01 07:00")
    assert month_end("2026-03")["taxable_revenue"] == "5000.00"
    run("house", "--tax-lines", "credit,rebates,rolling_commission")
    close(auditor, "2026-03")
    correct(boss, visit[0], amount="19000")
    correct(boss, visit[1], actual_win="4000")

    march, april = month_end("2026-03"), month_end("2026-04")

    assert (march["counted_win"], march["taxable_revenue"]) == ("5000.00", "4170.00")
    assert list(march["front_money"].values()) == ["0.00", "0.00", "20000.00", "4000.00", "5000.00", "0.00", "11000.00"]
    assert [march["markers"][name] for name in ("issued", "repaid", "closing")] == ["5000.00", "5000.00", "0.00"]
    assert list(april["front_money"].values()) == ["11000.00", "0.00", "0.00", "0.00", "0.00", "-1000.00", "10000.00"]
    assert april["prior_period_adjustments"] == "100.00"
    assert net_debits(april["prior_period_journal"]) == {"cage": -900, "front_money": 1000, "rebates": -100}
    assert findings(level="fault") == []


@pytest.mark.slow
def test_a_draw_and_a_coupon_are_taxed_with_the_box_that_counted_them(clock, boss, dealer, cage, auditor):
    """March's last box comes off after 06:00 on 1 April. Before it does, a marker is lost and a coupon wins 95."""

    def figures(name):
        month = month_end(name)
        lines = {step["figure"]: step["amount"] for step in month["worksheet"] if float(step["amount"])}
        for figure in lines.keys() - {"markers_issued"}:
            behind = Reader(auditor).open(f"/reports/months/{name}", figure=figure).text
            assert f"In all {lines[figure].replace('-', '−')}" in behind
        return month["counted_win"], lines, month["taxable_revenue"]

    clock("31 20:00")
    run("house", "--tax-lines", "credit,coupons")
    cage.post("/patrons", patron="Mei", credit_limit="5000")
    deposit = cage.post("/cage/deposits", patron="Mei", amount="700")["id"]
    game = Game("BAC-1", boss, dealer).start()
    clock("2026-04-01 06:10")
    game.sit(1, "Mei")
    boss.post(f"{game.path}/seats/1/marker", amount="1000")
    game.deal(PLAYER_WINS, (1, "banker", "1000"))
    hand = game.deal(BANKER_WINS, coupon(1, "banker", "0", "100"))["id"]
    game.close()
    cage.post(f"{game.path}/drop", counted="0")
    clock("2026-04-02 07:00")
    march = "905.00", {"markers_cut_off": "-300.00", "promotions_cut_off": "95.00"}, "700.00"
    april = {"markers_issued": "-1000.00", "markers_collected": "700.00", "markers_cut_off": "300.00"}

    assert figures("2026-03") == march
    close(auditor, "2026-03")
    assert figures("2026-04") == ("0.00", april | {"promotions_paid": "95.00", "promotions_cut_off": "-95.00"}, "0.00")

    # With 200 less drawn, and a shortage where the coupon was, March had 295 less to tax.
    correct(boss, deposit, amount="500")
    void(boss, hand, chips="record_wrong")

    assert figures("2026-03") == march
    assert figures("2026-04") == (
        "0.00",
        april | {"markers_collected": "500.00", "markers_cut_off": "500.00"},
        "-295.00",
    )
    assert findings(level="fault") == []


def test_a_patrons_papers_and_the_export_have_them(visit, tmp_path):
    statement = json.loads(run("patron_statement", "Mei", "--format", "json"))
    assert [statement[name] for name in ("rolling_commission", "rebates", "front_money")] == [
        "330.00",
        "500.00",
        "11000.00",
    ]

    run("export_patron", "Mei", "--output", tmp_path / "mei.zip")
    run("export", "--from", "2026-03-14", "--to", "2026-03-14", "--output", tmp_path / "all.zip")

    for file in ("mei.zip", "all.zip"):
        with zipfile.ZipFile(tmp_path / file) as archive:
            for name in ("front_money_slips", "trips", "rolls", "trip_settlements"):
                assert archive.read(f"{name}.csv").count(b"Mei") == 2, (file, name)


@pytest.mark.slow
def test_a_forger_who_mends_the_hashes_is_still_caught(visit, cage):
    drop_guards()
    marker = Marker.objects.get()
    marker.entry.transfers.filter(debit__kind="front_money").update(amount_minor=4000_00)
    rehash(marker.entry.book)
    roll = marker.patron.trips.earliest("pk").rolls.earliest("pk")
    roll.amount_minor = 21000_00
    roll.save()
    reseal(roll)
    tamper()

    assert {"front_money_wrong", "trip_wrong"} <= {each["code"] for each in findings(level="fault")}
