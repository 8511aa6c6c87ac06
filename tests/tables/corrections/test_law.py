"""The law: a wrong entry and its correction leave every figure as if it had been right the first time.

`LAW_SEEDS=1-40 pytest tests/tables/corrections/test_law.py` tries other scripts.
"""

import os
from collections import Counter
from random import Random

import pytest
from django.db import transaction

from reports.models import StoredReport
from reports.nightly.jobs import run_due_work
from reports.reconciliation.premium import check_trips
from tables.corrections.entries import CORRECTABLE, FINAL
from tables.kinds import VOIDS, EntryKind
from tests.support.cast import findings, run
from tests.tables.corrections.script import DAYS, PATRONS, TABLES, Floor, Writer

_FIRST, _, _LAST = os.environ.get("LAW_SEEDS", "1-2").partition("-")
SEEDS = range(int(_FIRST), int(_LAST or _FIRST) + 1)
RANGE = {"from": DAYS[0], "to": "2026-05-10"}


def all_that_shows(floor):
    """Everything but the audit trail, the exceptions, and the signatures that corrected counts need."""
    run_due_work()
    boss = floor.boss
    shown = {
        f"hold by {by}": boss.get("/reports/hold", by=by, **RANGE)
        for by in ("day", "table", "shift", "dealer", "patron")
    }
    shown["journal"] = run("journal", "--from", RANGE["from"], "--to", RANGE["to"]).splitlines()
    for day in DAYS:
        body = StoredReport.objects.filter(day=day).latest("revision").body
        parts = ("totals", "rows", "breakdowns", "ratings", "cash_watch", "journal")
        shown |= {f"{part} of {day}": body[part] for part in parts}
        shown[f"premium of {day}"] = body["premium"] | {
            "trips": [each | {"trip": 0} for each in body["premium"]["trips"]]
        }
        shown[f"alerts of {day}"] = sorted(alert["message"] for alert in body["alerts"])
    for name, query in (("debts", {}), ("written off", {"written_off": True})):
        # A marker that never was still takes a number.
        listed = [debt | {"id": None, "marker": None} for debt in boss.get("/debts", **query)["debts"]]
        shown[name] = listed if name == "debts" else sorted(listed, key=str)
    shown["credit left"] = [boss.get(f"/patrons/{card}")["credit_left"] for card in PATRONS]
    shown["front money"] = [boss.get(f"/patrons/{card}")["front_money"] for card in PATRONS]
    shown["trips"] = [trip | {"id": None, "settlement": None} for trip in boss.get("/trips")["trips"]]
    for code in TABLES:
        state = boss.get(f"/tables/{code}")
        seats = [(seat["seat"], seat["patron"], seat["commission_owed"]) for seat in state["seats"]]
        shown[code] = state["tray"], state["box"], state["shoe"] and state["shoe"]["cards_left"], seats
        shown[f"rolling chips at {code}"] = state["rolling_tray"]
    shown["findings"] = sorted(
        (each["level"], each["code"], each["table"] or "", each["day"] or "")
        for each in findings()
        if each["code"] not in ("count_unsigned", "box_counted_by_pit", "commission_unpaid")
    )
    return shown


def differences(found, right, where=""):
    if isinstance(right, dict) and isinstance(found, dict) and found.keys() == right.keys():
        for name in right:
            yield from differences(found[name], right[name], f"{where}/{name}")
    elif isinstance(right, list) and isinstance(found, list) and len(found) == len(right):
        for index, pair in enumerate(zip(found, right, strict=True)):
            yield from differences(*pair, f"{where}/{index}")
    elif isinstance(right, list) and isinstance(found, list):
        yield f"{where}: has {[x for x in found if x not in right]}, lacks {[x for x in right if x not in found]}"
    elif found != right:
        yield f"{where}: {found}, not {right}"


class Careless:
    """Plays a script with mistakes. They come to light much later, or when one stands in the way of a right step."""

    def __init__(self, floor, steps, rng, tried):
        self.floor, self.steps, self.rng, self.tried, self.waiting, self.log = floor, steps, rng, tried, [], []

    def play(self):
        for index, step in enumerate(self.steps):
            if step.is_phantom:
                self._phantom(index, step)
            elif not self._slip_up(index, step) and (refusal := self.floor.send(index, step)):
                self.log.append(f"{index} refused: {refusal['detail']}")
                self.put_everything_right()
                assert self.floor.send(index, step) is None, step
        self.put_everything_right()
        self._second_thoughts()
        self._bring_settlements_up_to_date()

    def _bring_settlements_up_to_date(self):
        """A trip that was settled on mistaken play is a finding, which a pit boss answers with a correction."""
        for finding in check_trips(None):
            assert finding.code == "trip_play_changed", finding
            self.floor.boss.post(f"/entries/{finding.entry_id}/correct", reason="Its play was corrected")

    def _second_thoughts(self):
        """Void some right entries, one of each kind, and take each void back."""
        real = [index for index in self.floor.made if not self.steps[index].is_phantom]
        self.rng.shuffle(real)
        for kind, index in {self.steps[index].kind: index for index in real}.items():
            chips = {"chips": self.rng.choice(["pending", "record_wrong"])} if kind == "hand" else {}
            with transaction.atomic():
                answer = self.floor.boss.send(f"/entries/{self.floor.standing(index)}/void", chips | {"reason": "No"})
                if answer.status_code == 200:
                    answer = self.floor.boss.send(f"/entries/{answer.json()['void']['id']}/void", {"reason": "Yes"})
                self.log.append(f"{index} {kind} voided and put back {chips} {answer.json().get('detail', '')}")
                if answer.status_code == 200:
                    self.tried[f"{kind} put back"] += 1
                else:
                    assert answer.json()["code"] in ("later_entries", "entry_final", "box_counted")
                    transaction.set_rollback(True)

    def _phantom(self, index, step):
        if step.follows is None or step.follows in self.floor.made:
            is_refused = self.floor.send(index, step)
            if not is_refused and step.follows is None:
                self.waiting.append((index, f"phantom {step.kind}", "void", {}))

    def _slip_up(self, index, step):
        mistake = min(step.mistakes, key=lambda each: (self.tried[each.name], self.rng.random()), default=None)
        if mistake is None or (self.tried[mistake.name] and self.rng.random() > 0.25):
            return False
        if self.floor.send(index, step, mistake):
            return False
        time = {"dealt_at" if step.kind == "hand" else "occurred_at": step.at.isoformat()}
        self.waiting.append((index, mistake.name, "correct", time if mistake.clock_out_by else mistake.put_right))
        return True

    def put_everything_right(self):
        """In any order, but that one correction may ask for another first."""
        self.rng.shuffle(self.waiting)
        while self.waiting:
            refusals = [(each, problem) for each in self.waiting if (problem := self._put_right(*each))]
            assert len(refusals) < len(self.waiting), refusals
            self.waiting = [each for each, _ in refusals]

    def _put_right(self, index, name, route, body):
        entry = self.floor.standing(index)
        answer = self.floor.boss.send(f"/entries/{entry}/{route}", body | {"reason": name})
        self.log.append(f"{index} {name}: {route} {entry} {body} {answer.json().get('detail', '')}")
        if answer.status_code == 200 or answer.json()["code"] == "nothing_to_correct":
            self.tried[name] += 1
            return None
        return answer.json()


def test_a_floor_with_its_mistakes_corrected_is_one_that_made_none(db, time_machine, monkeypatch):
    monkeypatch.setattr("reports.nightly.jobs.publish_reports", lambda: None)
    tried, possible = Counter(), set()
    for seed in SEEDS:
        with transaction.atomic():
            floor = Floor(time_machine)
            steps = Writer(seed, floor).write()
            right = all_that_shows(floor)
            transaction.set_rollback(True)
        with transaction.atomic():
            careless = Careless(Floor(time_machine), steps, Random(seed), tried)
            try:
                careless.play()
                wrong = list(differences(all_that_shows(careless.floor), right))
                assert not wrong, "\n".join(wrong[:40])
            except AssertionError as error:
                error.add_note("\n".join([f"Seed {seed}:", *careless.log]))
                raise
            transaction.set_rollback(True)
        assert not any(level == "fault" for level, *_ in right["findings"])
        possible |= {f"phantom {step.kind}" for step in steps if step.is_phantom and step.follows is None}
        possible |= {mistake.name for step in steps if not step.is_phantom for mistake in step.mistakes}

    print(dict(tried))
    assert len(tried) >= 65
    assert len(possible - tried.keys()) <= 4


@pytest.mark.parametrize("kind", EntryKind)
def test_every_kind_of_entry_can_be_corrected_or_is_listed_as_final(kind):
    """A void is corrected by taking it back."""
    assert (kind in CORRECTABLE) + (kind in FINAL) + (kind in VOIDS and kind not in FINAL) == 1
