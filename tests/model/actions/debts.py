"""Markers, opening balances, and settling or writing off what is owed."""

from datetime import UTC, datetime, time, timedelta

from tests.model.actions.seats import at_seat, someone
from tests.model.driver import PATRONS, action, money
from tests.model.floor import DAY_STARTS, Fixed, Payment, WriteOff


def _markers_owed(driver, patron):
    return sum(debt.owed for debt in driver.floor.debts_of(patron, "marker"))


def _credit_used(driver, patron):
    markers = driver.floor.debts_of(patron, "marker")
    return sum(debt.owed + min(debt.recoverable, debt.written_off_since_limit) for debt in markers)


def _new_marker(driver, table, patron, amount, arose):
    number = 1 + sum(debt.kind == "marker" for debt in driver.floor.debts)
    driver.floor.new_debt("marker", table, patron, arose, marker=number).changes[driver.today] += amount


@action(0.5)
def set_credit_limit(driver):
    patron, limit = driver.pick(PATRONS), driver.pick([0, 5000_00, -1])
    driver.post("cage", "/patrons", {"patron": patron, "credit_limit": money(limit)}, invalid_amount=limit < 0)
    driver.floor.credit_limits[patron] = limit
    for debt in driver.floor.debts_of(patron, "marker"):
        debt.written_off_since_limit = 0


@action(2.5)
def issue_marker(driver):
    table, position = someone(driver)
    patron, amount = position.visit.patron, driver.pick([500_00, 1000_00, 3000_00])
    driver.deal(
        table,
        *at_seat(position, "marker", amount=money(amount)),
        by_boss=True,
        patron_unknown=not patron,
        over_credit_limit=patron and _credit_used(driver, patron) + amount > driver.floor.credit_limits[patron],
    )
    _new_marker(driver, table, patron, amount, driver.now)
    table.chips -= amount
    table.box.paper["markers_issued"] += amount


@action(3)
def repay_marker(driver):
    patron = driver.pick(PATRONS, lambda patron: _markers_owed(driver, patron))
    markers = [debt for debt in driver.floor.debts_of(patron, "marker") if debt.owed or debt.recoverable]
    named = driver.pick(markers) if markers and driver.chance(0.3) else None
    markers = [named] if named else markers
    owed, table = sum(debt.owed + debt.recoverable for debt in markers), None
    amount, means = driver.part_of(owed) or owed or 1, driver.pick(["chips", "cash", "the cage"])
    body = {"patron": patron, "amount": money(amount), "marker": named and named.marker}
    driver.aim(f"a marker repaid by {means}")
    if means == "the cage":
        driver.post("cage", "/cage/marker-payments", body, amount_out_of_range=amount > owed)
    else:
        table = driver.pick(driver.floor.tables)
        # A dealer is told why a payment is refused only if the patron is at their table.
        too_much = amount > owed
        driver.deal(table, "marker-payments", body | {"means": means}, by_boss=too_much, amount_out_of_range=too_much)
        table.box.paper[f"markers_repaid_in_{means}"] += amount
        if means == "chips":
            table.chips += amount
        else:
            table.box.cash += amount
            table.box.recorded_cash += amount
    driver.floor.happens(Payment(markers, driver.today, amount, table))
    driver.note(f"a marker repaid by {means}")


def _opening_balance(driver, path):
    patron, amount, age = driver.pick(PATRONS), driver.pick([12_50, 400_00]), driver.pick([None, 3, 100, -1])
    since = age and driver.today - timedelta(days=age)
    body = {"patron": patron, "amount": money(amount), "since": since and str(since)}
    # Markers that are otherwise alike need notes that tell them apart.
    body["note"] = f"Paper {len(driver.log)}"
    driver.post(driver.pick(["boss", "cage"]), path, body, invalid_day=age == -1)
    return patron, amount, datetime.combine(since, time(), UTC) + DAY_STARTS if since else driver.now


@action(0.7)
def opening_marker(driver):
    _new_marker(driver, None, *_opening_balance(driver, "/cage/opening-markers"))


@action(1)
def opening_iou(driver):
    table = driver.pick(driver.floor.tables)
    patron, amount, arose = _opening_balance(driver, f"/tables/{table.code}/opening-ious")
    driver.floor.happens(Fixed(driver.floor.new_debt("commission", table, patron, arose), driver.today, amount))
    table.brought_in[driver.today] += amount


def _a_debt(driver, prefer, *, recovering=False):
    debt = driver.pick((debt for debt in driver.floor.debts if debt.id), prefer)
    most = abs(debt.owed) + (debt.recoverable if recovering and debt.owed >= 0 else 0)
    amount = driver.part_of(most)
    refusals = {"nothing_owed": not most, "amount_out_of_range": (amount or 0) > most}
    return debt, amount, refusals


@action(4)
def settle_debt(driver):
    debt, amount, refusals = _a_debt(
        driver, lambda debt: (debt.owed or debt.recoverable) and debt.kind != "marker", recovering=True
    )
    table = driver.pick(driver.floor.tables)
    driver.aim("a debt settled at another table", table is not debt.table)
    driver.aim("a recovery", debt.recoverable and not debt.owed)
    driver.aim("a patron paid what the house owed", debt.owed < 0)
    refusals |= {"is_a_marker": debt.kind == "marker", "patron_seated_elsewhere": debt.running_at not in (None, table)}
    body = {"table": table.code, "amount": amount and money(amount)}
    driver.deal(table, f"/debts/{debt.id}/settle", body, by_boss=any(refusals.values()), **refusals)
    into_tray = (amount or abs(debt.owed) or debt.recoverable) * (1 if debt.owed >= 0 else -1)
    driver.note("a recovery", into_tray > debt.owed >= 0)
    refund = Fixed(debt, driver.today, -into_tray)
    driver.floor.happens(Payment([debt], driver.today, into_tray, table) if into_tray > 0 else refund)
    table.take_chips(into_tray, driver.today)
    (table.collected if debt.kind == "commission" else table.adjustments)[driver.today] += into_tray
    driver.note("a debt settled at another table", table is not debt.table)
    driver.note("a patron paid what the house owed", into_tray < 0)


@action(2.5)
def write_off(driver):
    debt, amount, refusals = _a_debt(driver, lambda debt: debt.visit and debt.owed > 0)
    driver.aim("a write-off taken back", debt.visit and debt.kind == "commission")
    body = {"reason": "Will not be back", "amount": amount and money(amount)}
    driver.post("boss", f"/debts/{debt.id}/write-off", body, owed_to_patron=debt.owed < 0, **refusals)
    debt.written_off_since_limit += amount or debt.owed
    driver.floor.happens(WriteOff(debt, driver.today, amount))
