"""Checks of front money against the markers and withdrawals that drew on it, and of each trip's settlement."""

from collections.abc import Iterator
from datetime import date

from django.db.models import Min, Q, QuerySet

from casino.core.days import ONE_DAY, Days
from ledger.findings import Finding, fault, money, warning
from ledger.models import Account, Entry, Transfer
from tables.kinds import AccountKind
from tables.models import FrontMoneySlip, Patron, TripSettlement
from tables.patrons.cards import mention
from tables.premium import front_money
from tables.premium.draws import FrontMoneyHistory
from tables.premium.play import Figures, figures_now
from tables.premium.terms import Terms


def check_front_money(day: date | None) -> Iterator[Finding]:
    """Check the front money that moved on one gaming day, or all of it."""
    found = list(front_money.accounts_of(None) if day else Account.objects.filter(kind=AccountKind.FRONT_MONEY))
    if day and found:
        ids, that_day = [each.pk for each in found], Transfer.objects.filter(entry__gaming_day=day)
        pairs = that_day.filter(Q(debit__among=ids) | Q(credit__among=ids)).values_list("debit", "credit")
        moved = {pk for pair in pairs for pk in pair}
        found = [each for each in found if each.pk in moved]
    owners = dict(FrontMoneySlip.objects.filter(pk__among=[each.holder for each in found]).values_list("pk", "patron"))
    for account in found:
        if owners.get(account.holder) != account.party:
            text = "Account {account} is not in the name of the patron of entry {entry_id}."
            yield fault("front_money_wrong", text, account.holder, facts=(account.pk,), account=account.pk)
    for record, more_minor in FrontMoneyHistory(owners.values()).redraws():
        text = "Entry {entry_id} does not move the front money that its patron's records give."
        yield fault("front_money_wrong", text, record.pk, facts=(sum(more_minor.values()),))
    overpaid = Patron.objects.filter(pk__among=[each.party for each in found if each.balance_minor > 0])
    for person in {card.person for card in overpaid}:
        last = (
            FrontMoneySlip.objects.standing().filter(patron__in=person.card_ids(), amount_minor__lt=0).in_order().last()
        )
        if last and (held_minor := front_money.held_minor(person)) < 0:
            text = "Patron {card} has withdrawn {amount} more front money than they had."
            facts = {"card": mention(person.pk), "amount": money(-held_minor)}
            yield warning(
                "front_money_overdrawn", text, day or last.entry.gaming_day, last.pk, facts=(held_minor,), **facts
            )


def _bearing_on(day: date) -> QuerySet[TripSettlement]:
    """Return a day's settlements, and earlier ones whose play may have been changed during that day."""
    settlements, bounds = TripSettlement.objects.standing(), Days().named(day)
    if not settlements.filter(entry__gaming_day__lt=day).exists():
        return settlements.filter(entry__gaming_day=day)
    # No index has the time of recording, but ids rise with it.
    first = Entry.objects.filter(gaming_day__range=(day - ONE_DAY, day)).aggregate(pk=Min("pk", default=0))["pk"]
    late = Entry.objects.filter(
        pk__gte=first, gaming_day__lt=day, recorded_at__range=(bounds.starts_at, bounds.ends_at)
    )
    earliest = min(late.values_list("gaming_day", flat=True).distinct(), default=day)
    return settlements.filter(entry__gaming_day__range=(earliest, day))


def _amount(minor: int | None) -> str:
    return "unknown" if minor is None else money(minor)


def check_trips(day: date | None) -> Iterator[Finding]:
    """Check that each settlement follows from its terms and rolls, and warn if its play has changed since."""
    settlements = _bearing_on(day) if day else TripSettlement.objects.standing()
    for settlement in settlements.select_related("entry", "trip__entry").order_by("pk"):
        was, now, terms = Figures.of(settlement), figures_now(settlement), Terms.of(settlement.trip)
        due = now.turnover_minor, now.commission_minor, terms.rebate_minor(was.actual_win_minor)
        if (was.turnover_minor, was.commission_minor, was.rebate_minor) != due:
            text = "Settlement {entry_id} is not what the terms and rolling chips of trip {trip} give."
            yield fault("trip_wrong", text, settlement.pk, trip=settlement.trip_id)
        elif was != now:
            yield warning(
                "trip_play_changed",
                "The play of trip {trip} has changed since it was settled in entry {entry_id}. Theoretical win was "
                "{theo_was} and is {theo}, actual win was {won_was} and is {won}, and "
                "{paid} was paid where {due} is due.",
                day or settlement.entry.gaming_day,
                settlement.pk,
                facts=(now.theo_win_minor, now.actual_win_minor),
                trip=settlement.trip_id,
                theo_was=_amount(was.theo_win_minor),
                theo=_amount(now.theo_win_minor),
                won_was=_amount(was.actual_win_minor),
                won=_amount(now.actual_win_minor),
                paid=money(settlement.paid_minor),
                due="an unknown amount" if now.earned_minor is None else money(now.earned_minor),
            )
