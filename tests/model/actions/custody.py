"""Counts, boxes, fills and credits."""

from datetime import timedelta

from tests.model.actions.hands import cancel_hand
from tests.model.actions.seats import leave
from tests.model.actions.tables import end_shoe
from tests.model.driver import NotNow, action, as_chips, cents, money
from tests.model.floor import Count, Paper, day_of

CHANGEOVER = timedelta(minutes=45)
# A tray begins with some, so that it can always hand a few back.
FIRST_ROLLING_CHIPS = 50_000_00


def _both_sets(amount, rolling):
    return {"chips": as_chips(amount - rolling), "rolling_chips": as_chips(rolling) if rolling else None}


@action(10)
def open_table(driver):
    table = driver.pick(driver.floor.tables, lambda table: not table.is_open)
    if table.boxes and not table.is_open and driver.chance(0.6):
        raise NotNow  # Much must be tried while a table is closed.
    chips = table.chips + driver.pick([0, 0, -300_00, 25_50]) if table.boxes else 500_000_00
    situation = "reopened with the same chips" if chips == table.chips else "reopened with other chips"
    driver.aim(situation, table.boxes)
    rolling = table.rolling if table.boxes else FIRST_ROLLING_CHIPS
    answer = driver.post(
        "boss", f"/tables/{table.code}/open", _both_sets(chips, rolling), table_already_open=table.is_open
    )
    if table.boxes:
        assert cents(answer["over_short"]) == chips - table.chips
        table.odd_openers[driver.today] += chips != table.chips
        driver.note(situation)
    table.rolling_from_cage += rolling - table.rolling
    table.chips, table.rolling = chips, rolling
    table.put_on_box(driver.today)
    driver.floor.counts.append(Count(answer["id"], table, driver.today, "boss", of_tray=True))


def _issued(driver, table):
    return [slip for slip in driver.floor.slips if slip.table is table and slip.status == "issued"]


def _is_too_much(driver, table, kind, amount):
    promised = sum(slip.amount for slip in _issued(driver, table) if slip.kind == "credit")
    return kind == "credit" and amount > table.tray_on_the_books - promised


def _count(driver, table, route, body, error=0, **refusals):
    # This floor keys every bet, so a box with none had no play.
    body |= _both_sets(table.chips + error, table.rolling) | {"tracking": "bets"}
    refusals["slip_unfinished"] = _issued(driver, table)
    answer = driver.post("boss", f"/tables/{table.code}/{route}", body, table_not_open=not table.is_open, **refusals)
    table.stretch.unrecorded += error
    assert cents(answer["over_short"]) == table.stretch.unrecorded
    assert cents(answer["rolling_over_short"]) == table.stretch.rolling_unrecorded
    driver.note("rolling chips over or short", table.stretch.rolling_unrecorded)
    table.stretch.counted = True
    driver.floor.counts.append(Count(answer["id"], table, table.box.day, "boss", of_tray=True))


@action(4)
def count_tray(driver):
    table, change_box = driver.pick(driver.floor.tables), driver.chance(0.7)
    error = driver.pick([*[0] * 8, -900_00, 25_00])
    situation = "a count with a change of box" if change_box else "a count with no change of box"
    driver.aim(situation)
    driver.aim("a count keyed wrongly", error)
    _count(driver, table, "count", {"change_box": change_box}, error)
    driver.note(situation)
    driver.note("a count keyed wrongly", error)
    if change_box:
        table.box.closer = table.chips + error
        table.put_on_box(day_of(driver.now + CHANGEOVER))
        table.box.opener += error
    else:
        table.begin_stretch(table.box)
    table.stretch.unrecorded -= error


@action(1.5)
def close_table(driver, table=None):
    table = table or driver.pick(driver.floor.tables)
    if table.is_open and driver.chance(0.7):
        _clear(driver, table)
    _count(driver, table, "close", {}, shoe_under_way=table.shoe, patrons_seated=table.positions)
    table.box.closer = table.chips
    table.stretch = table.dealer = None


def _clear(driver, table):
    for slip in _issued(driver, table):
        driver.insist(void_slip, slip)
    if table.dealing:
        driver.insist(cancel_hand, table)
    if table.shoe:
        driver.insist(end_shoe, table)
    for position in list(table.positions):
        driver.insist(leave, (table, position))


def close_the_floor(driver):
    """Close every table and count every box, so that no bridge is left unknown."""
    for table in driver.floor.tables:
        _clear(driver, table)
        if table.is_open:
            driver.insist(close_table, table)
        for box in table.boxes:
            if box.counted is None:
                driver.insist(count_box, (table, box))


@action(7)
def count_box(driver, found=None):
    boxes = [(table, box) for table in driver.floor.tables for box in table.boxes]
    table, box = found or driver.pick(
        boxes, lambda found: found[1].closer is not None and found[1].counted != found[1].cash
    )
    if box.counted == box.cash and driver.chance(0.8):
        raise NotNow
    waiting = [each for each in table.boxes if each.closer is not None and each.counted is None]
    named = box not in waiting or driver.chance(0.6)
    counted = box.cash + (driver.pick([0, 0, 100_00]) if box.counted is None else 0)
    who = driver.pick(["cage", "boss"]) if box.day in driver.floor.signed_off else "cage"
    driver.aim("a recount", box.counted not in (None, counted))
    answer = driver.post(
        who,
        f"/tables/{table.code}/drop",
        {"counted": money(counted), "box": box.number if named else None},
        box_on_table=box.closer is None,
        box_needed=not named and len(waiting) > 1,
        wrong_role=box.counted is not None and driver.is_shut_out(who, box.day),
    )
    assert (answer["box"], answer["gaming_day"]) == (box.number, str(box.day))
    driver.note("a recount", box.counted not in (None, counted))
    box.counted = counted
    box.count = Count(answer["id"], table, box.day, who, of_tray=False)
    driver.floor.counts.append(box.count)


@action(1.5)
def sign_count(driver):
    count, who = driver.pick(driver.floor.counts), driver.pick(["auditor", "boss", "cage"])
    driver.post(
        who,
        f"/counts/{count.id}/sign",
        own_count=who == count.by,
        already_signed=count.signed,
    )
    count.signed = True


@action(2.5)
def request_slip(driver):
    table, kind = driver.pick(driver.floor.tables), driver.pick(["fill", "credit"])
    amount = driver.pick([*[1000_00, 2500_25, 5000_00] * 3, 0, 9_000_000_00 if kind == "credit" else 20_000_00])
    driver.aim("refusal tray_too_low", amount > table.chips and not any(s.amount == amount for s in driver.floor.slips))
    rolling = min(amount, driver.pick([0, 1000_00]))
    answer = driver.post(
        "boss",
        f"/tables/{table.code}/{kind}s",
        _both_sets(amount, rolling),
        table_not_open=not table.is_open,
        invalid_chips=not amount,
        tray_too_low=_is_too_much(driver, table, kind, amount),
    )
    assert answer["number"] == 1 + sum(slip.kind == kind for slip in driver.floor.slips)
    driver.floor.slips.append(Paper(answer["id"], kind, table, amount, driver.today, rolling=rolling))


def _slip(driver, *at):
    """A slip, mostly one at these steps, and the refusal if it is not."""
    slip = driver.pick(driver.floor.slips, lambda slip: slip.status in at)
    return slip, {f"slip_{slip.status}": slip.status not in at}


def _into_tray(slip):
    return slip.amount if slip.kind == "fill" else -slip.amount


def _rolling_into_tray(slip):
    return slip.rolling if slip.kind == "fill" else -slip.rolling


def _record_slip(slip, sign):
    slip.stretch.unrecorded -= sign * _into_tray(slip)
    slip.stretch.rolling_unrecorded -= sign * _rolling_into_tray(slip)
    slip.table.rolling_from_cage += sign * _rolling_into_tray(slip)
    slip.stretch.box.paper[f"{slip.kind}s"] += sign * slip.amount


@action(6)
def issue_slip(driver):
    slip, refusals = _slip(driver, "requested")
    too_much = _is_too_much(driver, slip.table, slip.kind, slip.amount)
    driver.post(
        "cage", f"/slips/{slip.id}/issue", table_not_open=not slip.table.is_open, tray_too_low=too_much, **refusals
    )
    slip.status = "issued"


@action(6)
def receive_slip(driver):
    slip, refusals = _slip(driver, "issued")
    table = slip.table
    driver.aim(f"a {slip.kind} received")
    driver.deal(
        table, f"/slips/{slip.id}/receive", tray_too_low=-_into_tray(slip) > table.tray_on_the_books, **refusals
    )
    slip.status, slip.stretch, slip.happened = "received", table.stretch, driver.chance(0.7)
    if slip.happened:
        table.chips_move(_into_tray(slip), _rolling_into_tray(slip))
    _record_slip(slip, 1)
    driver.note(f"a {slip.kind} received")


@action(1.5)
def void_slip(driver, slip=None):
    slip, who = (
        slip or driver.pick(driver.floor.slips, lambda slip: slip.stretch),
        driver.pick(["boss", "boss", "cage"]),
    )
    situation = "a slip voided after receipt" if slip.stretch else "a slip voided before receipt"
    driver.aim(situation)
    driver.post(
        who,
        f"/slips/{slip.id}/void",
        {"reason": "Wrong table"},
        slip_voided=slip.status == "voided",
        wrong_role=slip.status == "received" and who == "cage",
    )
    driver.note(situation)
    if slip.stretch:
        _record_slip(slip, -1)
    slip.status = "voided"
