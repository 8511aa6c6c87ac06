"""One day's premium play at the cage: front money, rolling chips, and the trips that were settled."""

from datetime import date

from django.db.models import Q, Sum

from reports.hold.front_money import held_at_end_of, moved_on
from reports.schema import PremiumDay, SettledTrip, as_amount
from tables.models import Roll, TripSettlement


def _settled(settlement: TripSettlement) -> SettledTrip:
    theo_win, actual_win = settlement.theo_win_minor, settlement.actual_win_minor
    return SettledTrip(
        trip=settlement.trip_id,
        basis=settlement.basis,
        turnover=as_amount(settlement.turnover_minor),
        theo_win=None if theo_win is None else as_amount(theo_win),
        actual_win=None if actual_win is None else as_amount(actual_win),
        actual_win_agreed=settlement.is_agreed,
        commission=as_amount(settlement.commission_minor),
        rebate=as_amount(settlement.rebate_minor),
    )


def premium_on(day: date) -> PremiumDay:
    moved, held_minor = moved_on(day), held_at_end_of(day)
    added = moved["brought_in"] + moved["deposited"]
    rolls = Roll.objects.standing().filter(entry__gaming_day=day)
    chips = rolls.aggregate(
        bought=Sum("amount_minor", filter=Q(amount_minor__gt=0), default=0),
        returned=Sum("amount_minor", filter=Q(amount_minor__lt=0), default=0),
    )
    settlements = list(TripSettlement.objects.standing().filter(entry__gaming_day=day).in_order())
    return PremiumDay(
        front_money_opening=as_amount(held_minor - added + moved["withdrawn"] + moved["drawn"]),
        front_money_brought_in=as_amount(moved["brought_in"]),
        front_money_deposited=as_amount(moved["deposited"]),
        front_money_withdrawn=as_amount(moved["withdrawn"]),
        front_money_drawn=as_amount(moved["drawn"]),
        front_money_closing=as_amount(held_minor),
        chips_rolled=as_amount(chips["bought"]),
        chips_returned=as_amount(-chips["returned"]),
        rolling_commission=as_amount(sum(each.commission_minor for each in settlements)),
        rebates=as_amount(sum(each.rebate_minor for each in settlements)),
        trips=list(map(_settled, settlements)),
    )
