"""Patrons at seats."""

from datetime import datetime
from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, IdField, MomentField, MoneyField
from casino.api.operations import Done, Routes
from casino.staff.models import User
from casino.staff.roles import May
from tables import overview
from tables.api.fields import PatronField, SeatField
from tables.api.shapes import Debt, Seat, Whereabouts
from tables.credit import debts
from tables.play import seats
from tables.play.late import as_of
from tables.play.seats import patron_at_seat_then
from tables.state import SeatedPatron
from tables.transaction import TableTransaction, table_transaction

routes = Routes("Seats")


class Timed(Body):
    occurred_at = MomentField(required=False, help_text="When it happened, if not now. It is filed under that time.")


class AtSeat(Body):
    position = IdField(required=False, help_text="Picks out a patron who stands behind the seat.")


def seat_after(tx: TableTransaction, seated: SeatedPatron) -> dict[str, Any]:
    seated = tx.present(seated) or seated
    views = overview.seat_views(tx.table, (tx.seated_patrons | {seated.position_id: seated}).values())
    return vars(next(view for view in views if view.seated is seated))


class Sit(Timed):
    patron = PatronField(source="card", required=False, allow_null=True, help_text="Omit for an unknown patron.")
    buy_in = MoneyField(source="buy_in_minor", required=False)
    chips_in = MoneyField(source="chips_in_minor", required=False, allow_zero=True, help_text="Chips brought.")
    behind = serializers.BooleanField(default=False, help_text="Bet from behind the seat.")


class BoughtIn(Seat):
    buy_in_id = serializers.IntegerField(allow_null=True, help_text="By which a pit boss can void the buy-in.")


class Seated(BoughtIn):
    debts = Debt(many=True, help_text="All that a known patron owes or is owed.")


@routes.post("tables/<str:code>/seats/<str:seat>/sit", may=May.DEAL, takes=Sit, answers=Seated)
def sit(user: User, code: str, seat: str, *, occurred_at: datetime | None = None, **details: Any) -> Done:
    """Seat a patron."""
    with table_transaction(code, user) as tx:
        with as_of(tx, occurred_at, moves_holder=True):
            seated = seats.sit(tx, seat, **details)
        answer = seat_after(tx, seated) | {
            "buy_in_id": tx.last_entry_id if "buy_in_minor" in details else None,
            "debts": debts.of_patron(seated.patron_id) if seated.patron_id else [],
        }
        return Done(answer, seated.position_id)


class ChangeSeat(AtSeat, Timed):
    to = SeatField()
    behind = serializers.BooleanField(default=False)


@routes.post("tables/<str:code>/seats/<str:seat>/move", may=May.DEAL, takes=ChangeSeat, answers=Seat)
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
    with table_transaction(code, user) as tx:
        with as_of(tx, occurred_at, moves_holder=True):
            moved = seats.change_seat(tx, patron_at_seat_then(tx, seat, position), to, behind=behind)
        return Done(seat_after(tx, moved), moved.position_id)


class BuyIn(AtSeat, Timed):
    amount = MoneyField()


@routes.post("tables/<str:code>/seats/<str:seat>/buy-in", may=May.DEAL, takes=BuyIn, answers=BoughtIn)
def buy_in(
    user: User, code: str, seat: str, *, amount: int, position: int | None = None, occurred_at: datetime | None = None
) -> Done:
    """Sell chips for cash."""
    with table_transaction(code, user) as tx:
        with as_of(tx, occurred_at):
            seated = patron_at_seat_then(tx, seat, position)
            buy_in_id = seats.buy_in(tx, seated, amount)
        return Done(seat_after(tx, seated) | {"buy_in_id": buy_in_id}, buy_in_id)


class CommissionCollected(Whereabouts):
    commission_collected = MoneyField(source="paid_minor")
    commission_unpaid = MoneyField(source="unpaid_minor")


class PayCommission(AtSeat, Timed):
    amount = MoneyField(required=False, help_text="By default, all that is owed.")


@routes.post(
    "tables/<str:code>/seats/<str:seat>/commission", may=May.DEAL, takes=PayCommission, answers=CommissionCollected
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
    with table_transaction(code, user) as tx, as_of(tx, occurred_at):
        return Done(seats.pay_commission(tx, patron_at_seat_then(tx, seat, position), amount), tx.last_entry_id)


class Leave(AtSeat, Timed):
    paid = MoneyField(source="paid_minor", required=False, allow_zero=True, help_text="By default, all that is owed.")
    chips_out = MoneyField(source="chips_out_minor", required=False, allow_zero=True, help_text="Chips taken away.")


@routes.post("tables/<str:code>/seats/<str:seat>/leave", may=May.DEAL, takes=Leave, answers=CommissionCollected)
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
    with table_transaction(code, user) as tx, as_of(tx, occurred_at, moves_holder=True):
        return Done(seats.leave(tx, patron_at_seat_then(tx, seat, position), **details), tx.last_entry_id)
