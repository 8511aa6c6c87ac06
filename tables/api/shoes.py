"""Shoes."""

from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from casino.api.fields import Body, DayField, IdField, MomentField, MoneyField, Paging, newest_first
from casino.api.operations import Done, Routes
from casino.core.errors import Malformed
from casino.core.text import clean_reason
from casino.staff.models import User
from casino.staff.roles import May
from tables import baccarat
from tables.api.fields import CardField, CardsField, ReasonField, SeatField, ShoeHolderField
from tables.api.seats import Timed
from tables.api.shapes import Whereabouts
from tables.api.tables import ShoeSummary, shoe_summary
from tables.baccarat import Winner
from tables.baccarat.roads import pairs_of
from tables.credit import ious
from tables.models import Discard, Shoe
from tables.play import history, shoe_holder, shoes, steps
from tables.play.late import as_of
from tables.play.seats import patron_at_seat_then
from tables.play.shoes import shoe_then
from tables.state import SeatedPatron, ShoeState
from tables.transaction import TableTransaction, find_table, table_transaction

routes = Routes("Shoes")


def _shoe_after(tx: TableTransaction, shoe: ShoeState) -> Done:
    return Done(shoe_summary(shoe.record), tx.last_entry_id)


class OfAShoe(Timed):
    shoe = IdField(source="number", required=False, help_text="Its number; by default, the shoe under way at the time.")


class StartShoe(Timed):
    turned_card = CardField(required=False, help_text="The card turned for the burn.")


@routes.post("tables/<str:code>/shoe/start", may=May.SEND_PLAY, takes=StartShoe, answers=ShoeSummary)
def start_shoe(user: User, code: str, *, occurred_at: datetime | None = None, **details: Any) -> Done:
    """Start a shoe, under the table's current rules."""
    with table_transaction(code, user) as tx, as_of(tx, occurred_at, moves_holder=True):
        shoe = shoes.start_shoe(tx, **details)
        return _shoe_after(tx, shoe)._replace(entry_id=shoe.record.pk)


class CardsOut(OfAShoe):
    cards = CardsField(default=(), help_text="Those that were seen.")
    unseen = serializers.IntegerField(default=0, min_value=0, max_value=1000, help_text="How many went face down.")


class Burn(CardsOut):
    exposed = serializers.BooleanField(default=False, help_text="The cards were shown by accident.")
    reason = ReasonField(required=False)


@routes.post("tables/<str:code>/shoe/burn", may=May.SEND_PLAY, takes=Burn, answers=ShoeSummary)
def burn_cards(
    user: User,
    code: str,
    *,
    exposed: bool,
    reason: str | None = None,
    number: int | None = None,
    occurred_at: datetime | None = None,
    **cards: Any,
) -> Done:
    """Burn cards in mid-shoe, or discard one that was exposed."""
    cause = Discard.Cause.EXPOSED if exposed else Discard.Cause.BURN
    with table_transaction(code, user) as tx, as_of(tx, occurred_at):
        shoe = shoe_then(tx, number)
        shoes.discard(tx, cause, memo=clean_reason(reason) if reason else "", shoe=shoe, **cards)
        return _shoe_after(tx, shoe)


class Misdeal(CardsOut):
    reason = ReasonField()


@routes.post("tables/<str:code>/shoe/misdeal", may=May.SEND_PLAY, takes=Misdeal, answers=ShoeSummary)
def misdeal(
    user: User, code: str, *, number: int | None = None, occurred_at: datetime | None = None, **details: Any
) -> Done:
    """Record a misdeal, or a hand that the shoe could not finish.

    It uses up its cards, those already entered card by card included, and returns the stakes.
    """
    with table_transaction(code, user) as tx, as_of(tx, occurred_at):
        shoe = shoe_then(tx, number)
        steps.misdeal(tx, shoe=shoe, **details)
        return _shoe_after(tx, shoe)


class CutCard(OfAShoe):
    first = serializers.BooleanField(required=False, help_text="It came before the hand's first card.")


@routes.post("tables/<str:code>/shoe/cut-card", may=May.SEND_PLAY, takes=CutCard, answers=ShoeSummary)
def show_cut_card(
    user: User, code: str, *, first: bool = False, number: int | None = None, occurred_at: datetime | None = None
) -> Done:
    """Say that the cut card has shown.

    The hand being dealt, or about to be, is finished, and one more follows it. If the card came `first`, the table's
    `cut_card_first` rule can make that hand the last.
    """
    with table_transaction(code, user) as tx, as_of(tx, occurred_at):
        shoe = shoe_then(tx, number)
        shoes.show_cut_card(tx, shoe=shoe, first=first)
        return _shoe_after(tx, shoe)


class ShoeHolder(serializers.Serializer):
    shoe_holder = ShoeHolderField()


@routes.post("tables/<str:code>/shoe/pass", may=May.DEAL, takes=Timed, answers=ShoeHolder)
def pass_shoe(user: User, code: str, *, occurred_at: datetime | None = None) -> Done:
    """At a full table, pass the shoe to the next patron."""
    with table_transaction(code, user) as tx, as_of(tx, occurred_at, moves_holder=True):
        shoe_holder.pass_shoe(tx)
        return Done(tx.table, tx.last_entry_id)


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

    def to_representation(self, value: Any) -> Any:
        return SeatPayment(many=True).to_representation(value)


class EndShoe(OfAShoe):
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


def _by_patron(tx: TableTransaction, name: str, rows: list[dict[str, Any]]) -> dict[int, tuple[SeatedPatron, int]]:
    seated_patrons = [(patron_at_seat_then(tx, row["seat"], row.get("position")), row["amount"]) for row in rows]
    amounts = {seated.position_id: (seated, amount) for seated, amount in seated_patrons}
    if len(amounts) < len(rows):
        raise Malformed("invalid_request", "{name}: a seat is given twice.", name=name)
    return amounts


@routes.post("tables/<str:code>/shoe/end", may=May.SEND_PLAY, takes=EndShoe, answers=EndedShoe)
def end_shoe(
    user: User,
    code: str,
    *,
    paid: list[dict[str, Any]] | None = None,
    owed: list[dict[str, Any]] | None = None,
    number: int | None = None,
    occurred_at: datetime | None = None,
    overrule: bool = False,
) -> Done:
    """End the shoe and collect every IOU.

    A device collects nothing, so its lists are empty and the IOUs stay owed.
    """
    if paid is not None or owed is not None:
        May.TAKE_TABLE_PAYMENT.require(user)
    with table_transaction(code, user) as tx, as_of(tx, occurred_at):
        if tx.by_device:
            shoes.end_shoe_uncollected(tx, shoe_then(tx, number))
            return Done({"collected": [], "unpaid": []}, tx.last_entry_id)
        short, shown = _by_patron(tx, "paid", paid or []), _by_patron(tx, "owed", owed or [])
        shoe = shoe_then(tx, number)
        if owed is not None and not overrule:
            ious.require_owed(tx, {position: amount for position, (_, amount) in shown.items()})
        payments = dict((shown | short).values())
        results = shoes.end_shoe_then(tx, shoe, payments, others_pay=owed is None, overrule=overrule)
        answer = {
            "collected": [result for result in results if result.paid_minor],
            "unpaid": [result for result in results if result.unpaid_minor],
        }
        return Done(answer, tx.last_entry_id)


class RoadCell(serializers.Serializer):
    column = serializers.IntegerField()
    row = serializers.IntegerField()


class Bead(RoadCell):
    winner = serializers.ChoiceField([winner.value for winner in Winner])


class BigRoadCell(Bead):
    ties = serializers.IntegerField()


class Mark(RoadCell):
    colour = serializers.ChoiceField(["red", "blue"])


class PairMark(RoadCell):
    side = serializers.ChoiceField(["banker", "player"])


class Pairs(serializers.Serializer):
    """Each mark belongs to that road's cell at the same column and row."""

    big_road = PairMark(many=True)
    bead_plate = PairMark(many=True)


class Roads(serializers.Serializer):
    """Cells are in order of play, with columns and rows from 0. Roads predict nothing."""

    big_road = BigRoadCell(many=True)
    big_eye_boy = Mark(many=True)
    small_road = Mark(many=True)
    cockroach_pig = Mark(many=True)
    bead_plate = Bead(many=True)
    pairs = Pairs()


def _roads(shoe: Shoe) -> dict[str, Any]:
    endings = history.endings(shoe)
    return baccarat.roads_of(ending.winner for ending in endings)._asdict() | {"pairs": pairs_of(endings)}


@routes.get("tables/<str:code>/shoe/roads", may=May.LOOK_UP, answers=Roads)
def get_roads(user: User, code: str) -> dict[str, Any]:
    """The five roads of the shoe under way, or else of the last."""
    return _roads(history.latest_shoe(find_table(code)))


@routes.get("tables/<str:code>/shoes/<id:number>/roads", may=May.LOOK_UP, answers=Roads)
def get_roads_of_shoe(user: User, code: str, number: int) -> dict[str, Any]:
    """The five roads of any shoe."""
    return _roads(history.find_shoe(find_table(code), number))


class ListedShoe(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    number = serializers.IntegerField()
    log_label = serializers.CharField(source="label", help_text="What its hand log calls it; empty for a live shoe.")
    first_day = DayField()
    started_at = MomentField(source="occurred_at")


class ShoeList(serializers.Serializer):
    shoes = ListedShoe(many=True, help_text="Newest first.")


@routes.get("tables/<str:code>/shoes", may=May.LOOK_UP, takes=Paging, answers=ShoeList)
def list_shoes(user: User, code: str, **paging: Any) -> dict[str, Any]:
    """A table's shoes."""
    return {"shoes": newest_first(find_table(code).shoes.standing().select_related("entry"), **paging)}
