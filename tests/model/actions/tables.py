"""Time, rules, dealers and shoes."""

from datetime import timedelta

from tests.model.driver import DEALERS, HOUSE_RULES, NotNow, action, cents, money, rules_body
from tests.model.floor import DAY_STARTS, Shoe, day_of
from tests.model.rules import RANKS, value


@action(5, recorded=False)
def time_passes(driver):
    """Mostly to just before or after the end of a shift or of the day."""
    hours, clock = driver.rng.choice([8, 8, 24]), driver.now - DAY_STARTS
    to_the_end = timedelta(hours=hours - clock.hour % hours, minutes=-clock.minute)
    wait = to_the_end + timedelta(minutes=driver.rng.choice([-50, -40, -5, -1, 0, 10]))
    lingers = driver.chance(0.4) or wait <= timedelta() or (driver.today - driver.first_day).days >= 3
    driver.wait(timedelta(minutes=driver.rng.randint(3, 30)) if lingers else wait)


@action(1)
def sign_off_yesterday(driver):
    day, who = driver.today - timedelta(days=1), driver.pick(["auditor", "auditor", "boss"])
    in_use = any(box.day <= day for table in driver.floor.tables for box in table.boxes)
    if not in_use or day in driver.floor.signed_off or day_of(driver.now - timedelta(minutes=2)) == day:
        raise NotNow
    revision = driver.run_nightly_job(day) if who == "auditor" else 1
    driver.post(who, f"/reports/nightly/{day}/sign-off", {"revision": revision}, wrong_role=who != "auditor")
    driver.floor.signed_off.add(day)


@action(1)
def change_rules(driver):
    table, rules = driver.pick(driver.floor.tables), driver.pick(HOUSE_RULES)
    flaws = {"invalid_rules": {"min_bet": "9000"}, "patron_edge": {"pay_tables": {"player": {"win": "11/10"}}}}
    flaw = driver.pick([None, None, None, *flaws])
    driver.aim("rules changed in mid-shoe", table.shoe and table.shoe.rules != rules)
    body = rules_body(rules) | flaws.get(flaw, {})
    driver.post("boss", f"/tables/{table.code}/rules", body, **{code: code == flaw for code in flaws})
    driver.note("rules changed in mid-shoe", table.shoe and table.shoe.rules != rules)
    table.rules = rules


@action(1.5)
def take_table(driver):
    table, dealer = driver.pick(driver.floor.tables), driver.pick(DEALERS)
    who = driver.pick([dealer, "boss"])
    driver.post(who, f"/tables/{table.code}/dealer", {"dealer": dealer}, table_not_open=not table.is_open)
    for each in driver.floor.tables:
        if each.dealer == dealer:
            each.dealer = None
    table.dealer = dealer


@action(0.7)
def release_table(driver):
    table = driver.pick(table for table in driver.floor.tables if table.dealer)
    who = driver.pick([table.dealer, "boss", driver.pick(DEALERS)])
    driver.post(who, f"/tables/{table.code}/dealer/release", wrong_role=who not in (table.dealer, "boss"))
    table.dealer = None


@action(12)
def start_shoe(driver):
    table = driver.pick(driver.floor.tables, lambda table: table.is_open and not table.shoe)
    turned = driver.pick([None, driver.pick(RANKS)])
    driver.deal(table, "shoe/start", {"turned_card": turned}, shoe_under_way=table.shoe)
    table.shoe = Shoe(len(table.shoes) + 1, table.rules, discarded=1 + (value(turned) or 10) if turned else 0)
    table.shoes.append(table.shoe)


@action(2.5)
def end_shoe(driver, table=None):
    floor = driver.floor
    table = table or driver.pick(floor.tables, lambda table: table.shoe and table.shoe.dealt > 2)
    owed = {position: floor.owed_at(table, position) for position in table.positions}
    short = {p: driver.pick([0, driver.part_of(owed[p]) or 0]) for p in owed if owed[p] and driver.chance(0.4)}
    driver.aim("a shoe ended with a seat short", any(paid < owed[position] for position, paid in short.items()))
    answer = driver.deal(
        table,
        "shoe/end",
        {"paid": [{"seat": p.seat, "position": p.id, "amount": money(paid)} for p, paid in short.items()]},
        no_shoe=not table.shoe,
        hand_in_progress=table.dealing,
        commission_out_of_range=any(paid > owed[position] for position, paid in short.items()),
    )
    paid = owed | short
    for name, amounts in {"collected": paid, "unpaid": {p: owed[p] - paid[p] for p in owed}}.items():
        listed = {each["position"]: cents(each["amount"]) for each in answer[name]}
        assert listed == {position.id: amount for position, amount in amounts.items() if amount}
    for position, amount in paid.items():
        floor.collect(table, position, amount, driver.today)
    driver.note("a shoe ended with a seat short", paid != owed)
    table.shoe = None


@action(1)
def burn(driver):
    table = driver.pick(driver.floor.tables, lambda table: table.shoe)
    cards, unseen = driver.pick([("", 2), ("7", 0), ("Q3", 1), ("", 0), ("A" * 33, 0), ("", 417)])
    driver.deal(
        table,
        "shoe/burn",
        {"cards": list(cards), "unseen": unseen, "exposed": len(cards) == 1},
        no_shoe=not table.shoe,
        no_cards=not cards and not unseen,
        card_not_in_shoe=len(cards) > 32,
        shoe_exhausted=unseen > 416,
    )
    table.shoe.discarded += len(cards) + unseen


@action(1)
def cut_card(driver):
    table = driver.pick(driver.floor.tables, lambda table: table.shoe and table.shoe.dealt > 2)
    shoe = table.shoe
    if shoe and shoe.dealt >= shoe.next_number:
        raise NotNow  # The device that is offline would be the one to say so.
    driver.deal(table, "shoe/cut-card", no_shoe=not shoe, cut_card_shown=shoe and shoe.last_hand)
    shoe.last_hand = shoe.dealt + 2


@action(0.7)
def pass_shoe(driver):
    table = driver.pick(driver.floor.tables, lambda table: table.full)
    driver.deal(
        table,
        "shoe/pass",
        dealer_keeps_shoe=not table.full,
        nobody_holds_shoe=table.full and not table.shoe_holder,
        hand_in_progress=table.dealing,
    )
    table.hand_the_shoe_on(driver.now)
