"""Front money replayed from its records, to see what each marker and withdrawal should have drawn from each card."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from django.db.models import Q, Sum

from ledger.journal import Move
from ledger.models import Account, Entry, Transfer, original_id
from ledger.versions import filing
from tables.kinds import AccountKind, EntryKind
from tables.models import FrontMoneySlip, Marker
from tables.patrons.people import MergeHistory
from tables.premium import front_money
from tables.transaction import BookTransaction

Movement = FrontMoneySlip | Marker


def _in_order(records: list[Movement]) -> list[Movement]:
    """Sort records as they were entered, except that one whose time has been corrected goes where that time puts it."""
    records.sort(key=lambda record: record.entry.original_id)
    first_times: dict[int, datetime] = dict(
        Entry.objects.filter(pk__among=[each.entry.original_id for each in records]).values_list("pk", "occurred_at")
    )
    for record in [each for each in records if each.occurred_at != first_times[each.entry.original_id]]:
        records.pop(index := records.index(record))
        while index and records[index - 1].occurred_at > record.occurred_at:
            index -= 1
        while index < len(records) and records[index].occurred_at < record.occurred_at:
            index += 1
        records.insert(index, record)
    return records


class Redraw(NamedTuple):
    """How much more a marker or a withdrawal has yet to draw from each card. A negative amount goes back."""

    record: Movement
    more_minor: dict[int, int]

    def post(self, tx: BookTransaction, memo: str) -> None:
        entry, accounts = self.record.entry, tx.journal.lock_accounts(front_money.accounts_of(self.more_minor))
        if isinstance(self.record, Marker):
            marker = Account.objects.filter(book=entry.book_id, holder=entry.pk, kind=AccountKind.MARKERS)
            (paid,) = tx.journal.lock_accounts(marker)
        else:
            paid = tx.account(AccountKind.CAGE)
        moves = [Move(account, paid, self.more_minor[account.party or 0]) for account in accounts]
        stamp = tx.stamp_like(filing(entry))
        tx.post(EntryKind.RESTATED, moves=moves, stamp=stamp, memo=memo, corrects=entry.original_id)


class FrontMoneyHistory:
    """The standing deposits, withdrawals and markers of some cards, and of any that were ever merged with them."""

    def __init__(self, patron_ids: Collection[int]) -> None:
        self._merges = MergeHistory(patron_ids)
        theirs = Q(patron__among=self._merges.card_ids)
        self._card_of = dict(front_money.accounts_of(self._merges.card_ids).values_list("pk", "party"))
        # What each record should take from each card. A deposit takes a negative amount.
        self._due: dict[Movement, Counter[int]] = {}
        self._held = Counter[int]()
        # The withdrawals that were for more than was held at the time.
        self.uncovered: list[int] = []
        if self._card_of:
            markers = Marker.objects.filter(entry__period__isnull=False)
            found = (
                rows.standing().filter(theirs).select_related("entry") for rows in (FrontMoneySlip.objects, markers)
            )
            for record in _in_order(list(chain(*found))):
                self._due[record] = self._draw(record)
                self._held.subtract(self._due[record])

    def _draw(self, record: Movement) -> Counter[int]:
        card, is_marker = record.patron_id, isinstance(record, Marker)
        if not is_marker and record.amount_minor > 0:
            return Counter({card: -record.amount_minor})
        cards, amount_minor = self._merges.cards_at(card, record.entry.original_id), abs(record.amount_minor)
        lacking = 0 if is_marker else amount_minor - sum(self._held[each] for each in cards)
        if lacking > 0:
            self.uncovered.append(record.pk)
            self._take_back_from_markers(cards, lacking)
        shares = front_money.share_out(amount_minor, {each: self._held[each] for each in cards}, card)
        shares[card] += 0 if is_marker else amount_minor - shares.total()
        return shares

    def _take_back_from_markers(self, cards: list[int], lacking: int) -> None:
        """Put the latest markers on credit, since the money that they drew has been paid out as well."""
        for shares in (shares for record, shares in reversed(self._due.items()) if isinstance(record, Marker)):
            for card in cards:
                part = min(lacking, shares[card])
                shares[card] -= part
                self._held[card] += part
                lacking -= part

    def held_after(self, slip: FrontMoneySlip) -> int | None:
        """Return what the patron had just after a slip, so that a reprint says the same. A void slip has nothing."""
        cards, held = self._merges.cards_at(slip.patron_id, slip.entry.original_id), 0
        for record, shares in self._due.items():
            held -= sum(shares[card] for card in cards)
            if record == slip:
                return held
        return None

    def redraws(self) -> Iterator[Redraw]:
        """Yield each record whose transfers are not what it should have drawn."""
        posted = defaultdict[int, Counter[int]](Counter)
        for side, sign in (("debit", 1), ("credit", -1)) if self._due else ():
            moved = Transfer.objects.filter(**{f"{side}__among": self._card_of})
            for place, account, total in moved.values_list(original_id("entry__"), side).annotate(Sum("amount_minor")):
                posted[place][self._card_of[account] or 0] += sign * total
        for record, due in self._due.items():
            was = posted[record.entry.original_id]
            if more := {card: due[card] - was[card] for card in {*due, *was} if due[card] != was[card]}:
                yield Redraw(record, more)


def redraws_after(entry_ids: Collection[int]) -> list[Redraw]:
    """Return what must be drawn afresh now that these entries have changed some markers or front money."""
    moved, kinds = Transfer.objects.filter(entry__among=entry_ids), (AccountKind.MARKERS, AccountKind.FRONT_MONEY)
    cards = {
        card
        for side in ("debit", "credit")
        for card in moved.filter(**{f"{side}__kind__in": kinds}).values_list(f"{side}__party", flat=True)
    }
    return list(FrontMoneyHistory(cards).redraws()) if cards else []


def drawn_minor(marker: Marker) -> int:
    """Return how much of a standing marker was paid from front money."""
    own = Account.objects.filter(book=marker.entry.book_id, holder=marker.pk, kind=AccountKind.MARKERS)
    drawn, given_back = (
        Transfer.objects.filter(**{f"{side}__in": own, f"{other}__kind": AccountKind.FRONT_MONEY}).aggregate(
            total=Sum("amount_minor", default=0)
        )["total"]
        for side, other in (("credit", "debit"), ("debit", "credit"))
    )
    return int(drawn - given_back)
