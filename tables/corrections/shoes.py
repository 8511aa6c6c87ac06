"""Correcting a shoe's start and end, its cut card, and its burns and misdeals."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from casino.core.errors import AgainstRules
from ledger.journal import Stamp
from ledger.models import Entry, Record
from tables.amendments import amend
from tables.baccarat import Card, format_cards, parse_cards
from tables.corrections.base import Correctable, Correction, Details, refuse_stranding, standing_entries
from tables.corrections.payments import CommissionEntry
from tables.kinds import AccountKind, EntryKind
from tables.models import CommissionPayment, Discard, Shoe, ShoeEnd, TrayCount
from tables.play import shoes
from tables.play.shoes import live_shoes


def _next_shoe(shoe: Shoe) -> Shoe | None:
    # A shoe that was booked late has a higher id than those that followed it.
    later = Q(pk__gt=shoe.pk) | Q(started_at__gt=shoe.occurred_at, started_at__lte=timezone.now())
    return live_shoes(shoe.table).filter(later).order_by("pk").first()


def _dealt_from(shoe: Shoe) -> list[Record]:
    return [*shoe.hands.standing().select_related("entry"), *shoe.discards.standing().select_related("entry")]


class DiscardEntry(Correctable):
    void_kind = EntryKind.DISCARD_VOIDED

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.discard = Discard.objects.select_related("shoe__rules").get(pk=entry.pk)

    def details(self) -> Details:
        was = self.discard
        return {"cards": parse_cards(was.cards), "unseen": was.unseen, "occurred_at": self.entry.occurred_at}

    def comes_after(self) -> list[Record]:
        return [self.discard.shoe]

    def comes_before(self) -> Iterable[Record]:
        return self.discard.shoe.ends.standing()

    def reverse(self, fix: Correction) -> None:
        super().reverse(fix)
        fix.table_tx.reread(self.discard.shoe)

    def enter(self, fix: Correction, *, cards: Sequence[Card], unseen: int, occurred_at: datetime) -> None:
        was, shoe = self.discard, fix.table_tx.reread(self.discard.shoe)
        if not cards and not unseen and was.cause != Discard.Cause.MISDEAL:
            raise AgainstRules("no_cards", "Give the cards that were seen or how many went unseen, or else void it.")
        if shoe.cards:
            shoe.cards.take(cards, unseen=unseen)
        record = Discard(shoe=was.shoe, cause=was.cause, cards=format_cards(cards), unseen=unseen)
        fix.table_tx.post(EntryKind.CARDS_DISCARDED, record, **fix.replacing(self.entry, occurred_at))


class CutCardEntry(Correctable):
    void_kind = EntryKind.CUT_CARD_VOIDED
    instead_of_restoring = "Record the cut card again."

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        # It has no record, and may have come after later shoes began. Its memo is "Shoe 3, in hand 70.", or has
        # "before hand" if the card came first.
        self._first = ", before hand " in entry.memo
        number = int(entry.memo.partition(",")[0].removeprefix("Shoe "))
        self.shoe = Shoe.objects.select_related("rules").get(table=entry.book_id, number=number)

    def details(self) -> Details:
        following = self.shoe.rules.table_rules.hands_after_cut_card(first=self._first)
        return {"hand": self.shoe.last_hand and self.shoe.last_hand - following, "occurred_at": self.entry.occurred_at}

    def comes_after(self) -> list[Record]:
        return [self.shoe]

    def comes_before(self) -> Iterable[Record]:
        return self.shoe.ends.standing()

    def reverse(self, fix: Correction) -> None:
        super().reverse(fix)
        self.shoe.last_hand = None
        self.shoe.save(update_fields=["last_hand"])
        fix.table_tx.reread(self.shoe)

    def enter(self, fix: Correction, *, hand: int, occurred_at: datetime) -> None:
        if hand > (reached := fix.table_tx.reread(self.shoe).next_number):
            raise AgainstRules(
                "unknown_hand",
                "Shoe {number} has only reached hand {reached}.",
                number=self.shoe.number,
                reached=reached,
            )
        stamp = fix.stamp_of(self.entry, occurred_at)
        shoes.post_cut_card(
            fix.table_tx, self.shoe, hand, first=self._first, stamp=stamp, corrects=self.entry.original_id
        )


class ShoeStartEntry(Correctable):
    instead_of_restoring = "Start a shoe again."

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.shoe = Shoe.objects.get(pk=entry.pk)

    def details(self) -> Details:
        return {"occurred_at": self.shoe.occurred_at}

    def comes_before(self) -> list[Record]:
        return [*_dealt_from(self.shoe), *self.shoe.ends.standing()]

    def replace(self, fix: Correction, *, occurred_at: datetime) -> None:
        amend(fix.tx, self.shoe, Stamp.of(self.entry), fix.reason, corrected_time=occurred_at)

    def remove(self, fix: Correction) -> None:
        """Void the shoe, with its burns, cut card and end."""
        tx, shoe = fix.table_tx, self.shoe
        refuse_stranding(shoe.hands.filter(void__hand=None).values_list("pk", flat=True))
        if shoe.pk == tx.table.shoe_id:
            tx.require_between_hands()
            tx.change_table(shoe=None)
            tx.shoe = None
        fix.reverse(self.entry, EntryKind.SHOE_VOIDED)
        for discard in shoe.discards.standing().order_by("pk"):
            fix.reverse(discard.entry, EntryKind.DISCARD_VOIDED)
        for end in shoe.ends.standing():
            fix.reverse(end.entry, EntryKind.SHOE_END_VOIDED)
        cuts = standing_entries().filter(
            book=shoe.table_id, sequence__gt=self.entry.sequence, kind=EntryKind.CUT_CARD_SHOWN
        )
        for cut in cuts.filter(memo__startswith=f"Shoe {shoe.number},") if shoe.last_hand else ():
            CutCardEntry(cut).remove(fix)


class ShoeEndEntry(Correctable):
    void_kind = EntryKind.SHOE_END_VOIDED
    debt_kinds = (AccountKind.COMMISSION_DUE,)
    instead_of_restoring = "End the shoe again."

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.shoe = ShoeEnd.objects.select_related("shoe__rules").get(pk=entry.pk).shoe

    def details(self) -> Details:
        return {"occurred_at": self.entry.occurred_at}

    def comes_after(self) -> list[Record]:
        return [self.shoe, *_dealt_from(self.shoe)]

    def enter(self, fix: Correction, *, occurred_at: datetime) -> None:
        end = ShoeEnd(shoe=self.shoe, revision=ShoeEnd.next_revision(shoe=self.shoe))
        fix.table_tx.post(EntryKind.SHOE_ENDED, end, **fix.replacing(self.entry, occurred_at))

    def remove(self, fix: Correction) -> None:
        """Void the shoe's end. The shoe goes on, and the commission that its end took as collected is owed again."""
        tx, place, following = fix.table_tx, self.entry.original_id, _next_shoe(self.shoe)
        closers = TrayCount.objects.standing().filter(table=tx.table, purpose=TrayCount.Purpose.CLOSER)
        later = closers.filter(box__gte=self.entry.period).in_order().values_list("pk", flat=True)
        refuse_stranding([*later[:1], *([following.pk] if following else [])])
        self.reverse(fix)
        at_end = CommissionPayment.objects.standing().filter(
            entry__book=tx.table.pk, position__imported=False, occasion=CommissionPayment.Occasion.SHOE_END
        )
        for payment in at_end.after(self.shoe.pk).before(place).in_order():
            CommissionEntry(payment.entry).remove(fix)
        tx.change_table(shoe=self.shoe)
        tx.reread(self.shoe)
