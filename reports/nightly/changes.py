"""What a revision of a day's report changed since an earlier one."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date

from django.db.models import Q
from msgspec import UNSET, Struct, structs

from ledger.models import Entry
from reports.nightly.staleness import books_touched
from reports.schema import (
    FIGURE_NAMES,
    PREMIUM_AMOUNTS,
    ChangedElsewhere,
    ChangedFigure,
    Changes,
    Finding,
    NewEntry,
    NightlyReport,
    figure,
    is_estimate,
)
from tables.models import Box, PastDay

# Entries with a reason are listed first, so that late play never crowds out a correction.
_MOST_WITH_A_REASON, _MOST_OTHERS = 450, 50
_HEADLINE = ("handle", "theo_win", "actual_win", "commission_outstanding", "drop", "counted_win", "over_short")

# The rows of one part of a report, by name. A total's name is None.
Rows = Mapping[str | None, Struct]


def changes_since(earlier: NightlyReport, current: NightlyReport, *, signed: bool) -> Changes:
    """List the figures and findings that differ, and the entries made in between that bear on them."""
    entries, more = _entries_since(earlier)
    return Changes(
        since_revision=earlier.revision,
        since_signed=signed,
        figures=changed_figures(earlier, current),
        other_figures=changed_elsewhere(earlier, current),
        findings_added=_findings_only_in(current, earlier),
        findings_gone=_findings_only_in(earlier, current),
        entries=[_described(entry) for entry in entries],
        more_entries=more,
    )


def changed_figures(earlier: NightlyReport, current: NightlyReport) -> list[ChangedFigure]:
    """Compare the day's own figures. One that an earlier release did not report has changed only if it is not zero."""
    was, now = ({None: report.totals} | {row.key: row for row in report.rows} for report in (earlier, current))
    found = _differences(was, now, FIGURE_NAMES)
    return [each for each in found if each.now or getattr(earlier.totals, each.figure) is not UNSET]


def changed_elsewhere(earlier: NightlyReport, current: NightlyReport) -> list[ChangedElsewhere]:
    """Compare the main figures of the report's other parts."""
    return [
        ChangedElsewhere(part, **structs.asdict(each))
        for (part, was, names), (_, now, _) in zip(_other_parts(earlier), _other_parts(current), strict=True)
        for each in _differences(was, now, names)
        # An earlier release did not report these.
        if each.was or each.now or each.figure not in ("cash_out", *PREMIUM_AMOUNTS)
    ]


def _other_parts(report: NightlyReport) -> Iterator[tuple[str, Rows, tuple[str, ...]]]:
    """Yield the name, rows and figures to compare of each part of the report other than the day's own figures."""
    for part in ("previous", "month_to_date", "year_to_date"):
        yield part, {None: getattr(report, part).totals}, _HEADLINE
    yield "months", {month.key: month for month in report.months.rows}, ("drop", "counted_win", "variation_points")
    cash: dict[str | None, Struct] = {}
    for row in report.cash_watch.rows:
        key = row.key or f"{row.name}, {', '.join(row.tables)}"
        # Two patrons with no card may have had the same seat.
        cash[f"{key} ({len(cash) + 1})" if key in cash else key] = row
    yield "cash_watch", cash, ("cash_in", "cash_out", "chips_away", "chips_away_estimated")
    yield "premium", {None: report.premium} if report.premium else {}, PREMIUM_AMOUNTS
    yield "ratings", {rating.key: rating for rating in report.ratings}, ("handle", "theo_win", "actual_win")
    lines: Rows = {" ".join(filter(None, (line.table, line.account))): line for line in report.journal}
    yield "journal", lines, ("debit", "credit")


def _differences(was: Rows, now: Rows, names: Iterable[str]) -> list[ChangedFigure]:
    pairs = (
        ChangedFigure(
            key=key,
            figure=name,
            was=figure(was.get(key), name),
            now=figure(now.get(key), name),
            was_estimate=is_estimate(was.get(key), name),
            now_estimate=is_estimate(now.get(key), name),
        )
        for key in {**now, **was}
        for name in names
    )
    return [pair for pair in pairs if (pair.was, pair.was_estimate) != (pair.now, pair.now_estimate)]


def _findings_only_in(report: NightlyReport, other: NightlyReport) -> list[Finding]:
    shared = {finding["id"] for finding in other.findings}
    return [finding for finding in report.findings if finding["id"] not in shared]


def _entries_since(earlier: NightlyReport) -> tuple[list[Entry], int]:
    """List the new entries of the day, of earlier days and of the day's boxes, and count any that are left off."""
    day, seen = earlier.last, {head.book: head.sequence for head in earlier.heads}
    boxes, past_days = Box.objects.filter(day=day).values("pk"), PastDay.objects.filter(day__lte=day).values("pk")
    bearing = Entry.objects.filter(
        Q(gaming_day__lte=day) | Q(period__in=boxes) | Q(pk__in=past_days) | Q(reverses__in=past_days)
    )
    with_reason: list[Entry] = []
    others: list[Entry] = []
    how_many = 0
    for book, newest in sorted(books_touched(seen, date.min, day).items()):
        new = bearing.filter(book=book, sequence__range=(seen.get(book, 0) + 1, newest))
        new = new.select_related("book__table", "actor").order_by("sequence")
        with_reason += new.exclude(memo="")[: _MOST_WITH_A_REASON - len(with_reason)]
        others += new.filter(memo="")[: _MOST_OTHERS - len(others)]
        how_many += new.count()
    listed = sorted(with_reason + others, key=lambda entry: entry.pk)
    return listed, how_many - len(listed)


def _described(entry: Entry) -> NewEntry:
    table = getattr(entry.book, "table", None)
    return NewEntry(
        id=entry.pk,
        day=entry.gaming_day,
        table=table.code if table else None,
        kind=entry.kind,
        by=entry.actor.username if entry.actor else None,
        memo=entry.memo,
    )
