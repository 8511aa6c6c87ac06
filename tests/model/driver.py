"""Puts each of the model's actions to the real API, having said beforehand whether it will be refused."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count
from random import Random

from ledger.models import Entry
from reports.nightly.jobs import run_due_work
from tests.model.floor import Floor, Table, day_of
from tests.model.rules import SIDE_BETS, Rules
from tests.support.cast import Staff, explain_everything

DEALERS = ("Ana", "Bo", "Cy", "Di")
PATRONS = ("P1", "P2", "P3", "P4")
STAFF = {"boss": "pit_boss", "cage": "cage", "auditor": "auditor"} | dict.fromkeys(DEALERS, "dealer")

HOUSE_RULES = (
    Rules(commission_step=25, tie_pays=9, side_bets=("player_pair", "lucky_6", "perfect_pair")),
    Rules(commission_timing="payout", commission_step=25, max_difference=1500_00),
    Rules(banker_variant="six_pays_half", side_bets=(*SIDE_BETS, "perfect_pair"), over_maximum="settles_at_maximum"),
    Rules(
        banker_variant="three_card_7_pushes",
        side_bets=("dragon_7", "panda_8", "perfect_pair"),
        over_maximum="settles_at_maximum",
    ),
    Rules(commission_timing="payout", side_bets=("banker_pair",)),
    Rules(max_bet=1000_00, cut_card_first="last_hand"),
)

ACTIONS = {}
# A hand is recorded when it settles, and setting something to what it already is records nothing.
MAY_LEAVE_NO_ENTRY = ("lock_bets", "deal_cards", "change_rules", "take_table", "set_credit_limit")


def action(weight, *, recorded=True, never_done=False):
    """Register an action. One that is not `recorded` happens on the floor alone, so nothing can refuse it."""

    def register(function):
        function.weight, function.recorded, function.never_done = weight, recorded, never_done
        ACTIONS[function.__name__] = function
        return function

    return register


class NotNow(Exception):
    """The action was not tried."""


class Refused(Exception):
    """The action was refused, as the model said it would be."""


def money(amount):
    return str(Decimal(amount).scaleb(-2))


def cents(text):
    return text if text is None or isinstance(text, int) else int(Decimal(text).scaleb(2))


def as_chips(amount):
    return {"100": amount // 100_00, "1": amount % 100_00 // 100, "0.01": amount % 100}


def rules_body(rules):
    amounts = ("min_bet", "max_bet", "max_difference", "commission_step")
    return {name: value and money(value) if name in amounts else value for name, value in vars(rules).items()}


class Driver:
    """`seen` counts what has happened so far, in earlier sequences too, and steers towards what has not."""

    def __init__(self, seed, time_machine, seen):
        self.rng, self.seen, self.log = Random(seed), seen, []
        self._time_machine = time_machine
        self.now = datetime(2026, 3, 14, 6, tzinfo=UTC)
        self.wait(timedelta(minutes=self.rng.randrange(24 * 60)))
        self.first_day = self.today
        self.staff = {name: Staff(name, role) for name, role in STAFF.items()}
        self.doing, self.posts, self._only_what_is_new, self._aim_is_new = None, 0, False, False
        tables = [
            Table("BAC-1", 7, self.rng.choice([Rules(), HOUSE_RULES[0]])),
            Table("BAC-2", 14, HOUSE_RULES[seed % len(HOUSE_RULES)], full=True),
            Table("BAC-3", 7, self.rng.choice(HOUSE_RULES)),
        ]
        self.floor = Floor(tables[: 3 if seed % 3 == 0 else 2], dict.fromkeys(PATRONS, 3000_00))
        for table in self.floor.tables:
            kind = "full" if table.full else "mini"
            self.staff["boss"].post("/tables", code=table.code, kind=kind, **rules_body(table.rules))
        for patron, limit in self.floor.credit_limits.items():
            self.staff["cage"].post("/patrons", patron=patron, credit_limit=money(limit))

    @property
    def today(self):
        return day_of(self.now)

    def wait(self, how_long):
        self.now += how_long
        self._time_machine.move_to(self.now, tick=False)

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, things, prefer=None):
        """Mostly one that is preferred, if any is."""
        things = list(things)
        if not things:
            raise NotNow
        preferred = [each for each in things if prefer and prefer(each)]
        return self.rng.choice(preferred if preferred and self.chance(0.85) else things)

    def part_of(self, whole):
        """None for all of it, or a part, or now and then too much."""
        return self.rng.choice([None, None, self.rng.randint(1, max(1, whole)), whole // 2 or 1, whole + 1])

    def note(self, situation, happened=True):
        self.seen[situation] += bool(happened)

    def aim(self, situation, likely=True):
        """Say that the next request would bring a situation about, so that a rare one is not passed over."""
        self._aim_is_new |= bool(likely) and not self.seen[situation]

    def post(self, who, path, body=None, **refusals):
        """Each keyword is a refusal's code, and whether the model sees grounds for it."""
        grounds = {code for code, holds in refusals.items() if holds}
        # That anyone can be turned away at the door says nothing of the action's own refusals.
        its_own = grounds - {"not_your_table"}
        aim_is_new, self._aim_is_new = self._aim_is_new, False
        if grounds:
            is_new = len(grounds) == 1 and not self.seen[f"refusal {min(grounds)}"]
            is_new = is_new or (its_own and not self.seen[f"{self.doing} refused"])
        else:
            is_new = aim_is_new or not self.seen[self.doing]
        if not is_new and (self._only_what_is_new or (grounds and self.chance(0.92))):
            raise NotNow
        self._only_what_is_new = False
        if not grounds and "sign" not in path and self.chance(0.01):
            who, grounds = "auditor", {"wrong_role"}
        body = {name: value for name, value in (body or {}).items() if value is not None or name == "max_difference"}
        self.log.append(f"{self.now:%d %H:%M:%S} {who} {path} {body} {sorted(grounds) or ''}")
        if not grounds:
            self.posts += 1
            return self._post_and_find_in_audit_trail(self.staff[who], path, body)
        problem = self.staff[who].refused(path, **body)
        assert problem["code"] in grounds, problem
        self.note(f"{self.doing} refused", its_own)
        self.note(f"refusal {min(grounds)}", len(grounds) == 1)
        raise Refused

    def _post_and_find_in_audit_trail(self, staff, path, body):
        last = Entry.objects.order_by("pk").values_list("pk", flat=True).last()
        answer = staff.post(path, **body)
        actors = set(Entry.objects.filter(pk__gt=last).values_list("actor", flat=True))
        assert actors == {staff.user.pk} or (not actors and self.doing in MAY_LEAVE_NO_ENTRY)
        return answer

    def run_nightly_job(self, day):
        """The revision of that day's report that now stands, with its findings explained."""
        if self._only_what_is_new and self.seen[self.doing]:
            raise NotNow
        run_due_work()
        explain_everything(self.staff["auditor"], day)
        return self.staff["auditor"].get(f"/reports/nightly/{day}")["revision"]

    def is_shut_out(self, who, day):
        """Only a pit boss posts into a day that has been signed off."""
        return who != "boss" and day in self.floor.signed_off

    def deal(self, table, path, body=None, *, by_boss=False, **refusals):
        """As `post`, by somebody who deals. A free dealer takes an unattended table by acting at it."""
        busy = [each.dealer for each in self.floor.tables]
        free = next(name for name in DEALERS if name not in busy)
        who = self.rng.choices([table.dealer or free, "boss", self.rng.choice(DEALERS)], [16, 3, 1])[0]
        who = "boss" if by_boss else who
        answer = self.post(
            who,
            path if path.startswith("/") else f"/tables/{table.code}/{path}",
            body,
            table_not_open=not table.is_open,
            not_your_table=who not in ("boss", table.dealer) and (table.dealer or who in busy),
            **refusals,
        )
        if who != "boss":
            table.dealer = who
        return answer

    def insist(self, do, *details):
        """Try an action, with other details each time, until it is done."""
        if self._only_what_is_new:
            raise NotNow
        outer, self.doing = self.doing, do.__name__
        while True:
            with suppress(NotNow, Refused):
                do(self, *details)
                break
        self.note(self.doing)
        self.doing = outer

    def step(self):
        """Do one action, or have it refused. Often, look first for an outcome that has not been seen yet."""
        self.wait(timedelta(seconds=self.rng.randint(1, 60)))
        looks, weights = 300 if self.chance(0.5) else 0, [each.weight for each in ACTIONS.values()]
        for attempt in count():
            self._only_what_is_new, self._aim_is_new = attempt < looks, False
            (self.doing,) = self.rng.choices(list(ACTIONS), None if self._only_what_is_new else weights)
            do = ACTIONS[self.doing]
            if self._only_what_is_new and not do.recorded and self.seen[self.doing]:
                continue
            with suppress(NotNow):
                with suppress(Refused):
                    do(self)
                    self.note(self.doing)
                    self.log += [] if do.recorded else [f"{self.now:%d %H:%M:%S} ({self.doing})"]
                self._only_what_is_new = False
                return
