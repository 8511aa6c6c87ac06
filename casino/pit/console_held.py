"""What the console and the scoreboard are told about a table's held entries."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db.models import Q
from django.urls import reverse

from casino.pit import held_words
from casino.staff.models import User
from casino.staff.roles import May
from tables import baccarat
from tables.api.held_requests import HeldRequest, result_of
from tables.dealer_scope import sees_table
from tables.models import HeldDecision, HeldEntry, Shoe, Table, TrayCount
from tables.play import held_entries
from tables.play.shoe_holder import Seating, holders_since
from tables.state import SeatedPatron


def _visible_to(table: Table, user: User) -> Q:
    """Select the held entries that this user may see. A dealer sees other people's only while dealing there."""
    return Q(table=table) & (Q() if sees_table(user, table) else Q(keyed_by=user) | Q(entry__actor=user))


def _shows_on_table(request: HeldRequest) -> bool:
    """Return whether the console should show this held request as having happened.

    It should not if the dealer discarded it, it is already booked, or the table has closed since. Nor should it show a
    shoe's start once a later shoe has started.
    """
    held = request.held
    later = Q(entry__occurred_at__gt=held.occurred_at)
    closers = held.table.tray_counts.standing().filter(later, purpose=TrayCount.Purpose.CLOSER)
    overtaken = closers.exists() or (request.action == "start" and held.table.shoes.filter(later).exists())
    return not (held.cause == HeldEntry.Cause.DISCARDED or overtaken or result_of(held)[0])


def _seatings(table: Table, requests: Iterable[HeldRequest]) -> Iterator[Seating]:
    """Yield the seats that these requests take and give up. A patron who stands behind a seat has none."""
    seats = {seated.position_id: "" if seated.behind else seated.seat for seated in SeatedPatron.all_at(table.pk)}
    real = dict(provisional_positions(table, seats))
    for request in requests:
        held, values = request.held, request.values() or {}
        position = values.get("position")
        given_up = seats.pop(real.get(position) or position or 0, None) if request.action in ("move", "leave") else None
        # A move gives up its old seat first.
        if given_up:
            yield Seating(held.occurred_at, held.pk - 1, given_up, -1)
        if request.action == "sit" or (request.action == "move" and given_up is not None):
            taken = "" if values["behind"] else str(values.get("to", request.seat))
            seats[held.provisional_position or 0] = taken
            if taken:
                yield Seating(held.occurred_at, held.pk, taken, 1)


def state(table: Table, user: User, *, back: str) -> dict[str, Any]:
    """Return the undecided held entries, and the seat that would hold the shoe if they were booked."""
    found = held_entries.undecided().filter(_visible_to(table, user)).select_related("entry", "table").order_by("pk")
    requests = [HeldRequest(held) for held in found]
    bodies = {request: request.normalised() for request in requests if _shows_on_table(request)}
    shown, holder = [request for request, body in bodies.items() if body is not None], table.shoe_holder
    if table.kind == Table.Kind.FULL and shown and (seatings := list(_seatings(table, shown))):
        holder = holders_since(table, min(seatings).at, seatings).get(None, holder)
    listed = [
        {
            "id": request.held.pk,
            "label": held_words.title_of(request.held),
            "detail": held_entries.detail_of(request.held),
            "discarded": request.held.cause == HeldEntry.Cause.DISCARDED,
            "url": reverse("book-held", args=[request.held.pk], query={"next": back})
            if May.DECIDE_HELD.allows(user)
            else None,
            "path": request.held.route,
            "body": bodies.get(request),
            "provisional": request.held.provisional_position,
        }
        for request in requests
    ]
    return {"held": listed, "holder": holder or None}


def decided(table: Table, user: User, ids: Collection[int]) -> list[dict[str, Any]]:
    """Return, in words, what the pit boss decided about each of these held entries."""
    found = held_entries.whole_entries().filter(_visible_to(table, user), pk__in=ids).order_by("pk") if ids else ()
    decisions = filter(None, map(held_entries.decision_on, found))
    return [{"id": decision.held_id, "text": held_words.outcome_of(decision)} for decision in decisions]


def provisional_positions(table: Table, positions: Collection[int]) -> list[tuple[int | None, int | None]]:
    """Return the console's provisional number and the real id of each of these positions that a held entry made."""
    booked = HeldDecision.objects.filter(held__table=table, result__in=list(positions))
    return list(booked.values_list("held__provisional_position", "result"))


def waiting_hands(shoe: Shoe) -> Iterator[tuple[int | None, baccarat.Outcome]]:
    """Yield the number and cards of each hand of this shoe that the books lack until a pit boss books it."""
    waiting = held_entries.undecided().filter(table=shoe.table_id, route="hands")
    for held in waiting.exclude(cause=HeldEntry.Cause.DISCARDED).select_related("entry").order_by("pk"):
        request = HeldRequest(held)
        values, outcome = request.values() or {}, request.outcome()
        is_of_shoe = values["shoe"] == shoe.number if "shoe" in values else held.occurred_at >= shoe.occurred_at
        if outcome and is_of_shoe and not result_of(held)[0] and not request.hand_for_bets():
            yield values.get("number"), outcome
