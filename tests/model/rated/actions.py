"""Everything that staff can do on a mixed floor, put to the real API and to the model."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from random import Random

from django.db import transaction

from ledger.models import Entry
from reports.nightly.jobs import run_due_work
from tables.models import BuyIn
from tests.model.driver import NotNow, Refused, as_chips, money
from tests.model.floor import day_of
from tests.model.rated.floor import LEEWAY, LONGEST_RATING, Rating, Record, Table
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Staff, give_credit, hand

PATRONS = ("P1", "P2", "P3")
OLD_DEBTOR = "P4"
AMOUNTS = (100_00, 300_00, 1000_00, 2500_00)
MINUTE = timedelta(minutes=1)
ACTIONS = {}
_RECORDS = (
    *("tray_counted", "box_counted", "hand", "buy_in", "marker_issued", "marker_repaid", "unpaid_commission"),
    *("slip_requested", "rating_opened"),
)


def action(weight):
    def register(function):
        ACTIONS[function] = weight
        return function

    return register


class Driver:
    def __init__(self, seed, time_machine, seen):
        self.rng, self.seen, self.log, self._time_machine = Random(seed), seen, [], time_machine
        # The first day ends soon, so that much happens around the end of a day.
        self.now = datetime(2026, 3, 15, 2, tzinfo=UTC)
        self.wait(MINUTE)
        self.boss, self.cage, self.dealer = (Staff(role, role) for role in ("pit_boss", "cage", "dealer"))
        self.tables = [
            Table("BAC-1", "baccarat", "North", "bets", 60, seated_patron="P1"),
            Table("BAC-2", "baccarat", "South", "ratings", 45),
            Table("BJ-1", "blackjack", "South", "ratings", 70),
        ]
        for table in self.tables:
            rules = {"kind": "mini"} if table.game == "baccarat" else {"house_edge": "1.5%", "std_dev": "1.15"}
            rules |= {"min_bet": "5", "max_bet": "5000", "tracking": table.tracking, "hands_per_hour": table.pace}
            self.boss.post("/tables", code=table.code, game=table.game, pit=table.pit, **rules)
            open_table(self, table)
        for patron in (*PATRONS, OLD_DEBTOR):
            give_credit(patron, "900000")
        self.cage.post("/cage/opening-markers", patron=OLD_DEBTOR, amount="500000")

    def wait(self, how_long):
        self.now += how_long
        self._time_machine.move_to(self.now, tick=False)

    def pick(self, things):
        if not (things := list(things)):
            raise NotNow
        return self.rng.choice(things)

    def chance(self, probability):
        return self.rng.random() < probability

    def between(self, since, until):
        if until - since < 2 * MINUTE:
            raise NotNow
        return since + timedelta(seconds=self.rng.randrange(1, int((until - since).total_seconds())))

    def open_table(self, *, baccarat=False):
        return self.pick(table for table in self.tables if table.box and (table.game == "baccarat" or not baccarat))

    def note(self, situation, happened=True):
        self.seen[situation] += bool(happened)

    def post(self, path, body=None, *, by=None, **refusals):
        """Each keyword is a refusal's code, and whether the model sees grounds for it. Return the entry's id."""
        grounds = {code for code, holds in refusals.items() if holds}
        if grounds and all(self.seen[f"refusal {code}"] for code in grounds) and self.chance(0.8):
            raise NotNow
        body = {
            name: value.isoformat() if isinstance(value, datetime) else value for name, value in (body or {}).items()
        }
        self.log.append(f"{self.now:%d %H:%M:%S} {path} {body} {sorted(grounds) or ''}")
        if grounds:
            code = (by or self.boss).refused(path, **body)["code"]
            assert code in grounds
            self.note(f"refusal {code}")
            raise Refused
        since = Entry.objects.filter(pk__gt=Entry.objects.latest("pk").pk, kind__in=_RECORDS)
        since = since.exclude(pk__in=BuyIn.objects.exclude(rating=None).values("pk"))
        (by or self.boss).post(path, **body)
        entry = since.order_by("pk").values_list("pk", flat=True).first()
        self.log[-1] += f" {entry}"
        return entry

    def at_table(self, table, path, body=None, **more):
        return self.post(f"/tables/{table.code}/{path}", body, **more)

    def put_right(self, record, route, body=None, **refusals):
        """Void or correct a record, which takes the id of any replacement."""
        was = Entry.objects.get(pk=record.id)
        self.post(f"/entries/{record.id}/{route}", (body or {}) | {"reason": "It was wrong."}, **refusals)
        versions = Entry.objects.filter(corrects=was.original_id, kind=was.kind).values_list("pk", flat=True)
        record.id = max([record.id, *versions])

    def step(self):
        self.wait(timedelta(seconds=self.rng.randint(61, 400)))
        while True:
            (do,) = self.rng.choices(list(ACTIONS), [ACTIONS[do] + 4 * (not self.seen[do.__name__]) for do in ACTIONS])
            with suppress(NotNow):
                with suppress(Refused):
                    do(self)
                    self.note(do.__name__)
                return


@action(2)
def wait_for_hours(driver):
    """Often until just before the gaming day ends."""
    day_ends = datetime.combine(day_of(driver.now) + timedelta(days=1), datetime.min.time(), UTC) + timedelta(hours=6)
    driver.wait(max(MINUTE, driver.pick([timedelta(hours=2), day_ends - driver.now - 50 * MINUTE])))


@action(3)
def run_nightly_job(driver):
    driver.log.append("(nightly job)")
    run_due_work()


@action(6)
def open_table(driver, table=None):
    table = table or driver.pick(table for table in driver.tables if not table.box)
    chips = table.boxes[-1].closer.amount + driver.pick([0, 0, -50_00]) if table.boxes else 500_000_00
    table.put_on_box(Record(driver.at_table(table, "open", {"chips": as_chips(chips)}), "opener", driver.now, chips))


def _refusals_of_answer(driver, box, answer):
    until = box.closer.at if box.closer else driver.now
    is_rated_under = any(each.start < until and box.on_at < each.last_moment for each in box.table.ratings)
    return {
        "box_has_bets": answer == "ratings" and box.has_bets,
        "invalid_rules": answer == "bets" and box.table.game != "baccarat",
        "later_entries": answer == "bets" and not box.has_bets and (box.of("unpaid") or is_rated_under),
    }


def _count(driver, table, route, kind, **body):
    box, answer = table.box, driver.pick([*[None] * 6, "ratings", None if kind == "count" else "bets"])
    chips = box.tray_by_the_records + driver.pick([0, -700_00, 1200_00, -25_00])
    body |= {"chips": as_chips(chips)} | ({"tracking": answer} if answer else {})
    count = Record(
        driver.at_table(table, route, body, **_refusals_of_answer(driver, box, answer)), kind, driver.now, chips
    )
    box.said = answer if answer and not box.has_bets else box.said
    return count


@action(8)
def change_box(driver):
    table = driver.open_table()
    table.box.closer = count = _count(driver, table, "count", "change")
    table.put_on_box(count)
    driver.note("tracking changed between boxes", table.boxes[-2].is_rated != table.box.is_rated)


@action(1.5)
def count_tray(driver):
    table = driver.open_table()
    table.box.records.append(_count(driver, table, "count", "count", change_box=False))


@action(2)
def close_table(driver, table=None):
    table = table or driver.open_table()
    if table.has_shoe:
        driver.at_table(table, "shoe/end", {"paid": {"1": "0"}})
        driver.at_table(table, "seats/1/leave", {"paid": "0"})
        table.has_shoe = False
    table.box.closer = closer = _count(driver, table, "close", "closer")
    for rating in table.ratings:
        if not rating.end:
            rating.end, rating.closed_with_table, rating.closed_by = min(driver.now, rating.last_moment), True, closer
            driver.note("a rating closed with its table")


@action(10)
def count_box(driver, box=None):
    off = [box for table in driver.tables for box in table.boxes if box.closer]
    box = box or driver.pick(box for box in off if box.counted is None or driver.chance(0.1))
    counted = max(0, box.recorded_cash + driver.pick([0, 0, 800_00, 2000_00, -200_00]))
    entry = driver.at_table(box.table, "drop", {"box": box.number, "counted": money(counted)}, by=driver.cage)
    driver.note("a recount", box.counted is not None)
    box.records.append(Record(entry, "box_count", driver.now, counted))


@action(2)
def answer_for_a_box(driver):
    off = [box for table in driver.tables for box in table.boxes if box.closer]
    box, answer = driver.pick([box for box in off if box.is_unkeyed] * 9 + off), driver.pick(["bets", "ratings"])
    driver.at_table(
        box.table, f"boxes/{box.number}/tracking", {"tracking": answer}, **_refusals_of_answer(driver, box, answer)
    )
    driver.note("an unkeyed box answered", box.is_unkeyed)
    box.said = box.said if box.has_bets else answer


@action(2.5)
def change_tracking(driver):
    table = driver.pick(driver.tables[:2])
    tracking, pit = "bets" if table.tracking == "ratings" else "ratings", driver.pick(["North", "South"])
    driver.at_table(table, "rules", {"tracking": tracking, "pit": pit})
    table.tracking, table.pit = tracking, pit


def _start_shoe_and_seat(driver, table):
    if not table.has_shoe:
        driver.at_table(table, "shoe/start")
        driver.at_table(table, "seats/1/sit", {"patron": table.seated_patron})
        table.has_shoe = True


@action(8)
def deal(driver):
    table = driver.open_table(baccarat=True)
    _start_shoe_and_seat(driver, table)
    cards = driver.pick([BANKER_WINS, PLAYER_WINS])
    stake = driver.pick(AMOUNTS) if driver.chance(0.1 if table.box.is_rated else 0.4) else 0
    body = hand(cards, (1, "player", money(stake))) if stake else driver.pick([hand(cards), {"winner": "tie"}])
    entry = driver.at_table(table, "hands", body, table_rated=stake and table.box.is_rated)
    table.box.records.append(Record(entry, "hand", driver.now, stake if cards is BANKER_WINS else -stake, stake=stake))
    driver.note("a hand with only its winner", "winner" in body)


@action(4)
def buy_in_at_a_seat(driver):
    table, amount = driver.open_table(baccarat=True), driver.pick(AMOUNTS)
    _start_shoe_and_seat(driver, table)
    entry = driver.at_table(table, "seats/1/buy-in", {"amount": money(amount)})
    table.box.records.append(Record(entry, "buy_in", driver.now, amount, table.seated_patron, has_seat=True))


@action(10)
def buy_in(driver):
    table, amount, patron = driver.pick(driver.tables), driver.pick(AMOUNTS), driver.pick([*PATRONS, None])
    box, at, body = table.box, driver.now, {"amount": money(amount), "patron": patron}
    if not box or driver.chance(0.4):
        box = driver.pick(table.boxes[-3:])
        until = box.closer.at if box.closer else driver.now
        body["occurred_at"] = at = driver.between(max(box.on_at, until - driver.pick([10, 120]) * MINUTE), until)
    entry = driver.at_table(table, "buy-ins", body, table_not_rated=not box.is_rated)
    box.records.append(Record(entry, "buy_in", at, amount, patron))
    driver.note("a buy-in after its box was counted", box.counted is not None)


def _lend(driver, table, route, kind, **refusals):
    amount, patron = driver.pick(AMOUNTS), driver.pick(PATRONS)
    body = {"amount": money(amount), "patron": patron}
    entry = driver.at_table(table, route, body, table_not_rated=not table.box.is_rated, **refusals)
    table.box.records.append(Record(entry, kind, driver.now, amount, patron))


@action(3)
def issue_marker(driver):
    _lend(driver, driver.open_table(), "markers", "marker")


@action(3)
def leave_commission_unpaid(driver):
    table = driver.open_table()
    _lend(driver, table, "unpaid-commission", "unpaid", not_baccarat=table.game != "baccarat")


@action(2)
def repay_marker(driver):
    table, amount, means = driver.open_table(), driver.pick(AMOUNTS), driver.pick(["chips", "cash"])
    entry = driver.at_table(table, "marker-payments", {"patron": OLD_DEBTOR, "amount": money(amount), "means": means})
    table.box.records.append(Record(entry, f"repaid_in_{means}", driver.now, amount))


@action(1)
def fill(driver):
    table = driver.open_table()
    slip = driver.at_table(table, "fills", {"chips": as_chips(5000_00)})
    driver.post(f"/slips/{slip}/issue", by=driver.cage)
    driver.post(f"/slips/{slip}/receive", by=driver.dealer)
    driver.at_table(table, "dealer/release")
    table.box.records.append(Record(slip, "fill", driver.now, 5000_00))


def _refusals_of(driver, rating, was=None):
    """The grounds for refusing a rating as it would then be, in place of `was`."""
    others = [other for other in rating.table.ratings if other is not was and other.patron == rating.patron]
    # The design does not say which of two unknown patrons a buy-in belongs to.
    if not rating.patron and any(
        other.start - LEEWAY <= rating.last_moment and rating.start - LEEWAY <= other.last_moment for other in others
    ):
        raise NotNow
    first = rating.first_box
    under = [box for box in rating.table.boxes[first.number - 1 :] if box.on_at <= rating.last_moment] if first else []
    closers = [box.closer.at for box in (first, *under) if box and box.closer and box.closer.kind == "closer"]
    return {
        "table_not_open": not first or any(not rating.end or at + LEEWAY < rating.end for at in closers),
        "rating_open": rating.patron and not rating.end and any(not other.end for other in others),
        "rating_too_long": (rating.end or driver.now) - rating.start > LONGEST_RATING,
        "time_out_of_order": rating.end and rating.end < rating.start,
    }


def _changed(rating, **changes):
    return Rating(**vars(rating) | changes)


def _enter(driver, rating):
    body = {"patron": rating.patron, "started_at": rating.start, "ended_at": rating.end}
    body |= {"average_bet": money(rating.average_bet), "cash_in": money(rating.cash_in)}
    body |= {"on": rating.side, "side_bet": money(rating.side_bet)} if rating.side else {}
    rating.id = driver.at_table(rating.table, "ratings", body, **_refusals_of(driver, rating))
    rating.table.ratings.append(rating)


def _new_rating(driver, table, start, end):
    rating = Rating(0, table, driver.pick([*PATRONS, None]), start, end, driver.pick(AMOUNTS) // 10)
    rating.cash_in = driver.pick([0, *AMOUNTS])
    if table.game == "baccarat":
        rating.side, rating.side_bet = driver.pick(["banker", "player", "mixed"]), driver.pick([0, 0, 10_00])
    return rating


@action(7)
def open_rating(driver):
    _enter(driver, _new_rating(driver, driver.open_table(), driver.now, None))


@action(8)
def enter_rating_late(driver):
    """Its start is often at a count or near one."""
    table = driver.pick(driver.tables)
    start = driver.pick(table.counts[-4:]).at + driver.pick([0, -20, -10, 5, 30]) * MINUTE
    end = driver.between(start, min(driver.now, start + driver.pick([40, 300]) * MINUTE))
    _enter(driver, rating := _new_rating(driver, table, start, end if driver.chance(0.85) else None))
    driver.note("a rating after its box was counted", rating.first_box.counted is not None)


def _open_rating(driver):
    return driver.pick(rating for table in driver.tables for rating in table.ratings if not rating.end)


@action(4)
def change_bet(driver):
    rating, whole_visit = _open_rating(driver), driver.chance(0.3)
    amount = rating.latest_bet + 5_00
    body = {"average_bet": money(amount), "whole_visit": whole_visit}
    driver.post(f"/ratings/{rating.id}/change", body, **_refusals_of(driver, rating, rating))
    if whole_visit:
        rating.bet_throughout(amount)
    else:
        rating.changes.append((driver.now, amount))


@action(4)
def pause_or_resume(driver):
    rating = _open_rating(driver)
    route, amount = ("resume", rating.latest_bet) if rating.is_paused else ("pause", 0)
    driver.post(f"/ratings/{rating.id}/{route}", **_refusals_of(driver, rating, rating))
    rating.changes.append((driver.now, amount))


@action(5)
def close_rating(driver):
    rating = _open_rating(driver)
    end = driver.now if driver.chance(0.6) else driver.between(rating.start, min(driver.now, rating.last_moment))
    cash_in = rating.cash_in + driver.pick([0, 500_00])
    body = {"ended_at": end, "cash_in": money(cash_in)}
    driver.post(f"/ratings/{rating.id}/close", body, **_refusals_of(driver, _changed(rating, end=end), rating))
    rating.end, rating.cash_in = end, cash_in


@action(2)
def move_rating(driver):
    rating = _open_rating(driver)
    table = driver.pick(table for table in driver.tables if table is not rating.table)
    moved = Rating(0, table, rating.patron, driver.now, None, rating.latest_bet)
    if table.game == "baccarat":
        moved.side, moved.side_bet = rating.side or "mixed", rating.side_bet
    here, there = _refusals_of(driver, _changed(rating, end=driver.now), rating), _refusals_of(driver, moved)
    refusals = {code: here[code] or there[code] for code in here}
    moved.id = driver.post(f"/ratings/{rating.id}/move", {"table": table.code}, **refusals)
    rating.end = driver.now
    table.ratings.append(moved)


@action(6)
def correct_rating(driver):
    rating = driver.pick(rating for table in driver.tables for rating in table.ratings)
    shift = driver.pick([-40, -12, 12, 40]) * MINUTE
    field, name, value = driver.pick(
        [
            ("average_bet", "average_bet", max(rating.average_bet, rating.latest_bet) + 10_00),
            ("cash_in", "cash_in", driver.pick({0, *AMOUNTS} - {rating.cash_in})),
            ("patron", "patron", driver.pick(patron for patron in (*PATRONS, None) if patron != rating.patron)),
            ("started_at", "start", rating.start + shift),
            ("ended_at", "end", (rating.end or driver.now) + shift),
        ]
    )
    draft = _changed(rating, **{name: value})
    if max(draft.start, draft.end or draft.start) >= driver.now or draft.start == draft.end:
        raise NotNow
    body = {field: money(value) if isinstance(value, int) else value}
    driver.put_right(rating, "correct", body, **_refusals_of(driver, draft, rating))
    setattr(rating, name, value)
    if name == "average_bet":
        rating.bet_throughout(value)
    rating.closed_with_table &= name != "end"


@action(1.5)
def void_rating(driver):
    rating = driver.pick(rating for table in driver.tables for rating in table.ratings)
    driver.put_right(rating, "void")
    rating.table.ratings.remove(rating)


def _record(driver, how, *kinds):
    """A box and one of its records, by preference of a kind that has not yet been put right in this way."""
    boxes = [box for table in driver.tables for box in table.boxes]
    present = [kind for kind in kinds if any(box.of(kind) for box in boxes)]
    kind = driver.pick([kind for kind in present if not driver.seen[f"a {kind} {how}"]] or present)
    return driver.pick((box, record) for box in boxes for record in box.of(kind)[-1 if kind == "box_count" else 0 :])


@action(6)
def correct_record(driver):
    _, record = _record(driver, "corrected", "buy_in", "marker", "unpaid", "box_count")
    if record.patron and not record.has_seat and driver.chance(0.5):
        patron = driver.pick(patron for patron in PATRONS if patron != record.patron)
        driver.put_right(record, "correct", {"patron": patron})
        record.patron = patron
    else:
        amount = driver.pick(amount for amount in AMOUNTS if amount != record.amount)
        driver.put_right(record, "correct", {"counted" if record.kind == "box_count" else "amount": money(amount)})
        record.amount = amount
    driver.note(f"a {record.kind} corrected")


@action(5)
def void_record(driver):
    box, record = _record(driver, "voided", "buy_in", "marker", "unpaid", "box_count", "hand", "count", "fill")
    if record.stake and box.said:
        raise NotNow
    driver.put_right(record, "void", {"chips": "record_wrong"} if record.kind == "hand" else {})
    box.records.remove(record)
    driver.note(f"a {record.kind} voided")


@action(2)
def correct_chips_of_count(driver):
    count = driver.pick(driver.pick(driver.tables).counts)
    amount = count.amount + driver.pick([700_00, -1200_00, 25_00])
    driver.put_right(count, "correct", {"chips": as_chips(amount)})
    count.amount = amount


@action(3)
def correct_time_of_count(driver):
    counts = (table := driver.pick(driver.tables)).counts
    place = driver.rng.randrange(len(counts))
    times, count = [counts[0].at - 30 * MINUTE, *(count.at for count in counts), driver.now], counts[place]
    at = driver.between(max(times[place], count.at - 60 * MINUTE), min(times[place + 2], count.at + 60 * MINUTE))
    if at == count.at:
        raise NotNow
    driver.put_right(count, "correct", {"occurred_at": at})
    for rating in table.ratings if count.kind == "closer" else ():
        if rating.closed_by is count and rating.closed_with_table:
            rating.end = max(rating.start, min(at, rating.start + LONGEST_RATING))
    count.at = at


@action(3)
def void_change_of_box(driver):
    """The box that it took off goes back on the table."""
    table = driver.pick(driver.tables)
    last = table.boxes[-1]
    old = last if last.closer else table.boxes[-2] if last.opener.kind == "change" else None
    if not old:
        raise NotNow
    if old is not last:
        # Seatings and ratings belong to the box too, but the model does not keep the box that they were entered under.
        with transaction.atomic():
            answer = driver.boss.send(f"/entries/{old.closer.id}/void", {"reason": "Trying"})
            transaction.set_rollback(True)
        if answer.status_code != 200 and not last.records and old.counted is None:
            raise NotNow
    driver.put_right(old.closer, "void", later_entries=old.counted is not None or (old is not last and last.records))
    for rating in table.ratings if old.closer.kind == "closer" else ():
        if rating.closed_with_table and rating.closed_by is old.closer:
            rating.end, rating.closed_with_table = None, False
    old.closer, table.boxes = None, table.boxes[: old.number]


def close_the_floor(driver):
    for table in driver.tables:
        while table.box:
            driver.wait(MINUTE)
            with suppress(NotNow, Refused):
                close_table(driver, table)
        for box in table.boxes:
            if box.counted is None:
                count_box(driver, box)
