"""Checks that tell damaged records from a bug in Pitbook, for use when reading the records has raised an error.

A row that was changed behind Pitbook's back may hold anything, so reading it can raise the very errors that a bug
does. Such an error is put down to damage only if the records are shown to be damaged. Otherwise it is raised again.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from datetime import date

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Q, QuerySet

from casino.core.errors import DomainError
from ledger import verify
from ledger.chain import record_digest
from ledger.findings import Finding
from ledger.models import Book, Entry
from reports.models import BookDay
from reports.reconciliation import records
from tables.models import Bet, Box, Hand, Rules, Shoe
from tables.rules import TableRules

# What reading a damaged record can raise.
UNREADABLE = (DomainError, ObjectDoesNotExist, LookupError, TypeError, ValueError, ArithmeticError, AttributeError)
# Faults that can arise while every record is sound.
_NO_PROOF = {"bridge_open", "daily_figures_wrong", "guard_missing", "record_unreadable"}


def is_damaged(book_id: int, day: date | None, fault_codes: Iterable[str] = ()) -> bool:
    """Say whether the records behind a book's day are damaged, or with no day, any of the book's records.

    The proof is among the faults just found, those of the last reconciliation, or the records' own hashes and
    digests. It may read every such record, so call it only after an error.
    """
    checks = BookDay.objects.filter(Q(day=day) if day else Q(), book=book_id, faults__gt=0)
    stored = {each["code"] for check in checks.only("findings") for each in check.findings if each["level"] == "fault"}
    if {*fault_codes, *stored} - _NO_PROOF:
        return True
    book = Book.objects.get(pk=book_id)
    stretches = _stretches(book, day) if day else [(1, book.last_sequence)]
    return any(verify.check_head(book)) or any(_fails_its_seals(book, *stretch) for stretch in stretches)


def any_damaged(book_days: Iterable[tuple[int, date]]) -> bool:
    return any(is_damaged(book_id, day) for book_id, day in book_days)


def rules_unless_damaged(rules: Rules) -> TableRules | None:
    """Read a stored version of a table's rules. Return None if it is unreadable and no longer matches its digest."""
    try:
        return rules.table_rules
    except UNREADABLE:
        if record_digest([getattr(rules, name) for name in rules.sealed]) == bytes(rules.entry.digest):
            raise
        return None


def _stretches(book: Book, day: date) -> list[tuple[int, int]]:
    """Return the ranges of sequence numbers of a day's entries, its boxes' entries and those that its hands cite."""
    of_the_day = book.entries.filter(gaming_day=day)
    boxes = Box.objects.filter(Q(table=book.pk, day=day) | Q(pk__in=of_the_day.values("period"))).values("pk")
    hands = Hand.objects.filter(pk__in=of_the_day.values("pk"))
    referred_to = (
        boxes,
        boxes.values("opener"),
        hands.values("shoe"),
        Shoe.objects.filter(pk__in=hands.values("shoe")).values("rules"),
        Bet.objects.filter(hand__in=hands).values("position"),
    )
    wanted = Q(gaming_day=day) | Q(period__in=boxes) | Q(*(Q(pk__in=ids) for ids in referred_to), _connector=Q.OR)
    runs: list[tuple[int, int]] = []
    for sequence in book.entries.filter(wanted).order_by("sequence").values_list("sequence", flat=True):
        # An entry that was deleted, or moved to another day, leaves a hole of one, which the run takes in.
        if runs and sequence - runs[-1][1] <= 2:
            runs[-1] = runs[-1][0], sequence
        else:
            runs.append((sequence, sequence))
    return runs


def _fails_its_seals(book: Book, first: int, last: int) -> bool:
    entries = book.entries.filter(sequence__range=(first, last))
    return _is_undecodable(entries) or any(_seal_faults(book, first, last))


def _is_undecodable(entries: QuerySet[Entry]) -> bool:
    """Say whether the driver fails on any of these rows. SQLite stores whatever it is given, such as a 13th month."""
    models = dict.fromkeys(records.record_models().values())
    for rows in (entries, *(model.objects.filter(pk__in=entries.values("pk")) for model in models)):
        values = rows.values_list().iterator()
        try:
            deque(values, maxlen=0)
        except ValueError:
            return True
    return False


def _seal_faults(book: Book, first: int, last: int) -> Iterator[Finding]:
    for page in verify.pages(book, first_sequence=first, last_sequence=last):
        yield from verify.check_chain(page)
        yield from records.check_digests(records.RecordPage(page))
    yield from records.AttachedRecords(book.pk, (first, last)).check_strays()
