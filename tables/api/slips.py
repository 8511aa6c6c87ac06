"""Fills and credits."""

from typing import Any

from django.db.models import Prefetch, QuerySet
from rest_framework import serializers

from casino.api.fields import Body, MomentField, MoneyField, Paging, newest_first
from casino.api.operations import Done, Routes
from casino.staff.models import User
from casino.staff.roles import May
from tables import models
from tables.api.fields import ChipsField
from tables.api.shapes import Because
from tables.corrections.slips import void_slip as void_any_slip
from tables.custody import counts, slips
from tables.transaction import TableTransaction, find_table, table_transaction

routes = Routes("Fills and credits")


class NewSlip(Body):
    chips = ChipsField(required=False, help_text="The cash chips. It can be left out only beside `rolling_chips`.")
    rolling_chips = ChipsField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs.keys() & {"chips", "rolling_chips"}:
            raise serializers.ValidationError({"chips": "This field is required."})
        return {"chips": {}} | attrs


class SlipStep(serializers.Serializer):
    status = serializers.CharField()
    by = serializers.CharField(source="entry.actor", allow_null=True)
    at = MomentField(source="occurred_at")
    reason = serializers.CharField(source="entry.memo")


class Slip(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    kind = serializers.ChoiceField(models.Slip.Kind.values)
    number = serializers.IntegerField(help_text="Fills and credits are each numbered without gaps.")
    table = serializers.CharField(source="table.code")
    chips = ChipsField()
    rolling_chips = ChipsField()
    total = MoneyField(source="total_minor", help_text="Cash and rolling chips together.")
    rolling_total = MoneyField(source="rolling_minor")
    status = serializers.ChoiceField(models.Slip.Status.values)
    requested_by = serializers.CharField(source="entry.actor", allow_null=True)
    requested_at = MomentField(source="occurred_at")
    steps = SlipStep(many=True)


def _full_slips() -> QuerySet[models.Slip]:
    steps = Prefetch("steps", models.SlipStep.objects.select_related("entry__actor").order_by("pk"))
    return models.Slip.objects.select_related("table", "entry__actor").prefetch_related(steps)


def _stored(tx: TableTransaction, slip: models.Slip) -> Done:
    return Done(_full_slips().get(pk=slip.pk), tx.last_entry_id)


@routes.post("tables/<str:code>/fills", may=May.REQUEST_SLIP, takes=NewSlip, answers=Slip, status=201)
def request_fill(user: User, code: str, **chips: counts.Chips) -> Done:
    """Request chips from the cage."""
    with table_transaction(code, user) as tx:
        return _stored(tx, slips.request_slip(tx, models.Slip.Kind.FILL, **chips))


@routes.post("tables/<str:code>/credits", may=May.REQUEST_SLIP, takes=NewSlip, answers=Slip, status=201)
def request_credit(user: User, code: str, **chips: counts.Chips) -> Done:
    """Ask to send chips back to the cage."""
    with table_transaction(code, user) as tx:
        return _stored(tx, slips.request_slip(tx, models.Slip.Kind.CREDIT, **chips))


@routes.post("slips/<id:id>/issue", may=May.ISSUE_SLIP, answers=Slip)
def issue_slip(user: User, id: int) -> Done:
    """Issue a fill or credit."""
    with table_transaction(slips.find_slip(id).table, user) as tx:
        return _stored(tx, slips.issue_slip(tx, id))


@routes.post("slips/<id:id>/receive", may=May.RECEIVE_SLIP, answers=Slip)
def receive_slip(user: User, id: int) -> Done:
    """Receive an issued slip at its table.

    This is when its chips enter or leave the tray.
    """
    with table_transaction(slips.find_slip(id).table, user) as tx:
        return _stored(tx, slips.receive_slip(tx, id))


@routes.post("slips/<id:id>/void", may=May.VOID_SLIP, takes=Because, answers=Slip)
def void_slip(user: User, id: int, *, reason: str) -> Done:
    """Void a slip, which is kept.

    Only a pit boss voids one that was received, which says that its chips never moved.
    """
    with table_transaction(slips.find_slip(id).table, user) as tx:
        return _stored(tx, void_any_slip(tx, id, reason=reason))


class SlipQuery(Paging):
    table = serializers.CharField(required=False)
    kind = serializers.ChoiceField(models.Slip.Kind.values, required=False)
    status = serializers.ChoiceField(models.Slip.Status.values, required=False)


class SlipList(serializers.Serializer):
    slips = Slip(many=True, help_text="Newest first.")


@routes.get("slips", may=May.LOOK_UP, takes=SlipQuery, answers=SlipList)
def list_slips(user: User, *, limit: int, before: int | None = None, **where: Any) -> dict[str, Any]:
    """Fills and credits, voided ones included.

    A dealer gets those of their own table.
    """
    if "table" in where:
        where["table"] = find_table(where["table"])
    if not May.SEE_ALL_PATRONS.allows(user):
        where["table__dealer"] = user
    return {"slips": newest_first(_full_slips().filter(**where), limit=limit, before=before)}
