"""Reconciliation works the books out again from their records, and reports every finding, not just the first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from typing import TypeVar

from django.db.models import Max, Min

from casino.core.days import EARLIEST_DAY, LATEST_DAY, ONE_DAY, Days
from casino.core.db.database import snapshot
from casino.core.parallel import in_parallel
from casino.core.text import natural_order
from ledger import seals, verify
from ledger.findings import Finding, Result, fault
from ledger.journal import HOUSE_BOOK
from ledger.models import Account, Book
from reports.damage import UNREADABLE, is_damaged
from reports.hold.scope import Scope
from reports.reconciliation import (
    approvals,
    custody,
    debts,
    exclusions,
    hands,
    heads,
    history,
    months,
    premium,
    rated,
    records,
    rolling,
    state,
)
from tables.models import Table

_ACCOUNTS_AT_ONCE = 500

Item = TypeVar("Item")


def _reconcile_alone(day: date | None, book_id: int) -> Result:
    result = Result()
    with snapshot():
        reconcile_book(Book.objects.get(pk=book_id), day, result)
    return result


def reconcile(day: date | None = None, against: Sequence[heads.ReportHeads] = (), *, workers: int = 1) -> Result:
    """Check every book, for one gaming day or for all time, and against the chain heads of earlier reports."""
    result = Result()
    books = sorted(Book.objects.values_list("pk", "name"), key=lambda book: natural_order(book[1]))
    for part in in_parallel(partial(_reconcile_alone, day), [pk for pk, _ in books], workers):
        result.include(part)
    with snapshot():
        if day is None:
            reconcile_orphans(result)
        reconcile_floor(day, result)
        for earlier in against:
            heads.check(earlier, day, result)
    result.findings.sort(key=lambda finding: finding.level != "fault")
    return result


def reconcile_floor(day: date | None, result: Result) -> None:
    """Add the findings that depend on every book at once, and so belong to no one book's check."""
    result.add(None, day, rolling.check_rolling_chips(day))


def reconcile_orphans(result: Result) -> None:
    """Add the faults of rows that belong to no entry, and so to no day's check."""
    result.add(None, None, records.check_orphans())
    for code, finding in records.check_orphan_transfers():
        result.add(code, None, [finding])


def _until_error(found: Iterable[Item], errors: list[Exception]) -> Iterator[Item]:
    """Yield what a check finds. If an error stops it, add the error to `errors`, so that other checks still run."""
    try:
        yield from found
    except UNREADABLE as error:
        errors.append(error)


def reconcile_book(book: Book, day: date | None, result: Result) -> None:
    """Add one book's findings to `result`. Use it inside a `snapshot`.

    A check that stops with an error is a fault if the book is shown to be damaged. Otherwise the error is raised.
    """
    table = Table.objects.filter(pk=book.pk).first()
    code = table.code if table else heads.table_code(book.name)
    own, errors = Result(), list[Exception]()
    _run_checks(book, table, code, day, own, errors)
    if errors:
        if not is_damaged(book.pk, day, own.fault_codes):
            raise errors[0]
        for error in dict.fromkeys(map(repr, errors)):
            text = "A check stopped at a record that makes no sense: {error}."
            own.add(code, day, [fault("record_unreadable", text, error=error)])
    result.include(own)


def _run_checks(
    book: Book, table: Table | None, code: str | None, day: date | None, result: Result, errors: list[Exception]
) -> None:
    win_by_day: Counter[date] = Counter()
    try:
        sequences = _sequences_of(book, day) if day else None
    except UNREADABLE as error:
        sequences = None  # With the day's ends unknown, the whole book is checked.
        errors.append(error)
    attached = records.AttachedRecords(book.pk, sequences)
    of_entries = _check_entries(book, sequences, attached, result, win_by_day, errors)
    result.add(code, day, _until_error(of_entries, errors))
    if book.name == HOUSE_BOOK:
        result.add(None, day, _until_error(state.check_house(), errors))
        result.add(None, day, _until_error(approvals.check_approvals(day), errors))
        result.add(None, day, _until_error(months.check_closed_months(day), errors))
        result.add(None, day, _until_error(premium.check_front_money(day), errors))
        result.add(None, day, _until_error(premium.check_trips(day), errors))
        # Sealed rows hold only their present values, so they are left out of an old day's check.
        if book.last_sequence and (day is None or day >= Days().today().day - ONE_DAY):
            for model in seals.sealed_models():
                result.add(None, day, _until_error(seals.check_sealed_rows(model), errors))
        if earlier := heads.latest_stored():
            heads.check(earlier, day, result)
    elif table is None:
        result.add(code, day, [fault("record_missing", "Book {book} has lost its table.", book=book.pk)])
    if table is None:
        return
    scope = Scope(day or EARLIEST_DAY, day or LATEST_DAY, (table.pk,))
    for found in (
        custody.check_tray_counts(table, scope),
        custody.check_boxes(table, scope),
        custody.check_restatements(table, scope),
        rated.check_rated_boxes(scope),
        rated.check_ratings(table, scope),
        history.check_history(table, scope),
        custody.check_clock(table, scope),
        custody.check_days_without_a_box(table, scope),
        custody.check_counted_win(scope),
        state.check_day_totals(scope, attached, win_by_day),
        state.check_daily_figures(scope),
        custody.check_slips(table, scope, attached),
        hands.check_held_entries(table, scope, attached),
        custody.check_late_entries(scope),
        debts.check_debts(table, scope),
        exclusions.check_who_played(table, scope, attached),
        state.check_table_state(table, scope),
    ):
        result.add(code, day, _until_error(found, errors))


def _sequences_of(book: Book, day: date) -> tuple[int, int]:
    ends = book.entries.filter(gaming_day=day).aggregate(
        first=Min("sequence", default=1), last=Max("sequence", default=0)
    )
    return ends["first"], ends["last"]


def _check_entries(
    book: Book,
    sequences: tuple[int, int] | None,
    attached: records.AttachedRecords,
    result: Result,
    win_by_day: Counter[date],
    errors: list[Exception],
) -> Iterator[Finding]:
    """Check a book's entries. For one day, check the chain from its first entry to its last, whatever lies between."""
    yield from verify.check_head(book)
    first, last = sequences or (1, None)
    accounts = set((book.accounts.filter(holder=0) if sequences else book.accounts).values_list("pk", flat=True))
    days, shoes_seen = Days(), set[int]()
    for page in verify.pages(book, first_sequence=first, last_sequence=last):
        with_records = records.RecordPage(page)
        played = hands.HandsOnPage(with_records, days)
        for found in (
            verify.check_chain(page),
            verify.check_running_balances(page),
            records.check_digests(with_records),
            records.check_amounts(with_records),
            played.check(),
            hands.check_shoes([shoe for shoe in played.shoes.values() if shoe.pk not in shoes_seen]),
        ):
            yield from _until_error(found, errors)
        shoes_seen.update(played.shoes)
        for played_on, won in _until_error(played.house_wins(), errors):
            win_by_day[played_on] += won
        accounts.update(
            account for account, (_, _, book_id) in with_records.accounts.items() if sequences or book_id == book.pk
        )
        result.entries += len(page.entries)
        result.hands += len(played.hands)
    yield from attached.check_strays()
    in_order = sorted(accounts)
    for start in range(0, len(in_order), _ACCOUNTS_AT_ONCE):
        batch = in_order[start : start + _ACCOUNTS_AT_ONCE]
        yield from verify.check_balances(Account.objects.filter(pk__among=batch))
        yield from debts.check_ious(batch)
