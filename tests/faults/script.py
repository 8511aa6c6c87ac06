"""What the drill's scripts share. Each does seeded work, and keeps a model of what that must leave in the books.

A script takes only ids from the answers. Its patrons' credit and its pit boss are its own, so that nothing which it
expects depends on the order in which the tables' requests arrive.
"""

import random
from collections import Counter
from typing import NamedTuple

BOSS, CAGE = "boss", "cage"
HOUSE = "the house"
APPROVAL_LIMIT = 1000_00
FIRST_TRAY, LOW_TRAY = 1_000_000_00, 400_000_00
REASON = "Keyed in error"


def money(minor):
    return f"{'-' if minor < 0 else ''}{abs(minor) // 100}.{abs(minor) % 100:02}"


def chips(total, rolling=0):
    """The fields of a count or a slip. `rolling` is a part of the total."""
    sets = {"chips": total - rolling, "rolling_chips": rolling}
    return {name: {"100": n // 100_00, "1": n // 100 % 100, "0.01": n % 100} for name, n in sets.items() if n}


def staff_for(codes):
    roles = {"dealer": "dealer", "boss": "pit_boss"}
    return {BOSS: "pit_boss", CAGE: "cage"} | {f"{name} {code}": role for code in codes for name, role in roles.items()}


class Entry(NamedTuple):
    kind: str
    day: str
    # None where the model does not follow the tray from entry to entry.
    into_tray: int | None


class Script:
    def __init__(self, code, seed):
        self.code, self.rng, self.day = code, random.Random(f"{seed} {code}"), None
        self.house_entries, self.situations, self._turns = [], Counter(), Counter()
        # Each of these is listed as the checks read it from Pitbook.
        self.approvals, self.imports = {}, []

    def in_turn(self, *options):
        """Each option in turn, so that a short run has them all. Scripts begin at different ones."""
        self._turns[options] += 1
        return options[(self._turns[options] + ord(self.code[-1])) % len(options)]

    def expect_in_house(self, *kinds):
        self.house_entries += [Entry(kind, str(self.day), None) for kind in kinds]

    def figures(self, day):
        """What the hold report must say of this table's day, in minor units, or None if it has no row."""
        raise NotImplementedError

    def debts(self):
        """What is owed, by (kind, table, patron). A marker has no table here, since payments go to the oldest."""
        raise NotImplementedError


class AtTable(Script):
    """`odds` gives each thing that may happen between steps its chance. One that returns False was not possible."""

    def __init__(self, code, client, seed):
        super().__init__(code, seed)
        self.client, self.path, self.dealer, self.boss = client, f"/tables/{code}", f"dealer {code}", f"boss {code}"
        self.entries, self.odds, self._done = [], {}, Counter()

    def expect(self, kind, into_tray=0, day=None):
        self.entries.append(Entry(kind, str(day or self.day), into_tray))

    def by_dealer(self, action, **body):
        return self.client.post(self.dealer, f"{self.path}/{action}", **body)

    def by_boss(self, action, **body):
        return self.client.post(self.boss, f"{self.path}/{action}", **body)

    def put_right(self, entry_id, **changes):
        """Correct an entry, or void it if nothing changes."""
        route = "correct" if changes else "void"
        return self.client.post(self.boss, f"/entries/{entry_id}/{route}", reason=REASON, **changes)

    def send_slip(self, kind, amount, rolling=0):
        slip = self.by_boss(f"{kind}s", **chips(amount, rolling))["id"]
        self.client.post(CAGE, f"/slips/{slip}/issue")
        self.client.post(self.dealer, f"/slips/{slip}/receive")
        self.expect("slip_requested")
        self.expect("slip_issued")
        self.expect(f"{kind}_received", amount if kind == "fill" else -amount)
        return slip

    def ask(self, asker, path, decision=None, **body):
        """Send what must wait for a second person, and have it decided. Return whether it was approved."""
        decision = decision or self.in_turn("approve", "decline", "approve", "withdraw")
        request = self.client.ask(asker, path, **body)
        decider = asker if decision == "withdraw" else self.boss if asker == CAGE else CAGE
        self.client.post(decider, f"/approvals/{request}/{decision}")
        state = {"approve": "approved", "decline": "declined", "withdraw": "withdrawn"}[decision]
        self.approvals[request] = state, asker, decider
        self.expect_in_house("approval_asked", "approval_given" if decision == "approve" else f"approval_{state}")
        return decision == "approve"

    def let_things_happen(self):
        """Whatever has happened less than twice is likely, so that a short run has some of everything."""
        for happening, chance in self.odds.items():
            if self.rng.random() < (chance if self._done[happening] >= 2 else max(chance, 0.2)):
                self._done[happening] += happening() is not False
