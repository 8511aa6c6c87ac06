"""Patrons at seats."""

from datetime import datetime
from typing import Any

from rest_framework import serializers

from casino.staff.api.access import DEALERS
from casino.staff.api.fields import Body, IdField, MomentField, MoneyField
from casino.staff.api.operations import Done, Routes
from casino.staff.models import User
from tables import debts, overview
from tables.api.fields import PatronField, SeatField
from tables.api.shapes import Debt, Seat, Whereabouts
from tables.desk import Desk, desk_at
from tables.play import late_actions, seats
from tables.play.backdating import as_of, stay_then
from tables.state import Stay

routes = Routes("Seats")


class Timed(Body):
    occurred_at = MomentField(required=False, help_text="When it happened, if not now. It is filed under that time.")


class AtSeat(Body):
    position = IdField(required=False, help_text="Picks out a patron who stands behind the seat.")


def seat_after(desk: Desk, stay: Stay) -> dict[str, Any]:
    desk.flush()
    stay = desk.present(stay) or stay
    views = overview.seat_views(desk.table, (desk.stays | {stay.position_id: stay}).values())
    return vars(next(view for view in views if view.stay is stay))


class Sit(Timed):
    patron = PatronField(source="card", required=False, allow_null=True, help_text="Omit for an unknown patron.")
    buy_in = MoneyField(source="buy_in_minor", required=False)
    chips_in = MoneyField(source="chips_in_minor", required=False, allow_zero=True, help_text="Chips brought.")
    behind = serializers.BooleanField(default=False, help_text="Bet from behind the seat.")


class BoughtIn(Seat):
    buy_in_id = serializers.IntegerField(allow_null=True, help_text="By which a pit boss can void the buy-in.")


class Seated(BoughtIn):
    debts = Debt(many=True, help_text="All that a known patron owes or is owed.")


@routes.post("tables/<str:code>/seats/<str:seat>/sit", roles=DEALERS, takes=Sit, answers=Seated)
def sit(user: User, code: str, seat: str, *, occurred_at: datetime | None = None, **details: Any) -> Done:
    """Seat a patron."""
    with desk_at(code, user) as desk:
        with as_of(desk, occurred_at, moves_holder=True):
            stay = late_actions.sit(desk, seat, **details)
        answer = seat_after(desk, stay) | {
            "buy_in_id": desk.last_entry_id if "buy_in_minor" in details else None,
            "debts": debts.of_patron(stay.patron_id) if stay.patron_id else [],
        }
        return Done(answer, stay.position_id)


class ChangeSeat(AtSeat, Timed):
    to = SeatField()
    behind = serializers.BooleanField(default=False)


@routes.post("tables/<str:code>/seats/<str:seat>/move", roles=DEALERS, takes=ChangeSeat, answers=Seat)
def change_seat(
    user: User,
    code: str,
    seat: str,
    *,
    to: str,
    behind: bool,
    position: int | None = None,
    occurred_at: datetime | None = None,
) -> Done:
    """Move a patron to another seat, with their IOU."""
    with desk_at(code, user) as desk:
        with as_of(desk, occurred_at, moves_holder=True):
            moved = late_actions.change_seat(desk, stay_then(desk, seat, position), to, behind=behind)
        return Done(seat_after(desk, moved), moved.position_id)


class BuyIn(AtSeat, Timed):
    amount = MoneyField()


@routes.post("tables/<str:code>/seats/<str:seat>/buy-in", roles=DEALERS, takes=BuyIn, answers=BoughtIn)
def buy_in(
    user: User, code: str, seat: str, *, amount: int, position: int | None = None, occurred_at: datetime | None = None
) -> Done:
    """Sell chips for cash."""
    with desk_at(code, user) as desk:
        with as_of(desk, occurred_at):
            stay = stay_then(desk, seat, position)
            buy_in_id = seats.buy_in(desk, stay, amount)
        return Done(seat_after(desk, stay) | {"buy_in_id": buy_in_id}, buy_in_id)


class CommissionCollected(Whereabouts):
    commission_collected = MoneyField(source="paid_minor")
    commission_unpaid = MoneyField(source="unpaid_minor")


class PayCommission(AtSeat, Timed):
    amount = MoneyField(required=False, help_text="By default, all that is owed.")


@routes.post(
    "tables/<str:code>/seats/<str:seat>/commission", roles=DEALERS, takes=PayCommission, answers=CommissionCollected
)
def pay_commission(
    user: User,
    code: str,
    seat: str,
    *,
    amount: int | None = None,
    position: int | None = None,
    occurred_at: datetime | None = None,
) -> Done:
    """Collect commission early, in full or in part."""
    with desk_at(code, user) as desk, as_of(desk, occurred_at):
        return Done(seats.pay_commission(desk, stay_then(desk, seat, position), amount), desk.last_entry_id)


class Leave(AtSeat, Timed):
    paid = MoneyField(source="paid_minor", required=False, allow_zero=True, help_text="By default, all that is owed.")
    chips_out = MoneyField(source="chips_out_minor", required=False, allow_zero=True, help_text="Chips taken away.")


@routes.post("tables/<str:code>/seats/<str:seat>/leave", roles=DEALERS, takes=Leave, answers=CommissionCollected)
def leave(
    user: User,
    code: str,
    seat: str,
    *,
    position: int | None = None,
    occurred_at: datetime | None = None,
    **details: Any,
) -> Done:
    """Collect a patron's commission and free the seat.

    A shortfall stays owed, and follows a known patron to their next seat.
    """
    with desk_at(code, user) as desk, as_of(desk, occurred_at, moves_holder=True):
        return Done(late_actions.leave(desk, stay_then(desk, seat, position), **details), desk.last_entry_id)
