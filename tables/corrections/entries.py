"""Voiding or correcting any entry by its id. This module lists every kind of entry as correctable or final."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Q

from casino.core.db.queries import first_or_404
from casino.core.text import lookup_key
from casino.staff.models import User
from ledger.journal import HOUSE_BOOK, lock_house_book
from ledger.models import Account, Book, Entry, Transfer
from ledger.versions import filed_under
from tables.corrections import counts, credit, hands, history, payments, positions, premium, rated, shoes, slips, visits
from tables.corrections.base import Correctable, Corrected, Details, refuse_as_final
from tables.corrections.debtors import accounts_with
from tables.corrections.second_person import TooLargeAlone, changes_in, draft_of, require_as_asked
from tables.credit.debts import KIND_NAMES
from tables.kinds import VOIDS
from tables.kinds import EntryKind as Kind
from tables.models import (
    ApprovalRequest,
    BuyIn,
    Hand,
    Marker,
    Occupancy,
    Patron,
    Position,
    SlipStep,
    WriteOff,
    is_undone,
)
from tables.patrons.people import MergeHistory, locked_cards
from tables.premium import front_money
from tables.transaction import BookTransaction, book_transaction, locked_tables

CORRECTABLE: dict[str, type[Correctable]] = {
    Kind.HAND: hands.HandEntry,
    Kind.CARDS_DISCARDED: shoes.DiscardEntry,
    Kind.CUT_CARD_SHOWN: shoes.CutCardEntry,
    Kind.SHOE_STARTED: shoes.ShoeStartEntry,
    Kind.SHOE_ENDED: shoes.ShoeEndEntry,
    Kind.PATRON_SAT: visits.SeatingEntry,
    Kind.PATRON_LEFT: visits.DepartureEntry,
    Kind.BUY_IN: positions.BuyInEntry,
    Kind.COMMISSION_COLLECTED: payments.CommissionEntry,
    Kind.MARKER_REPAID: payments.MarkerPaymentEntry,
    Kind.DEBT_SETTLED: payments.SettlementEntry,
    Kind.WRITTEN_OFF: payments.WriteOffEntry,
    Kind.MARKER_ISSUED: credit.MarkerEntry,
    Kind.OPENING_IOU: credit.OpeningIouEntry,
    Kind.UNPAID_COMMISSION: credit.UnpaidCommissionEntry,
    Kind.RATING_OPENED: rated.RatingEntry,
    Kind.HISTORY_BROUGHT_IN: history.PastDayEntry,
    Kind.TRAY_COUNTED: counts.TrayCountEntry,
    Kind.BOX_COUNTED: counts.BoxCountEntry,
    Kind.SLIP_REQUESTED: slips.SlipEntry,
    Kind.SLIP_ISSUED: slips.SlipEntry,
    Kind.FILL_RECEIVED: slips.SlipEntry,
    Kind.CREDIT_RECEIVED: slips.SlipEntry,
    Kind.FRONT_MONEY_DEPOSITED: premium.FrontMoneyEntry,
    Kind.FRONT_MONEY_WITHDRAWN: premium.WithdrawalEntry,
    Kind.TRIP_OPENED: premium.TripEntry,
    Kind.CHIPS_ROLLED: premium.RollEntry,
    Kind.CHIPS_RETURNED: premium.RollEntry,
    Kind.TRIP_SETTLED: premium.TripSettlementEntry,
}

_A_NOTE = "It is only a note, and changes no figure."
_FOLLOWS = "It follows from a correction; void or correct the entry that it corrects."
# Each with what to do instead. The house's own events, such as a sign-off or a change of staff, are all final too.
FINAL: dict[str, str] = {
    Kind.RULES_SET: "Change the rules again.",
    Kind.DEALER_CHANGED: "Change the dealer again.",
    Kind.PIT_CHANGED: "Change the pit again.",
    Kind.RATING_CHANGED: "Correct the rating itself.",
    Kind.COUNT_SIGNED: "If the count was wrong, correct that.",
    Kind.BOX_OPENED: "Void or correct the count with which the box went on.",
    Kind.CARD_TAKEN_BACK: _A_NOTE,
    Kind.HAND_CANCELLED: _A_NOTE,
    Kind.SHOE_PASSED: _A_NOTE,
    Kind.ENTRY_HELD: "Book it or dismiss it.",
    Kind.HELD_BOOKED: "Void or correct the entry that it made.",
    Kind.HELD_DISMISSED: "If it did happen, book the held entry after all.",
    Kind.APPROVAL_ASKED: "Approve it, decline it or withdraw it.",
    Kind.APPROVAL_GIVEN: "Correct or change what was approved.",
    Kind.APPROVAL_DECLINED: "Ask again.",
    Kind.APPROVAL_WITHDRAWN: "Ask again.",
    Kind.BOX_VOIDED: "Count the tray again.",
    Kind.VOID_TAKEN_BACK: _FOLLOWS,
    Kind.AMENDED: _FOLLOWS,
    Kind.RESTATED: _FOLLOWS,
    **dict.fromkeys((Kind.IMPORT_BEGUN, Kind.IMPORT_PART, Kind.IMPORT_FINISHED), "Undo the import."),
    **dict.fromkeys((Kind.IMPORT_UNDOING, Kind.IMPORT_PART_UNDONE, Kind.IMPORT_UNDONE), "Import the file again."),
    Kind.HAND_RENUMBERED: "It made room for a hand that a longer log added; undo that import.",
    Kind.PATRON_RESTATED: "Undo the merge, or withdraw the exclusion.",
}
# At a table these need it open, so one with no box came from a log.
_FROM_A_LOG_IF_NO_BOX = (
    Kind.SHOE_STARTED,
    Kind.SHOE_ENDED,
    Kind.CARDS_DISCARDED,
    Kind.PATRON_SAT,
    Kind.PATRON_LEFT,
    Kind.COMMISSION_COLLECTED,
    Kind.DEBT_SETTLED,
)
# A void or correction of these can wait for a second person.
_OF_A_DEBT = (
    Kind.MARKER_ISSUED,
    Kind.MARKER_REPAID,
    Kind.OPENING_IOU,
    Kind.UNPAID_COMMISSION,
    Kind.DEBT_SETTLED,
    Kind.WRITTEN_OFF,
    *(Kind.FRONT_MONEY_DEPOSITED, Kind.FRONT_MONEY_WITHDRAWN),
    *(Kind.TRIP_OPENED, Kind.CHIPS_ROLLED, Kind.CHIPS_RETURNED, Kind.TRIP_SETTLED),
)


def find_entry(entry_id: int) -> Entry:
    found = Entry.objects.filter(pk=entry_id)
    return first_or_404(found, "unknown_entry", "There is no entry {entry_id}.", entry_id=entry_id)


def correctable(entry: Entry) -> Correctable:
    """Return the `Correctable` for an entry or, given a void, for the entry that it voided. Refuse a final one."""
    if entry.kind in VOIDS and entry.kind not in FINAL:
        slip_id = SlipStep.objects.filter(pk=entry.pk).values_list("slip", flat=True).first()
        return correctable(find_entry(entry.reverses_id or slip_id or 0))
    if entry.kind not in CORRECTABLE:
        refuse_as_final(entry, FINAL.get(entry.kind, "It records what was done in the office, which stays on record."))
    if Entry.objects.filter(is_undone(), pk=entry.pk).exists():
        refuse_as_final(entry, "The import that stored it has been undone; import the file again.")
    if entry.kind in _FROM_A_LOG_IF_NO_BOX and entry.period is None:
        refuse_as_final(entry, "It follows from the hands of an imported log; void or correct those.")
    if entry.kind == Kind.WRITTEN_OFF and WriteOff.objects.get(pk=entry.pk).is_change:
        refuse_as_final(entry, _FOLLOWS)
    if entry.kind == Kind.BUY_IN and (buy_in := BuyIn.objects.get(pk=entry.pk)).position_id is None:
        if buy_in.rating_id:
            refuse_as_final(entry, f"It is the cash in of rating {buy_in.rating_id}; correct that.")
        return rated.SeatlessBuyInEntry(entry)
    return CORRECTABLE[entry.kind](entry)


def _lock_all_that_it_bears_on(entry: Entry, card: str | None) -> None:
    """Lock the books, patrons and accounts that a correction may change, in the order everyone uses."""
    moved = Transfer.objects.filter(entry__in=filed_under(entry.original_id).values("pk"))
    touched = Account.objects.filter(Q(pk__in=moved.values("debit")) | Q(pk__in=moved.values("credit")))
    bet_at = Hand.objects.filter(pk=entry.pk).values_list("bets__position", flat=True)
    lent_at = Marker.objects.filter(pk=entry.original_id).values_list("position", flat=True)
    seated = Position.objects.filter(pk__in=[entry.original_id, *bet_at, *lent_at])
    patrons = {*touched.values_list("party", flat=True), *seated.values_list("patron", flat=True)}
    patrons.update(Patron.objects.filter(key=lookup_key(card)).values_list("pk", flat=True) if card else ())
    patron_ids = MergeHistory(filter(None, patrons)).card_ids
    debts = {
        *accounts_with(patron_ids, KIND_NAMES),
        *touched.filter(kind__in=KIND_NAMES),
        *front_money.accounts_of(patron_ids),
    }
    debt_ids = [debt.pk for debt in debts]
    later = Transfer.objects.filter(Q(debit__among=debt_ids) | Q(credit__among=debt_ids), entry__gte=entry.original_id)
    books = {entry.book_id, *later.values_list("entry__book", flat=True)}
    books.update(Occupancy.objects.filter(position__patron__in=patron_ids).values_list("table", flat=True))
    # What is given up in a day is added up under the house's lock. Correcting a seating can move markers.
    of_a_debt = (entry.reverses or entry).kind in _OF_A_DEBT or entry.kind == Kind.PATRON_SAT
    if of_a_debt or Book.objects.filter(pk__in=books, name=HOUSE_BOOK).exists():
        lock_house_book()
    list(locked_tables().filter(pk__in=books))
    list(locked_cards(patron_ids))
    list(Account.objects.select_for_update(no_key=True).filter(pk__among=debt_ids).order_by("pk"))


@contextmanager
def correcting(entry_id: int, actor: User | None, *, patron: str | None = None) -> Iterator[BookTransaction]:
    """Open a transaction in an entry's book. `patron` is the card of anyone to whom it is about to be moved."""
    with transaction.atomic():
        entry = find_entry(entry_id)
        _lock_all_that_it_bears_on(entry, patron)
        imported = Hand.objects.filter(pk=entry.reverses_id or entry.pk, shoe__imported=True).exists()
        if imported:
            correctable(entry)  # Its import may be part-way through being undone.
        with book_transaction(entry.book_id, actor, imported=imported) as tx:
            yield tx


def _put_right(entry_id: int, actor: User | None, reason: str, given: Details, *, voids: bool) -> Corrected:
    entry = find_entry(entry_id)
    try:
        with correcting(entry_id, actor, patron=given.get("patron")) as tx:
            target = correctable(entry)
            if entry.kind in VOIDS:
                return target.restore(tx, entry, reason, **given)
            return target.void(tx, reason, **given) if voids else target.correct(tx, reason, **given)
    except TooLargeAlone as refusal:
        if target.entry.kind in _OF_A_DEBT:
            refusal.draft = draft_of(refusal, entry, target.details(), given, reason=reason, voids=voids)
        raise


def void_entry(entry_id: int, actor: User | None, *, reason: str, **options: Any) -> Corrected:
    """Void an entry, as something that never happened. Voiding a void puts back what it voided."""
    return _put_right(entry_id, actor, reason, options, voids=True)


def correct_entry(entry_id: int, actor: User | None, *, reason: str, **changes: Any) -> Corrected:
    """Replace a wrong entry. Correcting a void puts back what it voided, with these changes."""
    return _put_right(entry_id, actor, reason, changes, voids=False)


def carry_out(request: ApprovalRequest) -> None:
    """Make an approved void or correction, unless it has come to do more than the request said."""
    terms, actor = request.terms, request.entry.actor
    corrected = _put_right(terms["entry"], actor, request.reason, changes_in(request), voids=terms["voids"])
    require_as_asked(request, corrected.entries)
