"""Counting trays and boxes."""

from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, DayField, IdField, MomentField, MoneyField, Paging, newest_first
from casino.api.operations import Done, Routes
from casino.staff.models import User
from casino.staff.roles import May
from tables import dealer_scope, setup
from tables.api.fields import ChipsField, ReasonField
from tables.custody import boxes, counts, signatures
from tables.custody.tracking import has_bets, set_tracking
from tables.models import Box, TrayCount
from tables.rules import Tracking
from tables.transaction import TableTransaction, find_table, table_transaction

routes = Routes("Counts")


class Chips(Body):
    chips = ChipsField(help_text="The cash chips.")
    rolling_chips = ChipsField(required=False, help_text="By default, none.")


class CountedTray(serializers.Serializer):
    id = serializers.IntegerField(source="count.pk")
    purpose = serializers.CharField(source="count.purpose")
    chips = ChipsField(source="count.chips")
    rolling_chips = ChipsField(source="count.rolling_chips")
    tray = MoneyField(source="count.total_minor", help_text="Cash and rolling chips together.")
    rolling_tray = MoneyField(source="count.rolling_minor")
    expected = MoneyField(allow_null=True)
    over_short = MoneyField(allow_null=True, help_text="Negative when short. Null under a rated box.")
    rolling_over_short = MoneyField(allow_null=True, help_text="The part of `over_short` that is rolling chips.")
    closed_box = serializers.IntegerField(allow_null=True, help_text="The box that now awaits its count.")
    box = serializers.IntegerField(allow_null=True, help_text="The box that is now on the table.")
    warnings = serializers.ListField(child=serializers.CharField())


def _counted(tx: TableTransaction, count: TrayCount, warnings: list[str] | None = None) -> Done:
    is_rated, warnings = bool(count.box and count.box.is_rated), warnings or []
    if count.box and count.box.tracking == Box.Tracking.UNKEYED:
        warnings.append(
            f"Box {count.box.number} took cash and has no keyed bet. Was its play rated, or was there none? "
            "Until a pit boss says, the tray's change is taken as game win."
        )
    elif count.box and count.difference_minor and not (is_rated or count.closes_box or has_bets(count.box)):
        warnings.append(f"Box {count.box.number} has no keyed bet. If there has been play, say that it is rated.")
    if not is_rated and (apart := counts.sets_apart(count)):
        warnings.append(apart)
    answer = {
        "count": count,
        "expected": None if is_rated else count.expected_minor,
        "over_short": None if is_rated else count.difference_minor,
        "rolling_over_short": None if is_rated else count.rolling_difference_minor,
        "closed_box": count.box.number if count.box and count.closes_box else None,
        "box": tx.table.box.number if tx.table.box else None,
        "warnings": warnings,
    }
    return Done(answer, count.pk)


@routes.post("tables/<str:code>/open", may=May.COUNT_TRAY, takes=Chips, answers=CountedTray)
def open_table(user: User, code: str, **chips: counts.Chips) -> Done:
    """Open a table, with a count of its chips."""
    with table_transaction(code, user) as tx:
        return _counted(tx, counts.open_table(tx, **chips), setup.step_warnings(tx))


class TrackingField(serializers.ChoiceField):
    def __init__(self, **kwargs: Any) -> None:
        help_text = "For a box with no keyed bet: `ratings` if there was play, or `bets` if there was none."
        super().__init__(list(map(str, Tracking)), help_text=help_text, **kwargs)

    def to_internal_value(self, data: Any) -> Tracking:
        return Tracking(super().to_internal_value(data))


class Closer(Chips):
    tracking = TrackingField(required=False)


class ShiftCount(Closer):
    change_box = serializers.BooleanField(default=True)


@routes.post("tables/<str:code>/count", may=May.COUNT_TRAY, takes=ShiftCount, answers=CountedTray)
def count_tray(user: User, code: str, *, chips: counts.Chips, **details: Any) -> Done:
    """Count the tray, and change the box, without stopping play."""
    with table_transaction(code, user) as tx:
        return _counted(tx, counts.count_tray(tx, chips, **details))


@routes.post("tables/<str:code>/close", may=May.COUNT_TRAY, takes=Closer, answers=CountedTray)
def close_table(user: User, code: str, *, chips: counts.Chips, **details: Any) -> Done:
    """Close a table, once its shoe has ended and its patrons have left."""
    with table_transaction(code, user) as tx:
        return _counted(tx, counts.close_table(tx, chips, **details))


class BoxTracking(Body):
    tracking = TrackingField()
    reason = ReasonField(required=False)


class TrackedBox(serializers.Serializer):
    box = serializers.IntegerField(source="number")
    gaming_day = DayField(source="day")
    rated = serializers.BooleanField(source="is_rated")


@routes.post("tables/<str:code>/boxes/<id:number>/tracking", may=May.COUNT_TRAY, takes=BoxTracking, answers=TrackedBox)
def set_box_tracking(user: User, code: str, number: int, **details: Any) -> Done:
    """Say whether a box with no keyed bet had rated play, or none.

    Its counts' differences move between game win and over/short to match.
    """
    with table_transaction(code, user) as tx:
        box = boxes.find_box(tx.table, number)
        set_tracking(tx, box, **details)
    return Done(box, tx.last_entry_id)


class Drop(Body):
    counted = MoneyField(allow_zero=True)
    box = IdField(source="number", required=False, help_text="Needed for a recount, or if several are uncounted.")
    reason = ReasonField(required=False)


class CountedBox(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    box = serializers.IntegerField(source="box.number")
    gaming_day = DayField(source="box.day")
    counted = MoneyField(source="counted_minor")
    attempt = serializers.IntegerField(help_text="1 for the first count; a higher one supersedes it.")


@routes.post("tables/<str:code>/drop", may=May.COUNT_BOX, takes=Drop, answers=CountedBox)
def count_box(user: User, code: str, *, counted: int, **details: Any) -> Done:
    """Record a drop box's count.

    The answer never shows what the books expected.
    """
    with table_transaction(code, user) as tx:
        count = boxes.count_box(tx, counted, **details)
        return Done(count, count.pk)


class WaitingBox(serializers.Serializer):
    table = serializers.CharField(source="table.code")
    box = serializers.IntegerField(source="number")
    gaming_day = DayField(source="day")
    shift = serializers.CharField()


class WaitingBoxes(serializers.Serializer):
    boxes = WaitingBox(many=True)


@routes.get("boxes", may=May.LOOK_UP, answers=WaitingBoxes)
def list_boxes_to_count(user: User) -> dict[str, Any]:
    """The boxes that await their count."""
    return {"boxes": boxes.boxes_to_count().select_related("table")}


class SignedCount(serializers.Serializer):
    id = serializers.IntegerField(source="count_id")
    signed_by = serializers.CharField(source="entry.actor")
    signed_at = MomentField(source="occurred_at")


@routes.post("counts/<id:id>/sign", may=May.SIGN_COUNT, answers=SignedCount)
def sign_count(user: User, id: int) -> Done:
    """Sign a count of a tray or a box, as the second person."""
    with table_transaction(signatures.find_count(id).book.table, user) as tx:
        signature = signatures.sign_count(tx, id)
    return Done(signature, signature.pk)


class ListedCount(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    purpose = serializers.CharField()
    counted_at = MomentField(source="occurred_at")
    gaming_day = DayField(source="entry.gaming_day")
    chips = ChipsField()
    rolling_chips = ChipsField()
    tray = MoneyField(source="total_minor")
    rolling_tray = MoneyField(source="rolling_minor")
    counted_by = serializers.CharField(source="entry.actor", allow_null=True)
    signed_by = serializers.CharField(source="entry.signature.entry.actor", allow_null=True)


class CountList(serializers.Serializer):
    counts = ListedCount(many=True, help_text="Newest first.")


@routes.get("tables/<str:code>/counts", may=May.SEE_PLAY, takes=Paging, answers=CountList)
def list_counts(user: User, code: str, **paging: Any) -> dict[str, Any]:
    """A table's counts of its tray, and who signed them.

    Of a table that another dealer has, a dealer gets only the counts that they witnessed.
    """
    table = find_table(code)
    found = table.tray_counts.standing().select_related("entry__actor", "entry__signature__entry__actor")
    if table.dealer_id and not dealer_scope.sees_table(user, table):
        found = found.filter(entry__custodian=user)
    return {"counts": newest_first(found, **paging)}
