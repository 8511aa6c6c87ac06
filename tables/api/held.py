"""Held entries."""

from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, DayField, IdField, MomentField, Paging, newest_first
from casino.api.operations import Done, Routes
from casino.core.errors import TooLarge
from casino.staff.accounts import find_staff
from casino.staff.models import User
from casino.staff.roles import May
from tables.api import held_requests
from tables.api.fields import ReasonField
from tables.api.shapes import Because
from tables.models import HeldDecision, HeldEntry
from tables.play import held_entries
from tables.transaction import find_table, table_transaction

routes = Routes("Held entries")

WAITING = "waiting"
STATES = [WAITING, *HeldDecision.Outcome.values]
_LONGEST_REQUEST = 40_000


class Delivery(Body):
    key = serializers.CharField(max_length=255, help_text="The Idempotency-Key of the request that is held.")
    route = serializers.CharField(max_length=200, help_text="Under the table, such as `seats/3/buy-in`.")
    request = serializers.DictField(help_text="Its body, with its time.")
    cause = serializers.ChoiceField(HeldEntry.Cause.values)
    detail = ReasonField(default="", allow_blank=True, help_text="The refusal, or the rule that was broken.")
    keyed_by = serializers.CharField(required=False, max_length=64, help_text="By default, whoever delivers it.")
    sent_by = serializers.CharField(required=False, max_length=64, help_text="Who sent the request, if anyone did.")
    provisional_position = IdField(required=False, help_text="What later requests call a seating's or move's position.")


class Delivered(serializers.Serializer):
    id = serializers.IntegerField(allow_null=True, help_text="Null if the request took effect, and so is not held.")
    state = serializers.ChoiceField(STATES)
    result_id = serializers.IntegerField(allow_null=True, help_text="The entry that the request made.")


class Decision(serializers.Serializer):
    by = serializers.CharField(source="entry.actor", allow_null=True)
    at = MomentField(source="occurred_at")
    reason = serializers.CharField(source="entry.memo")


class Held(Delivered):
    table = serializers.CharField(source="held.table.code")
    key = serializers.CharField(source="held.key")
    route = serializers.CharField(source="held.route")
    request = serializers.DictField()
    cause = serializers.ChoiceField(HeldEntry.Cause.values, source="held.cause")
    detail = serializers.CharField()
    keyed_by = serializers.CharField(source="held.keyed_by")
    keyed_at = MomentField(source="held.occurred_at")
    gaming_day = DayField(source="held.entry.gaming_day")
    delivered_by = serializers.CharField(source="held.entry.actor", allow_null=True)
    decision = Decision(allow_null=True)


def _view(held: HeldEntry) -> dict[str, Any]:
    decision = held_entries.decision_on(held)
    state = {"state": decision.outcome if decision else WAITING, "result_id": decision and decision.result_id}
    sent = {"request": held.body, "detail": held_entries.detail_of(held)}
    return {"id": held.pk, "held": held, "decision": decision} | sent | state


@routes.post("tables/<str:code>/held-entries", may=May.DEAL, takes=Delivery, answers=Delivered)
def deliver_held_entry(
    user: User, code: str, *, detail: str, keyed_by: str | None = None, sent_by: str | None = None, **fields: Any
) -> Done:
    """Hand a refused, kept or discarded request to the pit boss.

    Any dealer can deliver one, and it is stored once for its `key`.
    """
    fields["keyed_by"] = find_staff(keyed_by) if keyed_by else user
    fields["sent_by"] = find_staff(sent_by) if sent_by else user
    with table_transaction(code, user) as tx:
        held = held_entries.draft(tx, **fields)
        if len(held.request) > _LONGEST_REQUEST:
            raise TooLarge(
                "body_too_large",
                "A held request may be at most {longest_request:,} characters.",
                longest_request=_LONGEST_REQUEST,
            )
        if stored := held_entries.whole_entries().filter(table=tx.table, key=held.key).first():
            return Done(_view(stored), stored.pk)
        took_effect, result_id = held_requests.result_of(held)
        if took_effect:
            return Done({"id": None, "state": HeldDecision.Outcome.ALREADY_BOOKED, "result_id": result_id})
        held_requests.hold(tx, held, detail=detail)
        return Done({"id": held.pk, "state": WAITING, "result_id": None}, held.pk)


class HeldQuery(Paging):
    table = serializers.CharField(required=False, max_length=64)
    waiting = serializers.BooleanField(default=False, help_text="Only those that no pit boss has decided.")


class HeldList(serializers.Serializer):
    held_entries = Held(many=True, help_text="Newest first.")


@routes.get("held-entries", may=May.SEE_BOOKS, takes=HeldQuery, answers=HeldList)
def list_held_entries(user: User, *, waiting: bool, table: str | None = None, **paging: Any) -> dict[str, Any]:
    """What dealers recorded and the books did not take."""
    found = held_entries.whole_entries().filter(**{"table": find_table(table)} if table else {})
    found = found.filter(pk__in=held_entries.undecided().values("pk")) if waiting else found
    return {"held_entries": [_view(held) for held in newest_first(found, **paging)]}


class Booking(Because):
    changes = serializers.DictField(required=False, help_text="Fields of the request to replace, such as `number`.")
    occurred_at = MomentField(required=False, help_text="If the time of keying is wrong.")


def _decided(held: HeldEntry) -> Done:
    view = _view(held)
    return Done(view, view["decision"].pk)


@routes.post("held-entries/<id:id>/book", may=May.DECIDE_HELD, takes=Booking, answers=Held)
def book_held_entry(user: User, id: int, **details: Any) -> Done:
    """Enter a held entry at its own time.

    If its request took effect after all, nothing is entered, and the state is `already_booked`.
    """
    return _decided(held_requests.book(id, user, **details))


@routes.post("held-entries/<id:id>/dismiss", may=May.DECIDE_HELD, takes=Because, answers=Held)
def dismiss_held_entry(user: User, id: int, *, reason: str) -> Done:
    """Leave a held entry out of the books."""
    return _decided(held_requests.dismiss(id, user, reason=reason))
