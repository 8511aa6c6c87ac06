"""Shoes."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from casino.core.errors import Malformed
from casino.core.text import clean_reason
from casino.staff.api.access import DEALERS, EVERYONE
from casino.staff.api.fields import Body, DayField, IdField, MomentField, MoneyField
from casino.staff.api.operations import Done, Routes
from casino.staff.api.paging import Paging, newest_first
from casino.staff.models import User
from tables import baccarat
from tables.api.fields import CardField, CardsField, ReasonField, SeatField, ShoeHolderField
from tables.api.seats import dealers_stay
from tables.api.shapes import Whereabouts
from tables.api.tables import ShoeSummary, shoe_summary
from tables.baccarat import Card, Winner
from tables.commission import ious
from tables.dealers import require_dealer
from tables.desk import Desk, desk_at, find_table
from tables.models import Discard
from tables.play import history, shoe_holder, shoes, steps

routes = Routes("Shoes")


def _shoe_after(desk: Desk) -> Done:
    desk.flush()
    return Done(shoe_summary(desk.require_shoe().record), desk.last_entry_id)


class StartShoe(Body):
    turned_card = CardField(required=False, help_text="The card turned for the burn.")


@routes.post("tables/<str:code>/shoe/start", roles=DEALERS, takes=StartShoe, answers=ShoeSummary)
def start_shoe(user: User, code: str, *, turned_card: Card | None = None) -> Done:
    """Start a shoe, under the table's current rules."""
    with desk_at(code, user) as desk:
        shoes.start_shoe(desk, turned_card=turned_card)
        return _shoe_after(desk)


class CardsOut(Body):
    cards = CardsField(default=(), help_text="Those that were seen.")
    unseen = serializers.IntegerField(default=0, min_value=0, max_value=1000, help_text="How many went face down.")


class Burn(CardsOut):
    exposed = serializers.BooleanField(default=False, help_text="The cards were shown by accident.")
    reason = ReasonField(required=False)


@routes.post("tables/<str:code>/shoe/burn", roles=DEALERS, takes=Burn, answers=ShoeSummary)
def burn_cards(user: User, code: str, *, exposed: bool, reason: str | None = None, **cards: Any) -> Done:
    """Burn cards in mid-shoe, or discard one that was exposed."""
    cause = Discard.Cause.EXPOSED if exposed else Discard.Cause.BURN
    with desk_at(code, user) as desk:
        shoes.discard(desk, cause, memo=clean_reason(reason) if reason else "", **cards)
        return _shoe_after(desk)


class Misdeal(CardsOut):
    reason = ReasonField()


@routes.post("tables/<str:code>/shoe/misdeal", roles=DEALERS, takes=Misdeal, answers=ShoeSummary)
def misdeal(user: User, code: str, **details: Any) -> Done:
    """Record a misdeal, or a hand that the shoe could not finish.

    It uses up its cards, those already entered card by card included, and returns the stakes.
    """
    with desk_at(code, user) as desk:
        steps.misdeal(desk, **details)
        return _shoe_after(desk)


@routes.post("tables/<str:code>/shoe/cut-card", roles=DEALERS, answers=ShoeSummary)
def show_cut_card(user: User, code: str) -> Done:
    """Say that the cut card has shown.

    The hand being dealt, or about to be, is finished, and one more follows it.
    """
    with desk_at(code, user) as desk:
        shoes.show_cut_card(desk)
        return _shoe_after(desk)


class ShoeHolder(serializers.Serializer):
    shoe_holder = ShoeHolderField()


@routes.post("tables/<str:code>/shoe/pass", roles=DEALERS, answers=ShoeHolder)
def pass_shoe(user: User, code: str) -> Done:
    """At a full table, pass the shoe to the next patron."""
    with desk_at(code, user) as desk:
        shoe_holder.pass_shoe(desk)
        return Done(desk.table, desk.last_entry_id)


class SeatPayment(Body):
    seat = SeatField()
    position = IdField(required=False)
    amount = MoneyField(allow_zero=True)


@extend_schema_field(
    {
        "oneOf": [
            {"type": "object", "additionalProperties": {"type": "string"}},
            {"type": "array", "items": {"type": "object", "required": ["seat", "amount"]}},
        ],
        "example": {"3": "5.00"},
    }
)
class PaidField(serializers.Field):
    """`{seat: amount}`, or a list of `{seat, position, amount}` when someone stands behind a seat."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict):
            data = [{"seat": seat, "amount": amount} for seat, amount in data.items()]
        return SeatPayment(many=True).run_validation(data)


class EndShoe(Body):
    paid = PaidField(required=False, help_text="Only those who paid less than they owe.")
    owed = PaidField(
        required=False,
        help_text="Everyone whom the dealer was shown as owing. If the books differ, the shoe does not end.",
    )


class Collected(Whereabouts):
    amount = MoneyField(source="paid_minor")


class Unpaid(Whereabouts):
    amount = MoneyField(source="unpaid_minor")


class EndedShoe(serializers.Serializer):
    collected = Collected(many=True)
    unpaid = Unpaid(many=True)


def _by_position(desk: Desk, name: str, rows: list[dict[str, Any]]) -> dict[int, int]:
    amounts = {dealers_stay(desk, row["seat"], row.get("position")).position_id: row["amount"] for row in rows}
    if len(amounts) < len(rows):
        raise Malformed("invalid_request", f"{name}: a seat is given twice.")
    return amounts


@routes.post("tables/<str:code>/shoe/end", roles=DEALERS, takes=EndShoe, answers=EndedShoe)
def end_shoe(
    user: User, code: str, *, paid: list[dict[str, Any]] | None = None, owed: list[dict[str, Any]] | None = None
) -> Done:
    """End the shoe and collect every IOU."""
    with desk_at(code, user) as desk:
        require_dealer(desk)
        short = _by_position(desk, "paid", paid or [])
        if owed is not None:
            short = ious.require_owed(desk, _by_position(desk, "owed", owed)) | short
        results = shoes.end_shoe(desk, short)
        answer = {
            "collected": [result for result in results if result.paid_minor],
            "unpaid": [result for result in results if result.unpaid_minor],
        }
        return Done(answer, desk.last_entry_id)


class RoadCell(serializers.Serializer):
    column = serializers.IntegerField()
    row = serializers.IntegerField()


class Bead(RoadCell):
    winner = serializers.ChoiceField([winner.value for winner in Winner])


class BigRoadCell(Bead):
    ties = serializers.IntegerField()


class Mark(RoadCell):
    colour = serializers.ChoiceField(["red", "blue"])


class Roads(serializers.Serializer):
    """Cells are in order of play, with columns and rows from 0. Roads predict nothing."""

    big_road = BigRoadCell(many=True)
    big_eye_boy = Mark(many=True)
    small_road = Mark(many=True)
    cockroach_pig = Mark(many=True)
    bead_plate = Bead(many=True)


@routes.get("tables/<str:code>/shoe/roads", roles=EVERYONE, answers=Roads)
def get_roads(user: User, code: str) -> baccarat.Roads:
    """The five roads of the shoe under way, or else of the last."""
    return history.roads(history.latest_shoe(find_table(code)))


@routes.get("tables/<str:code>/shoes/<id:number>/roads", roles=EVERYONE, answers=Roads)
def get_roads_of_shoe(user: User, code: str, number: int) -> baccarat.Roads:
    """The five roads of any shoe."""
    return history.roads(history.find_shoe(find_table(code), number))


class ListedShoe(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    number = serializers.IntegerField()
    log_label = serializers.CharField(source="label", help_text="What its hand log calls it; empty for a live shoe.")
    first_day = DayField()
    started_at = MomentField(source="occurred_at")


class ShoeList(serializers.Serializer):
    shoes = ListedShoe(many=True, help_text="Newest first.")


@routes.get("tables/<str:code>/shoes", roles=EVERYONE, takes=Paging, answers=ShoeList)
def list_shoes(user: User, code: str, **paging: Any) -> dict[str, Any]:
    """A table's shoes."""
    return {"shoes": newest_first(find_table(code).shoes.standing().select_related("entry"), **paging)}
