"""Undoing the import of a hand log: what depends on it, and the voiding of its entries."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Exists, F, OuterRef, Q

from casino.staff.models import User
from ledger.journal import Move
from ledger.models import Account, Entry, Transfer
from tables import setup
from tables.corrections.base import standing_entries
from tables.corrections.numbering import renumber_hands
from tables.files.imports.kinds import Dependent, ImportKind, entries_of, import_as_dependent
from tables.kinds import EntryKind
from tables.models import (
    Amendment,
    Bet,
    BetRow,
    DebtSettlement,
    Hand,
    HandVoid,
    Import,
    ImportPart,
    Rules,
    Shoe,
    Table,
    made_in,
)
from tables.play import history
from tables.play.settlement import add_to_day, settle_hand
from tables.transaction import TableTransaction, table_transaction

_VOID_KINDS: dict[str, EntryKind] = {
    EntryKind.HAND: EntryKind.HAND_VOIDED,
    EntryKind.SHOE_STARTED: EntryKind.SHOE_VOIDED,
    EntryKind.SHOE_ENDED: EntryKind.SHOE_END_VOIDED,
    EntryKind.PATRON_SAT: EntryKind.SEATING_VOIDED,
    EntryKind.PATRON_LEFT: EntryKind.DEPARTURE_VOIDED,
    EntryKind.COMMISSION_COLLECTED: EntryKind.COMMISSION_VOIDED,
    EntryKind.DEBT_SETTLED: EntryKind.SETTLEMENT_VOIDED,
}


class HandLogs(ImportKind):
    noun, total, in_steps = "hand", "stakes", True

    def dependents(self, record: Import) -> Iterator[Dependent]:
        """Yield the standing corrections of its hands, and the imports that added to its shoes.

        A hand that a pit boss only voided is gone already, and does not stand in the way.
        """
        own, standing = record.parts.all(), Hand.objects.standing().select_related("entry", "shoe__table")
        books = set(own.values_list("book", flat=True))
        replacing = Entry.objects.filter(book__among=books, corrects__isnull=False, kind=EntryKind.HAND)
        versions = Hand.objects.filter(made_in(own, "entry__"), shoe=OuterRef("shoe"), number=OuterRef("number"))
        its_bettors = Bet.objects.filter(made_in(own, "position__entry__"), hand=OuterRef("pk"))
        corrected = standing.filter(Exists(versions) | Exists(its_bettors), pk__in=replacing.values("pk"))
        for hand in corrected.exclude(made_in(ImportPart.objects.all(), "entry__")).order_by("pk"):
            what = f"the correction of hand {hand.number} of shoe {hand.shoe.number} at {hand.shoe.table}"
            yield Dependent(f"entry {hand.pk} ({what})", hand.pk)
        # An import that ran beside this one could not yet see that it relied on it.
        shoes = Shoe.objects.filter(made_in(own, "entry__"), table__among=books, pk__gt=record.pk)
        added = standing.filter(shoe__in=shoes, pk__gt=F("shoe__ends"), entry__corrects=None)
        for book, sequence in added.exclude(made_in(own, "entry__")).values_list("entry__book", "entry__sequence"):
            for part in ImportPart.objects.filter(book=book, first_sequence__lte=sequence, last_sequence__gte=sequence):
                yield import_as_dependent(part.of_import)

    def undo_part(self, part: ImportPart, actor: User | None, reason: str) -> None:
        # The house's book holds only its new patrons and dealers.
        for table in Table.objects.filter(pk=part.book_id):
            made = list(entries_of(part).values_list("pk", "kind", "reverses", "corrects"))
            ids: defaultdict[str, list[int]] = defaultdict(list)
            for pk, kind, _, _ in made:
                ids[kind].append(pk)
            # The stored hands to which it added bets, unless a pit boss has since voided what took their place.
            still = set(standing_entries().filter(pk__among=ids[EntryKind.HAND]).values_list("corrects", flat=True))
            completed = [was for _, kind, was, first in made if kind == EntryKind.HAND_VOIDED and first in still]
            with table_transaction(table, actor, imported=True) as tx:
                _void(tx, _standing(table, ids), reason)
                _restore_numbers(tx, ids[EntryKind.HAND_RENUMBERED], reason)
                _restore_hands(tx, completed)
                _restore_rules(tx, ids[EntryKind.RULES_SET])


def _standing(table: Table, ids: dict[str, list[int]]) -> list[Entry]:
    """Return what stands of a part's entries, newest first, with the commission that corrections moved since."""
    ious = Account.objects.filter(book=table.pk, holder__among=ids[EntryKind.PATRON_SAT])
    settled = DebtSettlement.objects.filter(account__in=ious).values_list("pk", flat=True)
    own = [*(pk for kind in _VOID_KINDS for pk in ids[kind]), *settled]
    entries = standing_entries().filter(Q(pk__among=own) | Q(corrects__among=ids[EntryKind.HAND]))
    return list(entries.filter(kind__in=_VOID_KINDS).order_by("-pk"))


def _void(tx: TableTransaction, entries: list[Entry], reason: str) -> None:
    """Void entries together. No count or debt depends on imported play, so each void only mirrors its entry."""
    ids = [entry.pk for entry in entries]
    transfers = list(
        Transfer.objects.filter(entry__among=ids).order_by("pk").values_list("entry", "debit", "credit", "amount_minor")
    )
    moved = Account.objects.filter(pk__among={account for row in transfers for account in row[1:3]})
    accounts, moves = {account.id: account for account in tx.journal.lock_accounts(moved)}, defaultdict(list)
    for entry_id, debit, credit, amount in transfers:
        moves[entry_id].append(Move(accounts[credit], accounts[debit], amount))
    bets = defaultdict(list)
    for bet in map(BetRow._make, Bet.objects.filter(hand__among=ids).values_list(*BetRow._fields)):
        bets[bet.hand_id].append(bet)
    rules_of = dict(Hand.objects.filter(pk__among=ids).values_list("pk", "shoe__rules"))
    rules = Rules.objects.in_bulk(set(rules_of.values()))
    for entry in entries:
        record = None
        if entry.kind == EntryKind.HAND:
            record = HandVoid(hand_id=entry.pk, chips=HandVoid.Chips.RECORD_WRONG)
            add_to_day(tx, entry.gaming_day, rules[rules_of[entry.pk]].table_rules, bets[entry.pk], -1)
        tx.post(_VOID_KINDS[entry.kind], record, moves[entry.pk], **tx.voiding(entry, reason))


def _restore_numbers(tx: TableTransaction, amendment_ids: list[int], reason: str) -> None:
    newest_first = Amendment.objects.filter(pk__among=amendment_ids).order_by("-pk")
    first_numbers = {hand_id: was["number"] for hand_id, was in newest_first.values_list("entry__corrects", "was")}
    moves: defaultdict[Shoe, dict[int, int]] = defaultdict(dict)
    for hand in Hand.objects.filter(pk__among=first_numbers).select_related("shoe"):
        moves[hand.shoe][hand.number] = first_numbers[hand.pk]
    for shoe, numbers in moves.items():
        renumber_hands(tx, shoe, numbers, reason)


def _restore_hands(tx: TableTransaction, hand_ids: list[int]) -> None:
    for was in history.as_settled(list(history.full_hands().filter(pk__among=hand_ids))) if hand_ids else ():
        stamp = tx.stamp_like(was.stamp)._replace(occurred_at=was.stamp.occurred_at)
        shoe, number, original = tx.reread(was.hand.shoe), was.hand.number, was.hand.entry.original_id
        settle_hand(tx, shoe, was.outcome, was.placed, number=number, stamp=stamp, corrects=original)


def _restore_rules(tx: TableTransaction, rules_ids: list[int]) -> None:
    """Take back the side bets that the log brought to an existing table, unless a later shoe has them too."""
    current = tx.table.rules
    if current.pk in rules_ids and current.version > 1 and not tx.table.shoes.standing().filter(rules=current).exists():
        tx.now = current.occurred_at
        setup.change_rules(tx, tx.table.rule_versions.get(version=current.version - 1).table_rules)
