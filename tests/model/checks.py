"""Pitbook's answers against the model's."""

from collections import Counter
from datetime import timedelta

from tests.model import figures
from tests.model.driver import cents
from tests.model.floor import shift_of
from tests.support.cast import findings, hold

BREAKDOWNS = ("shift", "dealer", "bet", "patron")
_BALANCES = ("commission_brought_forward", "commission_outstanding", "commission_refunds_owed")
_NOT_AMOUNTS = ("basis", "key", "z")
# A hand counts once in each row that bet on it, spreads do not add, and a count between two rows is in both.
_NOT_ADDED = ("hands", "std_dev", "opener", "closer")
_ROW_OF_BET = {
    "bet": lambda hand, bet: bet.wager,
    "patron": lambda hand, bet: bet.position.visit.patron,
    "shift": lambda hand, bet: shift_of(hand.dealt_at),
}


def check_tables(driver):
    floor = driver.floor
    for table in floor.tables:
        state, shoe = driver.staff["auditor"].get(f"/tables/{table.code}"), table.shoe
        assert cents(state["tray"]) == table.tray_on_the_books, table.code
        assert cents(state["rolling_tray"]) == table.rolling_on_the_books, table.code
        assert (state["dealer"], state["shoe_holder"]) == (table.dealer, table.shoe_holder), table.code
        assert state["box"] == (table.box.number if table.is_open else None), table.code
        found = state["shoe"] and [state["shoe"][name] for name in ("number", "hands", "next_hand", "cards_left")]
        assert found == (
            shoe and [shoe.number, sum(not hand.void for hand in shoe.hands), shoe.next_number, shoe.cards_left]
        ), table.code
        found = {
            s["position"]: (s["seat"], s["behind"], s["patron"], cents(s["commission_owed"]), cents(s["refund_owed"]))
            for s in state["seats"]
        }
        refunds = {p: -sum(min(0, iou.owed) for iou in floor.ious_at(table, p)) for p in table.positions}
        assert found == {
            p.id: (p.seat, p.behind, p.visit.patron, floor.owed_at(table, p), refunds[p]) for p in table.positions
        }, table.code


def check_debts(driver):
    """Also learns the id of each debt when it is first listed."""
    found = {
        d["id"]: (d["kind"], cents(d["amount"]), d["table"], d["patron"], d["marker"], d["at_table"] and d["seat"])
        for d in driver.staff["auditor"].get("/debts")["debts"]
    }
    expected = {}
    for debt in driver.floor.debts:
        if debt.owed:
            seat = debt.visit.position.seat if debt.running_at else False
            listed = (debt.kind, debt.owed, debt.table and debt.table.code, debt.patron, debt.marker, seat)
            new = sorted(found.keys() - {each.id for each in driver.floor.debts})
            debt.id = debt.id or next((number for number in new if found[number] == listed), None)
            expected[debt.id] = listed
    assert found == expected


def days_so_far(driver):
    """With tomorrow, since a box may already be tomorrow's."""
    return [driver.first_day + timedelta(days=n) for n in range((driver.today - driver.first_day).days + 2)]


def _report(days, *options):
    report = hold("--from", str(days[0]), "--to", str(days[-1]), *options)

    def amounts(row):
        return {name: cents(value) for name, value in row.items() if name not in _NOT_AMOUNTS and "pct" not in name}

    rows = {row["key"]: amounts(row) for row in report["rows"]}
    for key, row in [("totals", amounts(report["totals"])), *rows.items()]:
        check_bridge(row, (options, days[0], key))
    return report["provisional"], amounts(report["totals"]), rows


def check_bridge(row, where):
    if row["counted_win"] is not None:
        uncollected = row["commission_assessed"] - row["commission_collected"]
        explained = row["theo_win"] + row["luck"] - uncollected + row["adjustments"] + row["cut_off"]
        assert row["counted_win"] == explained - row["promotions_paid"] + row["over_short"], where
        counted = row["closer"] + row["credits"] + row["drop"] - row["opener"] - row["fills"]
        assert row["counted_win"] == counted, where


def _agree(row, expected, where, *, but=()):
    """A row may be left out only if it has nothing to say."""
    if row is None:
        assert not any(value for name, value in expected.items() if name not in but), (where, expected)
    else:
        assert {name: row[name] for name in expected} == expected, where


def check_day(driver, day):
    """One day by table, as the nightly report has it."""
    floor = driver.floor
    provisional, totals, rows = _report([day], "--by", "table")
    for table in floor.tables:
        expected = figures.of_tables(floor, [table], [day])
        _agree(rows.get(table.code), expected, (table.code, day))
        for name in ("cut_off", "over_short", "adjustments"):
            driver.note(f"a bridge closed with {name}", expected["counted_win"] is not None and expected[name])
    _agree(totals, figures.of_tables(floor, floor.tables, [day]), day)
    assert provisional == figures.is_provisional(floor.tables, [day]), day


def check_table_by_day(driver, table):
    days = days_so_far(driver)
    _, totals, rows = _report(days, "--by", "day", "--table", table.code)
    for day in days:
        _agree(rows.get(str(day)), figures.of_tables(driver.floor, [table], [day]), (table.code, day), but=_BALANCES)
    _agree(totals, figures.of_tables(driver.floor, [table], days), table.code)


def check_breakdown(driver, by, days):
    _, totals, rows = _report(days, "--by", by)
    _agree(totals, figures.of_tables(driver.floor, driver.floor.tables, days), (by, days))
    for name, total in totals.items():
        parts = [row[name] for row in rows.values()]
        if name not in _NOT_ADDED and total is not None and parts and None not in parts:
            rounding = len(parts) if name.endswith(("theo_win", "luck")) else 0
            assert abs(sum(parts) - total) <= rounding, (by, days, name)
    driver.note(f"a bridge closed by {by}", any(row["counted_win"] for row in rows.values()))
    if by in ("bet", "patron"):
        assert all(row[name] is None for row in rows.values() for name in figures.COUNTED)
    if row_of := _ROW_OF_BET.get(by):
        hands = figures.standing_hands(driver.floor.tables, days)
        for key in {*rows, *(row_of(hand, bet) for hand in hands for bet in hand.bets)}:
            expected = figures.of_play(hands, lambda hand, bet, key=key: row_of(hand, bet) == key)
            _agree(rows.get(key), expected, (by, days, key))


def check_reconciliation(driver):
    found = findings()
    assert [finding for finding in found if finding["level"] == "fault"] == []
    warned = Counter(
        (each["code"], each["table"]) for each in found if each["code"] not in ("commission_unpaid", "box_not_changed")
    )
    assert warned == figures.warnings(driver.floor, driver.today)
    for table in driver.floor.tables:
        said = [each["message"] for each in found if (each["code"], each["table"]) == ("over_short", table.code)]
        for message, box in zip(said, (box for box in table.boxes if box.tray_over + box.cash_over), strict=True):
            how = f"{abs(box.tray_over) / 100:,.2f} {'over' if box.tray_over > 0 else 'short'}"
            assert message.startswith(f"Box {box.number} of {box.day}")
            assert f"the tray is {how if box.tray_over else 'right'}" in message


def check_reports(driver, turn):
    """Every table and day, and reconciliation. The other ways of cutting the report take turns."""
    days = days_so_far(driver)
    for day in days:
        if day <= driver.today or any(box.day == day for table in driver.floor.tables for box in table.boxes):
            check_day(driver, day)
    if turn % 5 == 4:
        check_table_by_day(driver, driver.floor.tables[turn // 5 % len(driver.floor.tables)])
    else:
        check_breakdown(driver, BREAKDOWNS[turn % 5], days if turn % 2 else [days[turn // 10 % (len(days) - 1)]])
    check_reconciliation(driver)


def check_everything(driver):
    days = days_so_far(driver)
    check_reports(driver, 0)
    for table in driver.floor.tables:
        check_table_by_day(driver, table)
    for by in BREAKDOWNS:
        for span in (days, *([day] for day in days[:-1])):
            check_breakdown(driver, by, span)
    for day in days:
        assert findings("--day", str(day), level="fault") == []
