"""Correcting who sat down, and their leaving. Bets name a position, so these are amended and not replaced."""

from collections.abc import Collection
from datetime import datetime
from itertools import chain

from django.db.models import Q

from casino.core.errors import AgainstRules
from casino.core.house import currency
from ledger.journal import Stamp
from ledger.models import Account, Entry, Record, Transfer
from tables.amendments import amend
from tables.corrections.base import Correctable, Correction, Details, OfAnyPatron, refuse_stranding
from tables.corrections.credit import MarkerEntry
from tables.corrections.debtors import accounts_with
from tables.corrections.payments import CommissionEntry
from tables.kinds import AccountKind, EntryKind
from tables.models import Bet, BuyIn, CommissionPayment, Departure, Hand, Marker, Patron, Position, TrayCount
from tables.patrons.cards import find_patron
from tables.patrons.people import card_ids_of
from tables.play import seats
from tables.state import SeatedPatron

_VISIT_ACCOUNTS = (AccountKind.COMMISSION_DUE, AccountKind.PATRON_ADJUSTMENTS)


class _OfAVisit(Correctable):
    debt_kinds = (AccountKind.COMMISSION_DUE, AccountKind.MARKERS)

    def _about(self, position: Position) -> None:
        self.position, self.holder = position, position.origin_id or position.pk
        visit = Position.objects.standing().filter(Q(pk=self.holder) | Q(origin=self.holder))
        self.visit = list(visit.select_related("entry").order_by("pk"))

    def _seated(self, fix: Correction) -> SeatedPatron | None:
        return next((seated for seated in fix.table_tx.seated_patrons.values() if seated.holder == self.holder), None)

    def _play(self) -> list[Record]:
        """Return the records of what the patron did at this seat."""
        hands = Hand.objects.standing().filter(bets__position=self.position).select_related("entry")
        money = (
            model.objects.standing().filter(position=self.position) for model in (BuyIn, Marker, CommissionPayment)
        )
        return [*hands, *chain(*money)]

    def _mark_days(self, fix: Correction, *times: datetime) -> None:
        """Post an entry on each other day that this visit touches, so that the day's report is worked out again."""
        accounts = Account.objects.filter(book=self.entry.book_id, holder=self.holder).values("pk")
        paid = Transfer.objects.filter(Q(debit__in=accounts) | Q(credit__in=accounts))
        days = {(self.entry.book_id, fix.tx.days.at(at).day) for at in times}
        days.update(paid.values_list("entry__book", "entry__gaming_day"))
        for model, to_entry in ((Bet, "hand__entry"), (BuyIn, "entry"), (Departure, "entry")):
            theirs = model.objects.filter(position__in=self.visit)
            days.update(theirs.values_list(f"{to_entry}__book", f"{to_entry}__gaming_day"))
        for book_id, day in sorted(days - {(self.entry.book_id, self.entry.gaming_day)}):
            with fix.in_book(book_id) as tx:
                stamp = tx.stamp(day=day)._replace(period=None, custodian_id=None)
                tx.post(EntryKind.RESTATED, stamp=stamp, memo=fix.reason, corrects=self.entry.pk)


class SeatingEntry(OfAnyPatron, _OfAVisit):
    instead_of_restoring = "Seat the patron again."

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self._about(Position.objects.select_related("patron").get(pk=entry.pk))

    def details(self) -> Details:
        position = self.position
        brought = {} if position.origin_id else {"chips_in_minor": position.chips_in_minor}
        return {"patron": position.patron and position.patron.card, **brought, "occurred_at": position.occurred_at}

    def comes_before(self) -> list[Record]:
        return [*self._play(), *Departure.objects.standing().filter(position=self.position)]

    def replace(
        self, fix: Correction, *, patron: str | None, occurred_at: datetime, chips_in_minor: int | None = None
    ) -> None:
        was, times = self.position, (self.position.occurred_at, occurred_at)
        currency().check(chips_in_minor or 0, allow_zero=True)
        if chips_in_minor != was.chips_in_minor:
            fix.gain_chips(was, (chips_in_minor or 0) - (was.chips_in_minor or 0), bought=True)
        moved = {} if occurred_at == was.occurred_at else {"corrected_time": occurred_at}
        amend(fix.tx, was, Stamp.of(self.entry), fix.reason, chips_in_minor=chips_in_minor, **moved)
        if patron != self.details()["patron"]:
            self._change_patron(fix, find_patron(patron) if patron else None)
        self._mark_days(fix, *times)

    def _markers_of_named_patrons(self, card_ids: Collection[int]) -> list[MarkerEntry]:
        """Return the table's later markers that a correction gave to one of these cards."""
        named = Marker.objects.standing().filter(patron__in=card_ids, patron_corrected=True, pk__gt=self.holder)
        here = named.filter(position__table=self.entry.book_id).select_related("entry").order_by("pk")
        return [MarkerEntry(marker.entry) for marker in here]

    def _change_patron(self, fix: Correction, patron: Patron | None) -> None:
        """Give the whole visit to another patron, with its IOU and the markers that took their patron from it."""
        before, patron_id = self.position.patron_id, patron.pk if patron else None
        theirs = card_ids_of([before] if before else [])
        issued = Marker.objects.standing().filter(position__in=self.visit, patron__in=theirs, patron_corrected=False)
        markers = list(issued.order_by("pk"))
        if markers and patron is None:
            raise AgainstRules(
                "patron_unknown",
                "Marker {number} was issued in this visit, and credit needs a name.",
                number=markers[0].number,
            )
        # Read while they are still their seat's patron's.
        wrong_markers = [MarkerEntry(marker.entry) for marker in markers]
        named_markers = self._markers_of_named_patrons([*theirs, *(patron.card_ids() if patron else ())])
        for position in self.visit:
            amend(fix.tx, position, Stamp.of(position.entry), fix.reason, patron_id=patron_id)
        accounts = Account.objects.filter(book=self.entry.book_id, holder=self.holder, kind__in=_VISIT_ACCOUNTS)
        for account in fix.tx.journal.lock_accounts(accounts):
            account.party = patron_id
            fix.debt_ids.add(account.id)
        accounts.update(party=patron_id)
        # The visit's buy-ins now count towards another patron's ratings.
        boxes = BuyIn.objects.filter(position__in=self.visit).values_list("entry__period", flat=True)
        fix.box_ids.update(filter(None, boxes))
        fix.debt_ids.update(accounts_with(theirs, _VISIT_ACCOUNTS).values_list("pk", flat=True))
        if seated := self._seated(fix):
            seated.show_card(patron)
        for wrong in wrong_markers:
            wrong.replace(fix, **wrong.details() | {"patron": patron and patron.card})
        for marker in named_markers:
            marker.find_seat_again(fix)

    def remove(self, fix: Correction) -> None:
        """Void the whole visit, with any changes of seat, since nobody sat down."""
        if self.position.origin_id:
            raise AgainstRules("entry_final", "A change of seat changes no figure. To undo it, move the patron back.")
        later = [*Bet.objects.filter(position__in=self.visit, hand__void__hand=None).values_list("hand", flat=True)]
        for model in (BuyIn, CommissionPayment):
            later += model.objects.standing().filter(position__in=self.visit).values_list("pk", flat=True)
        markers = Marker.objects.standing().filter(position__in=self.visit)
        refuse_stranding([*later, *markers.filter(patron_corrected=False).values_list("pk", flat=True)])
        named_markers = [MarkerEntry(marker.entry) for marker in markers.order_by("pk")]
        if seated := self._seated(fix):
            seats.free_seat(fix.table_tx, seated)
        for position in self.visit:
            fix.reverse(position.entry, EntryKind.SEATING_VOIDED)
        for departure in Departure.objects.standing().filter(position__in=self.visit).order_by("pk"):
            fix.reverse(departure.entry, EntryKind.DEPARTURE_VOIDED)
        for marker in named_markers:
            marker.find_seat_again(fix)
        refuse_stranding(markers.values_list("pk", flat=True))


class DepartureEntry(_OfAVisit):
    instead_of_restoring = "Have the patron leave again."

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.departure = Departure.objects.select_related("position__patron").get(pk=entry.pk)
        self._about(self.departure.position)
        self.is_change_of_seat = bool(self.visit) and self.visit[-1] != self.position

    def details(self) -> Details:
        taken = {} if self.is_change_of_seat else {"chips_out_minor": self.departure.chips_out_minor}
        return taken | {"occurred_at": self.departure.occurred_at}

    def comes_after(self) -> list[Record]:
        return [self.position, *self._play()]

    def replace(self, fix: Correction, *, occurred_at: datetime, chips_out_minor: int | None = None) -> None:
        was, times = self.departure, (self.departure.occurred_at, occurred_at)
        currency().check(chips_out_minor or 0, allow_zero=True)
        moved = {} if occurred_at == was.occurred_at else {"corrected_time": occurred_at}
        amend(fix.tx, was, Stamp.of(self.entry), fix.reason, chips_out_minor=chips_out_minor, **moved)
        self._mark_days(fix, *times)

    def remove(self, fix: Correction) -> None:
        """Void a leaving and what was paid on it. The patron's visit goes on under a new position."""
        tx, was = fix.table_tx, self.position
        if self.is_change_of_seat:
            raise AgainstRules("entry_final", "A change of seat changes no figure. To undo it, move the patron back.")
        closers = TrayCount.objects.standing().filter(table=tx.table, purpose=TrayCount.Purpose.CLOSER).in_order()
        later = list(closers.filter(box__gte=self.entry.period).values_list("pk", flat=True)[:1])
        took_seat = tx.table.positions.standing().filter(
            seat=was.seat, behind=False, imported=False, pk__gt=self.entry.pk
        )
        refuse_stranding([*later, *([] if was.behind else took_seat.values_list("pk", flat=True)[:1])])
        on_leaving = was.commission_payments.standing().filter(occasion=CommissionPayment.Occasion.LEAVING)
        fix.reverse(self.entry, EntryKind.DEPARTURE_VOIDED)
        amend(tx, self.departure, Stamp.of(self.entry), fix.reason, chips_out_minor=None)
        for payment in on_leaving:
            CommissionEntry(payment.entry).remove(fix)
        posting = fix.replacing(self.entry, self.departure.occurred_at)
        seats.resume_visit(tx, was, stamp=posting["stamp"], corrects=self.entry.pk)
