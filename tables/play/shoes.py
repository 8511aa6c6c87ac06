"""Starting and ending shoes."""

from collections.abc import Mapping

from django.db.models import Max

from casino.core.errors import WrongState
from tables.commission import ious
from tables.dealers import require_dealer
from tables.desk import Desk
from tables.kinds import EntryKind
from tables.models import CommissionPayment, Shoe, ShoeEnd
from tables.state import ShoeState


def begin_shoe(desk: Desk, *, label: str = "", counts_cards: bool = True) -> ShoeState:
    """Record a shoe under the table's current rules, with none of the checks that live play adds."""
    if desk.last_shoe_number is None:
        desk.last_shoe_number = Shoe.objects.filter(table=desk.table).aggregate(n=Max("number"))["n"] or 0
    desk.last_shoe_number += 1
    shoe = Shoe(
        table_id=desk.table.pk,
        number=desk.last_shoe_number,
        rules=desk.table.rules,
        imported=desk.imported,
        label=label,
        first_day=desk.days.at(desk.now).day,
        counts_cards=counts_cards,
    )
    desk.post(EntryKind.SHOE_STARTED, shoe)
    return ShoeState.fresh(shoe)


def start_shoe(desk: Desk) -> ShoeState:
    require_dealer(desk)
    if desk.shoe:
        raise WrongState("shoe_under_way", f"Shoe {desk.shoe.record.number} is under way; end it first.")
    desk.shoe = shoe = begin_shoe(desk)
    desk.change_table(shoe=shoe.record)
    return shoe


def end_shoe(desk: Desk, paid: Mapping[int, int] | None = None) -> list[ious.Collected]:
    """End the shoe and collect every IOU. `paid` gives, by position, what those who paid less handed over."""
    require_dealer(desk)
    shoe = desk.require_shoe()
    desk.require_between_hands()
    stays = sorted(desk.stays.values(), key=lambda stay: desk.table.seats.index(stay.seat))
    collected = ious.collect(desk, stays, CommissionPayment.Occasion.SHOE_END, paid or {})
    desk.post(EntryKind.SHOE_ENDED, ShoeEnd(shoe=shoe.record))
    desk.change_table(shoe=None)
    desk.shoe = None
    return collected
