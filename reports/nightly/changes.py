"""What a revision of a day's report changed."""

from typing import Any

from django.db.models import Max, Q

from ledger.models import Entry
from tables.models import Box

_MOST_ENTRIES_LISTED = 50

Body = dict[str, Any]


def changes_since(previous: Body, current: Body) -> Body:
    """The figures that differ, and the entries that were made for the day in between."""
    was, now = _by_key(previous), _by_key(current)
    figures = [
        {"key": key, "figure": name, "was": was.get(key, {}).get(name), "now": now.get(key, {}).get(name)}
        for key in now | was
        for name in current["totals"]
        if was.get(key, {}).get(name) != now.get(key, {}).get(name)
    ]
    seen = {head["book"]: head["sequence"] for head in previous["heads"]}
    boxes = Box.objects.filter(day=current["from"]).values("pk")
    of_the_day = Entry.objects.filter(Q(gaming_day=current["from"]) | Q(period__in=boxes))
    listed: list[Entry] = []
    how_many = 0
    for book, last in of_the_day.values_list("book").annotate(last=Max("sequence")).order_by("book"):
        if last > seen.get(book, 0):
            new = of_the_day.filter(book=book, sequence__gt=seen.get(book, 0)).order_by("sequence")
            listed += new.select_related("book__table", "actor")[: _MOST_ENTRIES_LISTED - len(listed)]
            how_many += new.count()
    return {
        "since_revision": previous["revision"],
        "figures": figures,
        "findings_added": _only_in(current, previous),
        "findings_gone": _only_in(previous, current),
        "entries": [_described(entry) for entry in listed],
        "more_entries": how_many - len(listed),
    }


def _only_in(body: Body, other: Body) -> list[Body]:
    shared = {finding["id"] for finding in other["findings"]}
    return [finding for finding in body["findings"] if finding["id"] not in shared]


def _by_key(body: Body) -> dict[str | None, Body]:
    return {None: body["totals"]} | {row["key"]: row for row in body["rows"]}


def _described(entry: Entry) -> Body:
    table = getattr(entry.book, "table", None)
    return {
        "id": entry.pk,
        "table": table and table.code,
        "kind": entry.kind,
        "by": entry.actor and entry.actor.username,
        "memo": entry.memo,
    }
