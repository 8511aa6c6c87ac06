"""Markers: credit given to known patrons, within their limits."""

from datetime import date

from django.db.models import QuerySet

from casino.core.errors import AgainstRules, NotFound
from casino.core.house import currency
from casino.core.queries import Query
from casino.core.text import clean_reason
from casino.staff.accounts import require_role
from casino.staff.models import Role
from ledger.journal import Move, OpenAccount, Stamp, pay_in_order
from ledger.models import Account
from tables import debts
from tables.clerk import Clerk
from tables.dealers import require_dealer
from tables.desk import Desk
from tables.kinds import AccountKind, EntryKind
from tables.models import Counter, Marker, MarkerPayment, Patron
from tables.state import Stay

COUNTER = "marker"


def _unpaid(patron_id: int) -> QuerySet[Account]:
    return debts.open_debts().filter(kind=AccountKind.MARKERS, party=patron_id)


_BALANCES = Query(lambda patron: _unpaid(patron).values_list("balance_minor"), int)


def owed_minor(patron: Patron) -> int:
    return sum(balance for (balance,) in _BALANCES(patron.pk))


def _lock_patron(clerk: Clerk, patron_id: int) -> Patron:
    """So that two tables cannot each lend the last of one limit."""
    clerk.flush()
    return Patron.objects.select_for_update(no_key=True).get(pk=patron_id)


def _record(clerk: Clerk, marker: Marker, source: OpenAccount, stamp: Stamp, memo: str = "") -> OpenAccount:
    currency().check(marker.amount_minor)
    marker.number = Counter.next_number(COUNTER)
    debt = clerk.journal.account(AccountKind.MARKERS, clerk.journal.next_entry_id(), marker.patron_id)
    clerk.post(EntryKind.MARKER_ISSUED, marker, [Move(debt, source, marker.amount_minor)], stamp=stamp, memo=memo)
    return debt


def issue_marker(desk: Desk, stay: Stay, amount_minor: int) -> Marker:
    desk.require_pit_boss(to="issue a marker")
    desk.require_open()
    if stay.patron_id is None:
        raise AgainstRules("patron_unknown", f"Seat {stay.seat}'s patron has no card, and credit needs a name.")
    patron = _lock_patron(desk, stay.patron_id)
    owed, money = owed_minor(patron), currency().grouped
    if owed + amount_minor > patron.credit_limit_minor:
        raise AgainstRules(
            "over_credit_limit",
            f"{patron} owes {money(owed)} against a limit of {money(patron.credit_limit_minor)}, "
            f"so cannot have {money(amount_minor)} more.",
        )
    marker = Marker(patron=patron, position_id=stay.position_id, amount_minor=amount_minor)
    _record(desk, marker, desk.tray, desk.stamp())
    stay.buy_chips(amount_minor)
    desk.add_to_day(desk.stamp().gaming_day, drop_minor=amount_minor)
    return marker


def bring_in_marker(
    clerk: Clerk, patron: Patron, amount_minor: int, *, since: date | None = None, note: str = ""
) -> int:
    """A marker from before Pitbook. It counts against the limit, but no limit refuses it."""
    stamp, marker = debts.opening_stamp(clerk, since), Marker(patron=patron, amount_minor=amount_minor)
    _lock_patron(clerk, patron.pk)
    return _record(clerk, marker, clerk.account(AccountKind.OPENING_BALANCES), stamp, note and clean_reason(note)).id


def _repay(clerk: Clerk, payment: MarkerPayment, into: OpenAccount, number: int | None) -> MarkerPayment:
    currency().check(payment.amount_minor)
    patron, payment.marker_number = _lock_patron(clerk, payment.patron_id), number
    accounts = _unpaid(patron.pk)
    markers = patron.markers.filter(pk__in=accounts.values("holder")).order_by("entry__occurred_at", "pk")
    if number is not None:
        markers = markers.filter(number=number)
    oldest_first = list(markers.values_list("pk", flat=True))
    if number is not None and not oldest_first:
        raise NotFound("unknown_marker", f"{patron} has no unpaid marker {number}.")
    owing = sorted(
        clerk.journal.lock_accounts(accounts.filter(holder__in=oldest_first)),
        key=lambda debt: oldest_first.index(debt.holder),
    )
    owed, money = sum(debt.balance_minor for debt in owing), currency().grouped
    if payment.amount_minor > owed:
        what = "markers" if number is None else f"marker {number}"
        raise AgainstRules(
            "amount_out_of_range",
            f"{patron} owes {money(owed)} on {what}, so cannot pay {money(payment.amount_minor)}.",
        )
    clerk.post(EntryKind.MARKER_REPAID, payment, pay_in_order(into, owing, payment.amount_minor))
    return payment


def repay_at_table(
    desk: Desk, patron: Patron, amount_minor: int, *, means: MarkerPayment.Means, number: int | None = None
) -> MarkerPayment:
    """Chips go into the tray and cash into the box. The oldest marker is paid first, unless `number` names one."""
    require_dealer(desk)
    in_chips = means == MarkerPayment.Means.CHIPS
    payment = MarkerPayment(patron=patron, means=means, amount_minor=amount_minor)
    _repay(desk, payment, desk.tray if in_chips else desk.drop_box, number)
    desk.add_to_day(desk.stamp().gaming_day, drop_minor=-amount_minor if in_chips else 0)
    here = [stay for stay in desk.stays.values() if stay.patron_id == patron.pk]
    if in_chips and here:
        here[0].gain_chips(-amount_minor)
    return payment


def repay_at_cage(
    clerk: Clerk,
    patron: Patron,
    amount_minor: int,
    *,
    means: str = MarkerPayment.CageMeans.CASH,
    number: int | None = None,
) -> MarkerPayment:
    require_role(clerk.actor, Role.CAGE, to="take a payment at the cage")
    payment = MarkerPayment(patron=patron, means=MarkerPayment.Means.CAGE, amount_minor=amount_minor)
    payment.cage_means = MarkerPayment.CageMeans(means).value
    return _repay(clerk, payment, clerk.account(AccountKind.CAGE), number)
