"""Markers: chips given to known patrons, against their front money and then on credit within their limits."""

from collections import Counter as Tally
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from django.db.models import Q, QuerySet

from casino.core.errors import AgainstRules, NotFound, WrongState
from casino.core.house import currency
from casino.core.text import clean_reason
from casino.staff.roles import May
from ledger.journal import Move, OpenAccount, Stamp
from ledger.models import Account, Transfer, original_id
from tables.credit import debts, marker_numbers
from tables.credit.repayment import arose, payment_moves, share_out, written_off_minor
from tables.dealers import require_dealer
from tables.kinds import AccountKind, EntryKind
from tables.models import CageMeans, Marker, MarkerPayment, Merge, Patron, WriteOff
from tables.patrons.people import lock_person
from tables.patrons.restrictions import Wanted, require_may_play
from tables.premium import front_money
from tables.state import SeatedPatron
from tables.transaction import BookTransaction, TableTransaction


def owed_minor(patron: Patron) -> int:
    """Return what a person owes on the markers of all their cards."""
    unpaid = debts.open_debts().filter(kind=AccountKind.MARKERS, party__in=patron.card_ids())
    return sum(unpaid.values_list("balance_minor", flat=True))


def accounts_of(patron: Patron, number: int | None = None) -> QuerySet[Account]:
    """Return the accounts of a person's standing markers, paid or not."""
    markers = Marker.objects.standing().filter(patron__in=patron.card_ids(), **{"number": number} if number else {})
    books = markers.values("entry__book")
    return Account.objects.filter(book__in=books, holder__in=markers.values("pk"), kind=AccountKind.MARKERS)


def _own_limits_set_by(person: Patron) -> dict[int, int]:
    """Map each card that was merged since a person's limit was set to the entry that last set its own."""
    merges = Merge.objects.filter(patron__merged_into=person, undone_by=None, made_by__gt=person.limit_set_by)
    return dict(merges.values_list("patron", "patron__limit_set_by"))


def written_off_against_limit_minor(patron: Patron) -> int:
    """Return what has been written off a patron's markers since their limit was set, less recoveries."""
    # Few patrons have a write-off, and starting from those keeps the database from reading every entry.
    theirs = accounts_of(patron).filter(pk__in=WriteOff.objects.values("account"))
    if not (card_of := dict(theirs.values_list("pk", "party"))):
        return 0
    recent, person = Tally[int](), patron.person
    set_by = _own_limits_set_by(person)
    for side, sign in (("credit", 1), ("debit", -1)):
        moves = Transfer.objects.filter(**{f"{side}__among": card_of})
        for account, kind, place, amount in moves.values_list(
            side, "entry__kind", original_id("entry__"), "amount_minor"
        ):
            is_recent = place > set_by.get(card_of[account] or 0, person.limit_set_by)
            if is_recent and kind in (EntryKind.WRITTEN_OFF, EntryKind.WRITE_OFF_VOIDED):
                recent[account] += sign * amount
    return (recent & written_off_minor(+recent)).total()


def credit_left_minor(patron: Patron) -> int:
    return max(0, patron.person.credit_limit_minor - owed_minor(patron) - written_off_against_limit_minor(patron))


def _record(
    tx: BookTransaction,
    marker: Marker,
    source: OpenAccount,
    stamp: Stamp,
    drawn: Mapping[OpenAccount, int],
    memo: str = "",
) -> OpenAccount:
    currency().check(marker.amount_minor)
    debt = tx.journal.account(AccountKind.MARKERS, tx.journal.next_entry_id(), marker.patron_id)
    moves = [Move(debt, source, marker.amount_minor), *(Move(held, debt, part) for held, part in drawn.items())]
    tx.post(EntryKind.MARKER_ISSUED, marker, moves, stamp=stamp, memo=memo)
    return debt


def issue_marker(tx: TableTransaction, seated: SeatedPatron, amount_minor: int) -> Marker:
    May.ISSUE_MARKER.require(tx.actor)
    tx.require_open()
    if seated.patron_id is None:
        raise AgainstRules(
            "patron_unknown", "Seat {seat}'s patron has no card, and credit needs a name.", seat=seated.seat
        )
    marker = _lend(tx, seated.patron_id, amount_minor, seated.position_id)
    seated.buy_chips(amount_minor)
    return marker


def issue_marker_with_no_seat(tx: TableTransaction, patron: Patron, amount_minor: int) -> Marker:
    May.ISSUE_MARKER.require(tx.actor)
    tx.require_rated("Issue the marker at the patron's seat.")
    return _lend(tx, patron.pk, amount_minor, None)


def _lend(tx: TableTransaction, patron_id: int, amount_minor: int, position_id: int | None) -> Marker:
    patron = lock_person(patron_id)
    require_may_play(tx, patron_id, Wanted.CREDIT)
    drawn = front_money.available(tx, patron, patron_id, amount_minor)
    if amount_minor - sum(drawn.values()) > credit_left_minor(patron):
        money, lost = currency().grouped, written_off_against_limit_minor(patron)
        owes = f"{patron} owes {money(owed_minor(patron))} against a limit of {money(patron.credit_limit_minor)}"
        owes += f", of which {money(lost)} written off stays in use until the limit is set again" if lost else ""
        owes += f", and has {money(sum(drawn.values()))} in front money" if drawn else ""
        raise AgainstRules(
            "over_credit_limit", "{owes}, so cannot have {amount} more.", owes=owes, amount=money(amount_minor)
        )
    tx.require_in_tray(amount_minor, what="A marker")
    marker = Marker(patron_id=patron_id, position_id=position_id, amount_minor=amount_minor)
    marker_numbers.give_numbers([marker])
    _record(tx, marker, tx.tray, tx.stamp(), drawn)
    tx.add_to_day(tx.stamp().gaming_day, drop_minor=amount_minor)
    return marker


class OldMarker(NamedTuple):
    """A marker from before Pitbook, with what is still owed on it."""

    patron_id: int
    amount_minor: int
    since: date | None
    old_number: str
    note: str


def bring_in_markers(tx: BookTransaction, old_markers: Sequence[OldMarker]) -> list[int]:
    """Enter markers whose patrons are locked and whose old numbers are new, and return their debts' ids."""
    new = [
        Marker(patron_id=patron_id, amount_minor=amount, old_number=number, old_key=marker_numbers.old_key(number))
        for patron_id, amount, _, number, _ in old_markers
    ]
    marker_numbers.give_numbers(new)
    source = tx.account(AccountKind.OPENING_BALANCES)
    return [
        _record(tx, marker, source, debts.opening_stamp(tx, old.since), {}, old.note and clean_reason(old.note)).id
        for marker, old in zip(new, old_markers, strict=True)
    ]


def bring_in_marker(
    tx: BookTransaction,
    patron: Patron,
    amount_minor: int,
    *,
    since: date | None = None,
    note: str = "",
    old_number: str = "",
) -> int:
    """Enter a marker from before Pitbook, and return its debt's id. It uses the limit, but no limit refuses it.

    One that is already stored under its old number adds nothing. One with no number must differ from those stored.
    """
    May.BRING_IN_BALANCE.require(tx.actor)
    lock_person(patron.pk)
    old_number = old_number and marker_numbers.clean_old_number(old_number)
    for stored in marker_numbers.standing_with_old_numbers([old_number] if old_number else []).values():
        day = tx.days.at(stored.occurred_at).day
        if (stored.patron.person_id, stored.amount_minor, day) != (patron.person_id, amount_minor, since or day):
            raise WrongState(
                "marker_exists",
                "Marker {number} is already stored, for {amount} that {patron} has owed since {day}.",
                number=stored.label,
                amount=currency().grouped(stored.amount_minor),
                patron=stored.patron,
                day=day,
            )
        return accounts_of(stored.patron, stored.number).get().pk
    marker = OldMarker(patron.pk, amount_minor, since, old_number, note)
    if not old_number:
        _require_unlike_stored(tx, patron, marker)
    return bring_in_markers(tx, [marker])[0]


def _require_unlike_stored(tx: BookTransaction, patron: Patron, new: OldMarker) -> None:
    """Refuse what may be one marker sent twice. It may also be a second one, so it is not taken for the first."""
    theirs = Marker.objects.standing().filter(patron__in=patron.card_ids(), entry__period=None)
    day, note = new.since or tx.stamp().gaming_day, new.note and clean_reason(new.note)
    for stored in theirs.filter(amount_minor=new.amount_minor).select_related("entry"):
        if tx.days.at(stored.occurred_at).day == day and note in ("", stored.entry.memo):
            text = (
                "Marker {number} is already stored with this patron, amount and day. If this is another one, give its "
                "old number, or a note that tells them apart."
            )
            raise WrongState("marker_exists", text, number=stored.label)


def _repay(tx: BookTransaction, payment: MarkerPayment, into: OpenAccount, given: int | str | None) -> MarkerPayment:
    currency().check(payment.amount_minor)
    patron = lock_person(payment.patron_id)
    payment.marker_number = number = marker_numbers.real_number(patron.card_ids(), given) if given else None
    theirs = Account.objects.none() if given and not number else accounts_of(patron, number)
    written_off = written_off_minor(list(theirs.values_list("pk", flat=True)))
    owing = tx.journal.lock_accounts(theirs.filter(Q(balance_minor__gt=0) | Q(pk__among=written_off)))
    if given and not owing:
        raise NotFound("unknown_marker", "{patron} has no unpaid marker {number}.", patron=patron, number=given)
    began, written_off = arose([debt.holder for debt in owing]), written_off_minor([debt.id for debt in owing])
    owing.sort(key=lambda debt: began[debt.holder])
    balances = {debt.id: debt.balance_minor for debt in owing}
    shares = share_out(payment.amount_minor, list(balances), balances, written_off)
    if shares.paid.total() < payment.amount_minor:
        money, what = currency().grouped, "markers" if number is None else f"marker {given}"
        what += f", counting {money(written_off.total())} written off" if written_off else ""
        raise AgainstRules(
            "amount_out_of_range",
            "{patron} owes {total} on {what}, so cannot pay {amount}.",
            patron=patron,
            total=money(shares.paid.total()),
            what=what,
            amount=money(payment.amount_minor),
        )
    tx.post(EntryKind.MARKER_REPAID, payment, payment_moves(tx, into, owing, shares))
    return payment


def repay_at_table(
    tx: TableTransaction,
    patron: Patron,
    amount_minor: int,
    *,
    means: MarkerPayment.Means,
    number: int | str | None = None,
) -> MarkerPayment:
    """Take a marker payment, in chips into the tray or cash into the box.

    The oldest is paid unless `number` names one, by its number or its old number.
    """
    require_dealer(tx)
    in_chips = means == MarkerPayment.Means.CHIPS
    payment = MarkerPayment(patron=patron, means=means, amount_minor=amount_minor)
    _repay(tx, payment, tx.tray if in_chips else tx.drop_box, number)
    tx.add_to_day(tx.stamp().gaming_day, drop_minor=-amount_minor if in_chips else 0)
    here = [seated for seated in tx.seated_patrons.values() if seated.person_id == patron.person_id]
    if in_chips and here:
        here[0].gain_chips(-amount_minor)
    return payment


def repay_at_cage(
    tx: BookTransaction,
    patron: Patron,
    amount_minor: int,
    *,
    means: str = CageMeans.CASH,
    number: int | str | None = None,
) -> MarkerPayment:
    May.TAKE_CAGE_PAYMENT.require(tx.actor)
    payment = MarkerPayment(patron=patron, means=MarkerPayment.Means.CAGE, amount_minor=amount_minor)
    payment.cage_means = CageMeans(means).value
    return _repay(tx, payment, tx.account(AccountKind.CAGE), number)
