"""Patrons come, buy chips, move, pay and go."""

from tests.model.driver import PATRONS, action, cents, money
from tests.model.floor import Paper, Position, Visit

# Few, so that seats change hands often.
SEATS = (1, 2, 3, 7)


def someone(driver, prefer=None):
    everyone = [(table, position) for table in driver.floor.tables for position in table.positions]
    return driver.pick(everyone, prefer and (lambda found: prefer(*found)))


def at_seat(position, what, **body):
    return f"seats/{position.seat}/{what}", body | {"position": position.id}


def _arrive(driver, table, position):
    position.visit.position = position
    table.positions.append(position)
    table.hand_the_shoe_on(driver.now, unless_still_seated=True)


def _go(driver, table, position):
    position.visit.position = None
    table.positions.remove(position)
    table.hand_the_shoe_on(driver.now, unless_still_seated=True)


def _cash_for_chips(table, amount):
    table.chips_move(-amount)
    table.box.cash += amount


def _record_buy_in(driver, table, buy_in_id, amount, *, happened=True):
    if happened:
        _cash_for_chips(table, amount)
    table.stretch.unrecorded += amount
    table.box.recorded_cash += amount
    driver.floor.buy_ins.append(Paper(buy_in_id, "buy-in", table, amount, driver.today, "", table.stretch, happened))


@action(10)
def sit(driver):
    table = driver.pick(driver.floor.tables, lambda table: table.is_open and len(table.positions) < 3)
    seat, behind = driver.pick([*SEATS, 15], lambda seat: seat in SEATS), driver.chance(0.25)
    patron, buy_in = driver.pick([*PATRONS, None, None]), driver.pick([None, 300_00, 1000_00])
    left_unpaid = [
        debt for debt in driver.floor.debts_of(patron, "commission") if debt.owed > 0 and not debt.running_at
    ]
    driver.aim("a debt followed its patron", left_unpaid)
    answer = driver.deal(
        table,
        f"seats/{seat}/sit",
        {"patron": patron, "behind": behind, "buy_in": buy_in and money(buy_in)},
        unknown_seat=seat > table.seats,
        seat_taken=sum(p.seat == seat and p.behind for p in table.positions) >= 8 if behind else table.is_taken(seat),
    )
    visit = Visit(patron)
    visit.iou = driver.floor.new_debt("commission", table, patron, driver.now, visit)
    _arrive(driver, table, Position(answer["position"], seat, behind, visit))
    if buy_in:
        _record_buy_in(driver, table, answer["buy_in_id"], buy_in)
    driver.note("a patron stood behind a seat", behind)
    driver.note("a debt followed its patron", driver.floor.owed_at(table, visit.position))


@action(2)
def change_seat(driver):
    table, position = someone(driver, lambda _, position: position.visit.iou.owed)
    seat, behind = driver.pick(SEATS), driver.chance(0.2) and len(table.positions) < 8
    answer = driver.deal(
        table,
        *at_seat(position, "move", to=seat, behind=behind),
        seat_taken=not behind and table.is_taken(seat),
        hand_in_progress=table.has_a_bet_locked(position),
    )
    _go(driver, table, position)
    _arrive(driver, table, Position(answer["position"], seat, behind, position.visit))


@action(2.5)
def buy_in(driver):
    table, position = someone(driver)
    amount = driver.pick([100_00, 500_00, 2000_00, 0])
    answer = driver.deal(table, *at_seat(position, "buy-in", amount=money(amount)), invalid_amount=not amount)
    _record_buy_in(driver, table, answer["buy_in_id"], amount, happened=driver.chance(0.7))


@action(1, recorded=False)
def unrecorded_buy_in(driver):
    _cash_for_chips(someone(driver)[0], driver.pick([100_00, 700_00]))


@action(1, recorded=False)
def mispay(driver):
    someone(driver)[0].chips_move(driver.pick([-500_00, -25_00, -25, 5_00, 100_00]))


@action(1.5)
def void_buy_in(driver):
    paper = driver.pick(
        driver.floor.buy_ins, lambda paper: not paper.status and (paper.stretch.counted or not paper.happened)
    )
    driver.aim("a buy-in voided after a count", paper.stretch.counted)
    driver.post("boss", f"/buy-ins/{paper.id}/void", {"reason": "Keyed twice"}, already_void=paper.status)
    paper.status = "voided"
    paper.stretch.unrecorded -= paper.amount
    paper.stretch.box.recorded_cash -= paper.amount
    driver.note("a buy-in voided after a count", paper.stretch.counted)


@action(3)
def pay_commission(driver):
    table, position = someone(driver, driver.floor.owed_at)
    owed = driver.floor.owed_at(table, position)
    amount = driver.part_of(owed)
    answer = driver.deal(
        table,
        *at_seat(position, "commission", amount=amount and money(amount)),
        nothing_owed=not owed,
        commission_out_of_range=(amount or 0) > owed,
    )
    _collect(driver, table, position, amount or owed, answer)


@action(3.5)
def leave(driver, found=None):
    table, position = found or someone(driver, driver.floor.owed_at)
    owed = driver.floor.owed_at(table, position)
    paid = driver.pick([0, driver.part_of(owed)])
    driver.aim("a patron left short", paid is not None and paid < owed)
    answer = driver.deal(
        table,
        *at_seat(position, "leave", paid=None if paid is None else money(paid)),
        commission_out_of_range=(paid or 0) > owed,
        hand_in_progress=table.has_a_bet_locked(position),
    )
    _collect(driver, table, position, owed if paid is None else paid, answer)
    driver.note("a patron left short", driver.floor.owed_at(table, position))
    _go(driver, table, position)


def _collect(driver, table, position, paid, answer):
    unpaid = driver.floor.owed_at(table, position) - paid
    assert (cents(answer["commission_collected"]), cents(answer["commission_unpaid"])) == (paid, unpaid)
    driver.floor.collect(table, position, paid, driver.today)
