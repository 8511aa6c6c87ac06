"""A seeded script of three days on two keyed tables and a rated one, with a way of getting each step wrong.

The script is written while it is played rightly. It can then be played again with some of its mistakes, because a step
names positions, hands and debts by the step that made them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random

from ledger.models import Account, Entry
from reports.nightly.jobs import run_due_work
from tables.models import Patron, WriteOff
from tests.model import rules
from tests.support.cast import Game, Staff, as_chips

PATRONS, NEVER_SEATED = ("P1", "P2", "P3"), "P4"
KEYED, RATED = ("BAC-1", "BAC-2"), "BAC-3"
TABLES = (*KEYED, RATED)
DAYS = ("2026-03-30", "2026-03-31", "2026-04-01")
_STEPS_A_SHIFT, _RATED_STEPS_A_SHIFT = 13, 4


@dataclass
class Mistake:
    """`keyed` takes the place of fields of the right request, and `put_right` is the body of the correction."""

    name: str
    keyed: dict = field(default_factory=dict)
    put_right: dict = field(default_factory=dict)
    path: str | None = None
    clock_out_by: timedelta | None = None


@dataclass
class Step:
    at: datetime
    who: str
    # Given the floor, which knows the ids that earlier steps made on it.
    path: str | Callable
    body: dict
    kind: str
    mistakes: list = field(default_factory=list)
    # It never happened, so only a floor with mistakes has it.
    is_phantom: bool = False
    # The step that began the same slip.
    follows: int | None = None


class Floor:
    def __init__(self, time_machine):
        self._time_machine = time_machine
        self.set_clock(datetime(2026, 3, 30, 6, 30, tzinfo=UTC))
        self.staff = {role: Staff(role, role) for role in ("pit_boss", "cage", "auditor")}
        self.staff |= {code: Staff(f"dealer at {code}", "dealer") for code in TABLES}
        self.boss, self.made = self.staff["pit_boss"], {}
        for code in TABLES:
            Game(
                code,
                self.boss,
                self.staff[code],
                commission_timing="iou",
                tracking="bets" if code in KEYED else "ratings",
            )
        for patron in (*PATRONS, NEVER_SEATED):
            self.boss.post("/patrons", patron=patron, credit_limit="900000")

    def set_clock(self, moment):
        self._time_machine.move_to(moment, tick=False)

    def send(self, index, step, mistake=None):
        """The refusal, or None."""
        if step.kind == "night":
            self.set_clock(step.at)
            run_due_work()
            return None
        mistake = mistake or Mistake("")
        self.set_clock(step.at + (mistake.clock_out_by or timedelta()))
        last, path = Entry.objects.latest("pk").pk, mistake.path or step.path
        response = self.staff[step.who].send(path(self) if callable(path) else path, step.body | mistake.keyed)
        self.set_clock(step.at)
        if response.status_code >= 400:
            return response.json()
        self.made[index] = Entry.objects.filter(pk__gt=last, kind=step.kind).values_list("pk", flat=True).first()
        return None

    def standing(self, index):
        """The entry that a step made, or its latest replacement."""
        first = Entry.objects.get(pk=self.made[index])
        versions = Entry.objects.filter(corrects=first, kind=first.kind).values_list("pk", flat=True)
        changes = WriteOff.objects.filter(follows_correction=True).values("pk")
        return max([first.pk, *versions.exclude(pk__in=changes)])

    def debt(self, index):
        """The account of the visit, marker or opening IOU that a step made."""
        return Account.objects.get(holder=self.standing(index), kind__in=("markers", "commission_due"))


class Writer:
    def __init__(self, seed, floor):
        self.rng, self.floor, self.steps = Random(seed), floor, []
        self.now = datetime.now(UTC)
        self.debts, self.box, self.cash = [], dict.fromkeys(TABLES, 0), {}
        self.open_rating = None
        # Rolling chips and coupons have their own, so that they leave the rest of a seed's script as it is.
        self.premium = Random(f"{seed} premium")
        self.at_the_cage = CageWriter(self)

    def do(self, who, path, kind, body=None, *mistakes, phantom=False):
        self.now += timedelta(minutes=self.rng.randint(1, 4))
        self.steps.append(step := Step(self.now, who, path, body or {}, kind, list(mistakes), phantom))
        if not phantom:
            assert self.floor.send(len(self.steps) - 1, step) is None, step
        return len(self.steps) - 1

    def state(self, code):
        return self.floor.boss.get(f"/tables/{code}")

    def other(self, things, this):
        return self.rng.choice([each for each in things if each != this])

    def wrong(self, name, field, right, *wrongs, put_right_as=None):
        return Mistake(name, {field: self.rng.choice(wrongs)}, {put_right_as or field: right})

    def wrong_amount(self, name, right, field="amount", put_right_as="amount"):
        right = Decimal(right)
        return self.wrong(name, field, str(right), str(right * 3), f"{right / 2:.2f}", put_right_as=put_right_as)

    def wrong_time(self, name, *, days=1):
        return Mistake(name, clock_out_by=timedelta(days=days))

    def part_of(self, whole):
        return f"{Decimal(whole) * self.rng.choice([1, 1, Decimal('0.5'), Decimal('0.2')]):.2f}"

    def write(self):
        for code in TABLES:
            self.count(code, "open", "opener")
        for _ in DAYS:
            self.a_day()
        return self.steps

    def a_day(self):
        starts = self.now.replace(hour=6, minute=0)
        for shift in range(3):
            for code in TABLES:
                if not self.state(code)["open"]:
                    self.count(code, "open", "later opener")
                if not self.state(code)["shoe"]:
                    self.do(code, f"/tables/{code}/shoe/start", "shoe_started")
            for _ in range(_STEPS_A_SHIFT):
                actions = [*[self.hand] * 5, *[self.sit] * 3, *[self.repay] * 2, *[self.settle] * 2, *self.others]
                self.rng.choice(actions)(self.rng.choice(KEYED))
            for _ in range(_RATED_STEPS_A_SHIFT):
                self.rng.choice(self.at_a_rated_table)(RATED)
            self.at_the_cage.a_shift()
            # The last count of the day comes after its end, so some play lies in the day before's box.
            self.now = starts + timedelta(hours=8 * (shift + 1), minutes=5 if shift == 2 else -25)
            self.hand("BAC-1")
            self.count("BAC-1", "count", "shift count")
            if shift < 2:
                self.count(RATED, "count", "rated shift count")
            else:
                self.close("BAC-2")
                self.close(RATED, "rated closer")
        self.count_boxes()
        self.do(None, "", "night")

    @property
    def others(self):
        return (
            *(self.buy_in, self.marker, self.marker, self.opening_balance, self.write_off, self.write_off),
            *(self.slip, self.leave, self.pay_commission, self.end_shoe, self.burn, self.recount_tray),
        )

    @property
    def at_a_rated_table(self):
        return (
            *(self.rate, self.rate, self.rate, self.close_rating, self.seatless_buy_in, self.seatless_buy_in),
            *(self.seatless_marker, self.unpaid_commission, self.result, self.recount_tray),
        )

    def count(self, code, route, name, **body):
        state = self.state(code)
        rolling = Decimal(state["rolling_tray"] or 0)
        held = Decimal(state["tray"] or 0) - rolling or Decimal(500_000)
        right = held + self.rng.choice([0, 0, -100, 25])
        wrong = self.wrong(name, "chips", as_chips(str(right)), as_chips(str(right * 10)), as_chips(str(right - 900)))
        body["rolling_chips"] = as_chips(str((rolling or 20_000) + self.premium.choice([0, 0, -100, 500])))
        miscounted = Mistake("count's rolling chips", {"rolling_chips": {}}, {"rolling_chips": body["rolling_chips"]})
        mistakes = [wrong, self.wrong_time(f"{name}'s time", days=30), miscounted]
        self.do(
            "pit_boss", f"/tables/{code}/{route}", "tray_counted", {"chips": as_chips(str(right))} | body, *mistakes
        )
        if route != "close" and body.get("change_box", True):
            self.box[code] += 1
            self.cash[code, self.box[code]] = Decimal()

    def recount_tray(self, code):
        if self.rng.random() < 0.5:
            self.count(code, "count", "count that keeps the box", change_box=False)
        else:
            body = {"chips": {"100": 7}, "change_box": False}
            self.do("pit_boss", f"/tables/{code}/count", "tray_counted", body, phantom=True)

    def close(self, code, name="closer"):
        self.end_shoe(code, restart=False)
        while self.state(code)["seats"]:
            self.leave(code)
        self.count(code, "close", name)
        self.open_rating = None if code == RATED else self.open_rating

    def count_boxes(self):
        for box in self.floor.boss.get("/boxes")["boxes"]:
            path, right = f"/tables/{box['table']}/drop", self.cash[box["table"], box["box"]] + self.rng.choice([0, 20])
            name = "rated box count" if box["table"] == RATED else "box count"
            right += self.rng.choice([0, 500, 3000]) if box["table"] == RATED else 0
            body = {"box": box["box"], "counted": str(right)}
            self.do("cage", path, "box_counted", body, self.wrong(name, "counted", str(right), str(right + 700)))
            if self.rng.random() < 0.2:
                self.do("cage", path, "box_counted", body | {"counted": "1"}, phantom=True)

    def seat(self, code):
        seats = self.state(code)["seats"]
        return self.rng.choice(seats) if seats else self.sit(code)

    def sit(self, code):
        free = sorted({1, 2, 3} - {seat["seat"] for seat in self.state(code)["seats"]})
        if free:
            patron = self.rng.choice([*PATRONS, None])
            wrong = self.wrong("seating's patron", "patron", patron, self.other(PATRONS, patron))
            mistakes = [wrong, self.wrong_amount("chips brought", "400", "chips_in", "chips_in")]
            body = {"patron": patron, "chips_in": "400"}
            path = f"/tables/{code}/seats/{free[0]}/sit"
            self.debts.append(self.do(code, path, "patron_sat", body, *mistakes, self.wrong_time("seating's time")))
        return self.state(code)["seats"][0]

    def leave(self, code):
        seat = self.seat(code)
        body = {"paid": self.part_of(seat["commission_owed"]), "chips_out": "6000"}
        mistakes = self.wrong_amount("chips taken", "6000", "chips_out", "chips_out"), self.wrong_time("leaving's time")
        # Under a wrong clock the payment would need a correction of its own.
        mistakes = mistakes[:1] if Decimal(seat["commission_owed"]) else mistakes
        self.do(code, f"/tables/{code}/seats/{seat['seat']}/leave", "patron_left", body, *mistakes)

    def end_shoe(self, code, restart=True):
        paid = {str(seat["seat"]): "0" for seat in self.state(code)["seats"]}
        self.do(code, f"/tables/{code}/shoe/end", "shoe_ended", {"paid": paid})
        if restart:
            self.do(code, f"/tables/{code}/shoe/start", "shoe_started")

    def burn(self, code):
        wrong = self.wrong("burn", "unseen", 2, 9)
        self.do(code, f"/tables/{code}/shoe/burn", "cards_discarded", {"unseen": 2}, wrong, phantom=self.phantom())

    def phantom(self):
        return self.rng.random() < 0.2

    def _cards(self):
        cards = rules.deal(self.rng)
        while cards.ending.winner != "banker" and self.rng.random() < 0.5:
            cards = rules.deal(self.rng)
        return {"player_cards": list(cards.player), "banker_cards": list(cards.banker)}

    def hand(self, code):
        self.seat(code)
        seats = [seat["seat"] for seat in self.state(code)["seats"]]
        bets = [{"seat": seat, "on": "banker", "amount": self.rng.choice(["200", "900", "3000"])} for seat in seats]
        plain, extras = bets, [{}, {}, {"chip_set": "rolling"}, {"coupon": "100"}]
        bets = [bet | self.premium.choice(extras) for bet in plain]
        cards, wrong_cards = self._cards(), self._cards()
        mistakes = [self.wrong("hand's bets", "bets", bets, bets[1:], [bets[0] | {"amount": "4000"}, *bets[1:]])]
        mistakes += [Mistake("hand's cards", wrong_cards, cards)] * (cards != wrong_cards)
        mistakes += [Mistake("hand's chip sets and coupons", {"bets": plain}, {"bets": bets})] * (bets != plain)
        body = cards | {"bets": bets}
        self.do(
            code,
            f"/tables/{code}/hands",
            "hand",
            body,
            *mistakes,
            self.wrong_time("hand's time"),
            phantom=self.phantom(),
        )

    def buy_in(self, code):
        seat, phantom, seats = self.seat(code)["seat"], self.phantom(), self.state(code)["seats"]
        mistakes = [self.wrong_amount("buy-in", "6000"), self.wrong_time("buy-in's time")]
        for other in (each["seat"] for each in seats if each["seat"] != seat):
            mistakes.append(Mistake("buy-in's seat", {}, {"seat": seat}, f"/tables/{code}/seats/{other}/buy-in"))
        self.do(code, f"/tables/{code}/seats/{seat}/buy-in", "buy_in", {"amount": "6000"}, *mistakes, phantom=phantom)
        self.cash[code, self.box[code]] += 0 if phantom else 6000

    def marker(self, code):
        seat, phantom = self.seat(code), self.phantom()
        if seat["patron"]:
            amount = self.rng.choice(["1000", "5000"])
            mistakes = [self.wrong_amount("marker", amount), self.wrong_time("marker's time")]
            for other in self.state(code)["seats"]:
                if other["patron"] not in (None, seat["patron"]):
                    path = f"/tables/{code}/seats/{other['seat']}/marker"
                    mistakes.append(Mistake("marker's patron", {}, {"patron": seat["patron"]}, path))
            path = f"/tables/{code}/seats/{seat['seat']}/marker"
            index = self.do("pit_boss", path, "marker_issued", {"amount": amount}, *mistakes, phantom=phantom)
            self.debts += [] if phantom else [index]

    def opening_balance(self, code):
        kind, path = self.rng.choice(
            [("marker_issued", "/cage/opening-markers"), ("opening_iou", f"/tables/{code}/opening-ious")]
        )
        patron, phantom, name = self.rng.choice(PATRONS), self.phantom(), path.rpartition("/")[2]
        body = {"patron": patron, "amount": "150", "since": self.rng.choice(["2026-01-05", "2026-03-01"])}
        body["note"] = f"Paper {len(self.steps)}"
        mistakes = [
            self.wrong_amount(f"{name} amount", "150"),
            self.wrong(f"{name} patron", "patron", patron, self.other(PATRONS, patron)),
            self.wrong(f"{name} age", "since", body["since"], "2025-02-01", "2026-03-29"),
        ]
        index = self.do("cage", path, kind, body, *mistakes, phantom=phantom)
        self.debts += [] if phantom else [index]

    def _payable(self, index):
        account = self.floor.debt(index)
        listed = self.floor.boss.get("/debts", written_off=True)["debts"]
        written_off = sum(Decimal(debt["written_off"]) for debt in listed if debt["id"] == account.pk)
        return Decimal(account.balance_minor) / 100 + written_off

    def repay(self, code):
        markers = [index for index in self.debts if self.steps[index].kind == "marker_issued"]
        if not markers or not (owed := self._payable(index := self.rng.choice(markers))):
            return self.marker(code)
        patron = Patron.objects.get(pk=self.floor.debt(index).party).card
        means, amount, phantom = self.rng.choice(["chips", "cash", "cheque"]), self.part_of(owed), self.phantom()
        mistakes = [
            self.wrong_amount("marker payment", amount),
            self.wrong("marker payment's patron", "patron", patron, self.other(PATRONS, patron)),
            self.wrong("marker payment's means", "means", means, "chips" if means == "cash" else "cash"),
            self.wrong_time("marker payment's time"),
        ]
        who, path = ("cage", "/cage") if means == "cheque" else (code, f"/tables/{code}")
        body = {"patron": patron, "amount": amount, "means": means}
        self.do(who, f"{path}/marker-payments", "marker_repaid", body, *mistakes, phantom=phantom)
        self.cash[code, self.box[code]] += Decimal(amount) if means == "cash" and not phantom else 0
        return None

    def pay_commission(self, code):
        seat = self.seat(code)
        if Decimal(amount := self.part_of(seat["commission_owed"])):
            mistakes = self.wrong_amount("commission payment", amount), self.wrong_time("commission payment's time")
            path = f"/tables/{code}/seats/{seat['seat']}/commission"
            self.do(code, path, "commission_collected", {"amount": amount}, *mistakes, phantom=self.phantom())

    def settle(self, code):
        ious = [index for index in self.debts if self.steps[index].kind != "marker_issued"]
        self.rng.shuffle(ious)
        seated = {seat["position"] for other in KEYED if other != code for seat in self.state(other)["seats"]}
        for index in ious[:6]:
            if self.floor.made[index] not in seated and Decimal(amount := self.part_of(self._payable(index))):
                body, wrong = {"table": code, "amount": amount}, self.wrong_amount("settlement", amount)
                self.do(code, self._on_debt(index, "settle"), "debt_settled", body, wrong, phantom=self.phantom())
                return

    def write_off(self, code):
        owing = [index for index in self.debts if self.floor.debt(index).balance_minor > 1]
        if owing:
            index = self.rng.choice(owing)
            amount = self.rng.choice([None, f"{Decimal(self.floor.debt(index).balance_minor // 2) / 100:.2f}"])
            body = {"reason": "Gone away"} | ({"amount": amount} if amount else {})
            mistakes = [
                self.wrong_time("write-off's time"),
                *([self.wrong_amount("write-off", amount)] if amount else []),
            ]
            self.do(
                "pit_boss", self._on_debt(index, "write-off"), "written_off", body, *mistakes, phantom=self.phantom()
            )

    @staticmethod
    def _on_debt(index, action):
        return lambda floor: f"/debts/{floor.debt(index).pk}/{action}"

    def slip(self, code):
        kind, phantom = self.rng.choice(["fill", "credit"]), self.phantom()
        wrong = self.wrong(kind, "chips", {"100": 50}, {"100": 5}, {"1000": 50})
        right = {"chips": {"100": 50}, "rolling_chips": {"500": 1}}
        in_cash = Mistake(f"{kind}'s rolling chips", {"chips": {"100": 55}, "rolling_chips": {}}, right)
        index = self.do("pit_boss", f"/tables/{code}/{kind}s", "slip_requested", right, wrong, in_cash, phantom=phantom)
        for who, action, entry in (("cage", "issue", "slip_issued"), (code, "receive", f"{kind}_received")):
            path = lambda floor, action=action: f"/slips/{floor.standing(index)}/{action}"  # noqa: E731
            self.steps[self.do(who, path, entry, phantom=phantom)].follows = index

    def _time(self, minutes_ago):
        return (self.now - timedelta(minutes=minutes_ago)).isoformat()

    def rate(self, code):
        patron, stays_open = self.rng.choice([*PATRONS, None]), self.open_rating is None and self.rng.random() < 0.5
        body = {"patron": patron, "average_bet": "200", "on": "banker", "cash_in": "1000"}
        body |= {"started_at": self._time(8), "ended_at": None if stays_open else self._time(0)}
        mistakes = [
            self.wrong("rating's patron", "patron", patron, self.other([*PATRONS, None], patron)),
            self.wrong_amount("rating's average bet", "200", "average_bet", "average_bet"),
            self.wrong_amount("rating's cash in", "1000", "cash_in", "cash_in"),
            self.wrong("rating's side", "on", "banker", "player", "mixed"),
            self.wrong("rating's start", "started_at", body["started_at"], self._time(2), self._time(400)),
            *([] if stays_open else [self.wrong("rating's end", "ended_at", body["ended_at"], self._time(5))]),
        ]
        phantom = not stays_open and self.phantom()
        index = self.do("pit_boss", f"/tables/{code}/ratings", "rating_opened", body, *mistakes, phantom=phantom)
        self.open_rating = index if stays_open else self.open_rating

    def close_rating(self, code):
        if (index := self.open_rating) is None:
            return self.rate(code)
        self.open_rating = None
        return self.do("pit_boss", lambda floor: f"/ratings/{floor.made[index]}/close", "rating_changed")

    def _with_no_seat(self, who, route, kind, amount, patrons):
        patron, phantom = self.rng.choice(patrons), self.phantom()
        mistakes = [
            self.wrong_amount(f"{route} amount", amount),
            self.wrong(f"{route} patron", "patron", patron, self.other(patrons, patron)),
            self.wrong_time(f"{route} time"),
        ]
        body = {"patron": patron, "amount": amount}
        index = self.do(who, f"/tables/{RATED}/{route}", kind, body, *mistakes, phantom=phantom)
        return [] if phantom else [index]

    def seatless_buy_in(self, code):
        self.cash[code, self.box[code]] += 600 * len(
            self._with_no_seat(code, "buy-ins", "buy_in", "600", [*PATRONS, None])
        )

    def seatless_marker(self, code):
        self.debts += self._with_no_seat("pit_boss", "markers", "marker_issued", "2000", PATRONS)

    def unpaid_commission(self, code):
        self.debts += self._with_no_seat(code, "unpaid-commission", "unpaid_commission", "90", PATRONS)

    def result(self, code):
        mistakes = self.wrong("result", "winner", "banker", "player", "tie"), self.wrong_time("result's time")
        self.do(code, f"/tables/{code}/hands", "hand", {"winner": "banker"}, *mistakes, phantom=self.phantom())


class CageWriter:
    """Writes the steps of front money and trips. Rebates are agreed, so they go to a patron with no keyed bets."""

    def __init__(self, writer):
        self.writer, self.rng, self.trips = writer, writer.rng, {}

    def a_shift(self):
        self.front_money(self.rng.choice(PATRONS))
        self.on_a_trip(PATRONS[0])
        self.on_a_trip(self.rng.choice([PATRONS[0], NEVER_SEATED]))

    def front_money(self, patron):
        writer = self.writer
        held = {each: Decimal(writer.floor.boss.get(f"/patrons/{each}")["front_money"]) for each in PATRONS}
        name, kind, amount = "deposit", "front_money_deposited", self.rng.choice(["1500", "2500"])
        if any(held.values()) and self.rng.random() < 0.7:
            patron = max(held, key=held.get)
            name, kind, amount = "withdrawal", "front_money_withdrawn", f"{held[patron] / 4:.2f}"
        mistakes = [
            writer.wrong_amount(name, amount),
            writer.wrong(f"{name}'s patron", "patron", patron, writer.other(PATRONS, patron)),
            writer.wrong(f"{name}'s means", "means", "cash", "wire"),
            writer.wrong_time(f"{name}'s time"),
        ]
        body = {"patron": patron, "amount": amount}
        writer.do("cage", f"/cage/{name}s", kind, body, *mistakes, phantom=writer.phantom())

    def on_a_trip(self, patron):
        writer = self.writer
        if patron not in self.trips:
            name, right, wrong = (
                ("loss_rebate", "10%", "5%") if patron == NEVER_SEATED else ("rolling_commission", "1%", "2%")
            )
            mistakes = writer.wrong(f"trip's {name}", name, right, wrong), writer.wrong_time("trip's time")
            self.trips[patron] = writer.do("cage", "/trips", "trip_opened", {"patron": patron, name: right}, *mistakes)
            self.roll(patron, "roll", "chips_rolled", "9000", phantom=False)
            return
        self.roll(patron, "roll", "chips_rolled", "4000", phantom=writer.phantom())
        self.roll(patron, "return", "chips_returned", "700", phantom=writer.phantom())
        if patron == NEVER_SEATED or self.rng.random() < 0.5:
            body, mistakes = {}, [writer.wrong("settlement's means", "means", "cash", "chips")]
            if patron == NEVER_SEATED:
                body = {"actual_win": "8000"}
                mistakes.append(writer.wrong("agreed win", "actual_win", "8000", "800", "-8000"))
            mistakes.append(writer.wrong_time("settlement's time"))
            writer.do("cage", self._path(self.trips.pop(patron), "settle"), "trip_settled", body, *mistakes)

    def roll(self, patron, action, kind, amount, *, phantom):
        mistakes = self.writer.wrong_amount(action, amount), self.writer.wrong_time(f"{action}'s time")
        path = self._path(self.trips[patron], action)
        self.writer.do("cage", path, kind, {"amount": amount}, *mistakes, phantom=phantom)

    @staticmethod
    def _path(index, action):
        return lambda floor: f"/trips/{floor.made[index]}/{action}"
