"""What a revision of a day's report changed since an earlier one."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import Q

from ledger.models import Entry
from reports.nightly.staleness import books_touched, heads_of
from tables.models import Box

# Entries with a reason are listed first, so that late play never crowds out a correction.
_MOST_WITH_A_REASON, _MOST_OTHERS = 450, 50
_HEADLINE = ("handle", "theo_win", "actual_win", "commission_outstanding", "drop", "counted_win", "over_short")

Body = dict[str, Any]
Rows = Mapping[Any, Body]


def changes_since(earlier: Body, current: Body, *, signed: bool) -> Body:
    """The figures and findings that differ, and the entries made in between that bear on them."""
    entries, more = _entries_since(earlier)
    return {
        "since_revision": earlier["revision"],
        "since_signed": signed,
        "figures": changed_figures(earlier, current),
        "other_figures": changed_elsewhere(earlier, current),
        "findings_added": _only_in(current, earlier),
        "findings_gone": _only_in(earlier, current),
        "entries": [_described(entry) for entry in entries],
        "more_entries": more,
    }


def changed_figures(earlier: Body, current: Body) -> list[Body]:
    """Those of the day, by table. One that the earlier release did not report is a change only if it is not zero."""
    was, now = ({None: body["totals"]} | _by_key(body["rows"]) for body in (earlier, current))
    found = _differences(was, now, current["totals"])
    return [each for each in found if each["figure"] in earlier["totals"] or Decimal(each["now"] or 0)]


def changed_elsewhere(earlier: Body, current: Body) -> list[Body]:
    """The main figures of the report's other parts."""
    return [
        {"part": part} | each
        for (part, was, names), (_, now, _) in zip(_other_parts(earlier), _other_parts(current), strict=True)
        for each in _differences(was, now, names)
    ]


def _other_parts(body: Body) -> Iterator[tuple[str, Rows, tuple[str, ...]]]:
    for part in ("previous", "month_to_date", "year_to_date"):
        yield part, {None: body[part]["totals"]}, _HEADLINE
    yield "months", _by_key(body["months"]["rows"]), ("drop", "counted_win", "variation_points")
    cash: dict[str, Body] = {}
    for row in body["cash_watch"]["rows"]:
        key = row["key"] or f"{row['name']}, {', '.join(row['tables'])}"
        # Two patrons with no card may have had the same seat.
        cash[f"{key} ({len(cash) + 1})" if key in cash else key] = row
    yield "cash_watch", cash, ("cash_in", "chips_away", "chips_away_estimated")
    yield "ratings", _by_key(body["ratings"]), ("handle", "theo_win", "actual_win")
    lines = {" ".join(filter(None, (line["table"], line["account"]))): line for line in body["journal"]}
    yield "journal", lines, ("debit", "credit")


def _by_key(rows: Iterable[Body]) -> dict[str | None, Body]:
    return {row["key"]: row for row in rows}


def _differences(was: Rows, now: Rows, names: Iterable[str]) -> list[Body]:
    return [
        {"key": key, "figure": name, "was": was.get(key, {}).get(name), "now": now.get(key, {}).get(name)}
        for key in {**now, **was}
        for name in names
        if was.get(key, {}).get(name) != now.get(key, {}).get(name)
    ]


def _only_in(body: Body, other: Body) -> list[Body]:
    shared = {finding["id"] for finding in other["findings"]}
    return [finding for finding in body["findings"] if finding["id"] not in shared]


def _entries_since(earlier: Body) -> tuple[list[Entry], int]:
    """List those filed on the day, on an earlier one or in the day's boxes, and count any that are left off."""
    day, seen = date.fromisoformat(earlier["to"]), heads_of(earlier)
    bearing = Entry.objects.filter(Q(gaming_day__lte=day) | Q(period__in=Box.objects.filter(day=day).values("pk")))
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


def _described(entry: Entry) -> Body:
    table = getattr(entry.book, "table", None)
    return {
        "id": entry.pk,
        "day": entry.gaming_day.isoformat(),
        "table": table and table.code,
        "kind": entry.kind,
        "by": entry.actor and entry.actor.username,
        "memo": entry.memo,
    }
