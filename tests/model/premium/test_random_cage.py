"""Random deposits, markers, trips and corrections, against a model that shares no code with Pitbook.

The model is a list of what happened. A correction edits that list, and every figure is worked out again from its start.
"""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest

from ledger.models import Entry
from tests.model.driver import cents, money
from tests.model.premium.cage import LIMIT, TERMS, Cage, Event, Impossible
from tests.model.rules import Rules, expected_house_win
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, findings, give_credit, hand, journal, run

SEATS, STEPS = {"P1": 1, "P2": 2}, 220


def request_for(event, events):
    """Who sends it, where, and with what."""
    body, trips = (
        {"amount": money(event.amount)},
        [e.id for e in events if e.kind in TERMS and e.patron == event.patron],
    )
    seat, trip = SEATS[event.patron], f"/trips/{trips[-1]}" if trips else None
    cards = BANKER_WINS if event.amount > 0 else PLAYER_WINS
    return {
        "deposit": ("cage", "/cage/deposits", body | {"patron": event.patron}),
        "withdrawal": ("cage", "/cage/withdrawals", body | {"patron": event.patron}),
        "repayment": ("cage", "/cage/marker-payments", body | {"patron": event.patron}),
        "marker": ("boss", f"/tables/BAC-1/seats/{seat}/marker", body),
        "bet": ("boss", "/tables/BAC-1/hands", hand(cards, (seat, "player", money(abs(event.amount))))),
        "roll": ("cage", trip and f"{trip}/roll", body),
        "hand_back": ("cage", trip and f"{trip}/return", body),
        "settlement": ("cage", trip and f"{trip}/settle", {}),
        **{name: ("cage", "/trips", {"patron": event.patron, name: str(rate)}) for name, rate in TERMS.items()},
    }[event.kind]


def refusal_of(events):
    try:
        Cage(events)
    except Impossible as refusal:
        return refusal.args[0]
    return None


def act(rng, staff, events, seen):
    kind = rng.choice(
        ["deposit", "withdrawal", "repayment", "marker", "bet", "roll", "hand_back", "settlement", *TERMS]
    )
    event = Event(
        kind, rng.choice(list(SEATS)), rng.randint(5_00, 2500_00) * (rng.choice([1, 1, -1]) if kind == "bet" else 1)
    )
    who, path, body = request_for(event, events)
    if path and (code := refusal_of([*events, event])):
        assert staff[who].refused(path, **body)["code"] == code, event
        seen[code] += 1
    elif path:
        staff[who].post(path, **body)
        events.append(replace(event, id=Entry.objects.latest("pk").pk))


def put_right(rng, boss, events, seen):
    """Void or correct an event, if the list can then still have happened."""
    index = rng.choice([n for n, each in enumerate(events) if each.kind not in (*TERMS, "bet", "repayment")])
    was, changes = events[index], [{}, {"amount": rng.randint(5_00, 2500_00)}]
    changes += [{"patron": rng.choice(list(SEATS))}] * (was.kind in ("deposit", "withdrawal"))
    change = {} if was.kind == "settlement" else rng.choice(changes)
    now = [replace(was, **change)] if change else []
    if now == [was] or refusal_of([*events[:index], *now, *events[index + 1 :]]):
        return
    body = {name: money(value) if name == "amount" else value for name, value in change.items()}
    answer = boss.post(f"/entries/{was.id}/{'correct' if change else 'void'}", reason="Keyed wrongly", **body)
    events[index : index + 1] = [replace(each, id=answer["replacement"]["id"]) for each in now]
    # A settlement that is worked out again has a new id.
    for n, each in ((n, each) for n, each in enumerate(events) if each.kind == "settlement"):
        again = Entry.objects.filter(kind="trip_settled", corrects=Entry.objects.get(pk=each.id).original_id)
        events[n] = replace(each, id=again.latest("pk").pk) if again.exists() else each
    seen[f"{was.kind} {'corrected' if change else 'voided'}"] += 1


def compare(boss, cage):
    for patron in SEATS:
        account = boss.get(f"/patrons/{patron}")
        assert (cents(account["front_money"]), cents(account["markers_owed"])) == (cage.held[patron], cage.owed[patron])
    net = Counter({account: cents(amount) for account, amount in journal("2026-03-14").items()})
    expected = [-cage.held.total(), cage.paid["rolling_commission"], cage.paid["loss_rebate"]]
    assert [net["front_money"], net["rolling_commission"], net["rebates"]] == expected


def compare_trips(boss, cage):
    for trip, found in zip(cage.trips, boss.get("/trips")["trips"][::-1], strict=True):
        assert (cents(found["turnover"]), found["state"] == "settled") == (trip["turnover"], trip["settled"])
        assert cents(found["actual_win"]) == (sum(trip["bets"]) if trip["bets"] else None)
        if trip["bets"]:
            theo_win = sum(expected_house_win(Rules(), "player", abs(stake)) for stake in trip["bets"])
            assert cents(found["theo_win"]) == int(theo_win + Fraction(1, 2))
            assert cents(found["commission"]) + cents(found["rebate"]) == cage.earned(trip)


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", [1, 2])
def test_the_cage_agrees_with_the_model(clock, boss, dealer, cage, seed):
    run("house", "--approval-above", "1000000")
    game, rng, events, seen = Game("BAC-1", boss, dealer).start({"1000": 900}), Random(seed), [], Counter()
    for patron, seat in SEATS.items():
        give_credit(patron, money(LIMIT))
        game.sit(seat, patron)
    for step in range(STEPS):
        if step > 20 and rng.random() < 0.3:
            put_right(rng, boss, events, seen)
            compare(boss, Cage(events))
        else:
            act(rng, {"boss": boss, "cage": cage}, events, seen)
    compare(boss, Cage(events))
    compare_trips(boss, Cage(events))

    assert [each for each in findings() if each["level"] == "fault" or each["code"].startswith(("trip", "front"))] == []
    assert len(seen) >= 12, seen
