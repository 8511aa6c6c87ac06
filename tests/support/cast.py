"""A small, familiar cast who work through the real API."""

import json
from collections import Counter
from datetime import date
from decimal import Decimal
from io import StringIO
from uuid import uuid4

from django.core.management import call_command
from django.core.management.base import CommandError
from django.test import Client
from django.utils.functional import cached_property

from casino.core import house
from casino.core.models import Calendar
from casino.staff import accounts
from casino.staff.roles import Role
from ledger.journal import HOUSE_BOOK, log_house_event
from ledger.models import Entry
from ledger.seals import seal_of
from reports.hold.scope import Scope
from reports.nightly.sections.journal import journal_lines
from tables.patrons.details import save_patron

# Player's cards and Banker's.
BANKER_WINS = ("K 6", "4 5")
PLAYER_WINS = ("A 7", "Q 3")
TIE = ("2 5", "J 7")

OPENING_CHIPS = {"100": 200, "25": 400, "0.25": 80}  # 30,020.00


class Staff:
    """`post` and `get` insist on success and return the answer; `refused` insists on a refusal."""

    def __init__(self, name, role, table="BAC-1"):
        self.user = accounts.add_staff(name=name, role=Role(role), device_table=table if role == "device" else "")
        self.token = accounts.issue_token(user=self.user)

    @cached_property
    def client(self):
        return Client(headers={"Authorization": f"Bearer {self.token}"})

    def __getstate__(self):
        """A copy makes a client of its own."""
        return {"user": self.user, "token": self.token}

    def send(self, path, body=None, *, key=None, client=None):
        return (client or self.client).post(
            f"/api/v1{path}",
            json.dumps(body or {}),
            content_type="application/json",
            headers={"Idempotency-Key": key or str(uuid4())},
        )

    def post(self, path, **body):
        response = self.send(path, body)
        assert response.status_code in (200, 201), response.json()
        return response.json()

    def asks(self, path, **body):
        """The id of the request, having checked that the action waits for a second person."""
        response = self.send(path, body)
        assert response.status_code == 202, response.json()
        return response.json()["approval"]

    def refused(self, path, **body):
        """The problem, having checked that the request left no entry behind."""
        before = Entry.objects.count()
        response = self.send(path, body)
        assert 400 <= response.status_code < 500, response.json()
        assert response["Content-Type"] == "application/problem+json"
        assert Entry.objects.count() == before
        return response.json()

    def get(self, path, **query):
        response = self.client.get(f"/api/v1{path}", query)
        assert response.status_code == 200, response.json()
        return response.json()


def give_credit(card, limit, **details):
    """Set a credit limit as a command on the server does, which needs no second person however large it is."""
    save_patron(card=card, actor=None, credit_limit_minor=house.currency().parse(limit, allow_zero=True), **details)


def explain_everything(auditor, day):
    """So that the day can be signed off."""
    if items := auditor.get(f"/reports/nightly/{day}")["open_items"]:
        auditor.post(f"/reports/nightly/{day}/reviews", items=items, verdict="explained", note="Looked into.")


def rolling(seat, on, amount):
    return {"seat": seat, "on": on, "amount": amount, "chip_set": "rolling"}


def coupon(seat, on, amount, face):
    return {"seat": seat, "on": on, "amount": amount, "coupon": face}


def hand(cards, *bets, **more):
    """The body of a whole hand. A bet is its own body, or (seat, wager, amount) and perhaps its position."""
    names = ("seat", "on", "amount", "position")
    listed = [bet if isinstance(bet, dict) else dict(zip(names, bet, strict=False)) for bet in bets]
    return {"player_cards": cards[0].split(), "banker_cards": cards[1].split(), "bets": listed} | more


class Game:
    """One table, as its dealer and pit boss see it."""

    def __init__(self, code, boss, dealer, **rules):
        self.code, self.boss, self.dealer, self.path = code, boss, dealer, f"/tables/{code}"
        boss.post("/tables", **{"code": code, "kind": "mini", "min_bet": "5", "max_bet": "5000"} | rules)

    def start(self, chips=OPENING_CHIPS):
        """Open the table and start a shoe."""
        self.opener = self.boss.post(f"{self.path}/open", chips=chips)
        self.do("shoe/start")
        return self

    def do(self, action, **body):
        return self.dealer.post(f"{self.path}/{action}", **body)

    def refused(self, action, **body):
        return self.dealer.refused(f"{self.path}/{action}", **body)

    def sit(self, seat, patron=None, **details):
        return self.do(f"seats/{seat}/sit", patron=patron, **details)["position"]

    def leave(self, seat, **details):
        return self.do(f"seats/{seat}/leave", **details)

    def deal(self, cards, *bets, **more):
        return self.do("hands", **hand(cards, *bets, **more))

    def state(self):
        return self.boss.get(self.path)

    def tray(self):
        return self.state()["tray"]

    def owed(self):
        return {seat["seat"]: seat["commission_owed"] for seat in self.state()["seats"]}

    def close(self, tray=None, rolling=None):
        """End the shoe, clear the seats, and close with `tray` in chips: by default what the books expect.

        `rolling` is the part of that which is rolling chips.
        """
        if self.state()["shoe"]:
            self.do("shoe/end")
        for seat in self.state()["seats"]:
            self.leave(seat["seat"], position=seat["position"])
        cash = str(Decimal(tray or self.tray()) - Decimal(rolling or 0))
        apart = {"rolling_chips": as_chips(rolling)} if rolling else {}
        return self.boss.post(f"{self.path}/close", chips=as_chips(cash), **apart)


class RatedTable(Game):
    """An open rated table with 30,000.00 in its tray. Another game has an edge of 1.5%, at 70 hands an hour."""

    def __init__(self, code, boss, dealer, cage, **rules):
        self.code, self.boss, self.dealer, self.cage, self.path = code, boss, dealer, cage, f"/tables/{code}"
        other_game = {"house_edge": "1.5%", "hands_per_hour": 70, "std_dev": "1.15"}
        usual = other_game if "game" in rules else {"kind": "mini", "tracking": "ratings"}
        boss.post("/tables", code=code, min_bet="5", max_bet="5000", **usual | rules)
        self.opener = boss.post(f"{self.path}/open", chips={"100": 300})

    def rate(self, start, end, average_bet, **details):
        """Enter a rating between two times of 14 March."""
        times = {"started_at": at(start), "ended_at": end and at(end)}
        return self.boss.post(f"{self.path}/ratings", average_bet=average_bet, **times, **details)

    def close_with(self, tray, *, box):
        closer = self.close(tray)
        self.cage.post(f"{self.path}/drop", counted=box)
        return closer


def at(time):
    return f"2026-03-14T{time}:00Z"


def journal(day):
    """The day's net debit to each account of the general ledger."""
    net = Counter()
    for line in journal_lines(Scope(*[date.fromisoformat(day)] * 2), house.house()):
        net[line.account] += line.debit - line.credit
    return {account: str(amount) for account, amount in net.items() if amount}


def as_chips(amount):
    whole, _, cents = amount.partition(".")
    return {"1": int(whole), "0.01": int(cents or 0)}


def run(*arguments):
    """What a command prints on standard output."""
    out = StringIO()
    call_command(*arguments, stdout=out, stderr=StringIO())
    return out.getvalue()


def hold(*arguments):
    return json.loads(run("hold_report", "--format", "json", *arguments))


def findings(*arguments, level=None):
    out = StringIO()
    try:
        call_command("reconcile", "--format", "json", *arguments, stdout=out)
        failed = False
    except CommandError:
        failed = True
    found = json.loads(out.getvalue())["findings"]
    assert failed == any(finding["level"] == "fault" for finding in found)
    return [finding for finding in found if level in (None, finding["level"])]


def use_calendar(zone, day_starts):
    """As if the database had been seeded with these."""
    shifts = [{"name": name, "starts": f"{at:%H:%M}"} for name, at in house.even_shifts(house.parse_clock(day_starts))]
    calendar = Calendar.objects.create(first_day=date.min, time_zone=zone, shifts=shifts)
    if Entry.objects.filter(book__name=HOUSE_BOOK).exists():
        log_house_event("settings_changed", zone, actor_id=None, seals=[seal_of(calendar)])
