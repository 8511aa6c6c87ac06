"""Files of ratings. One from a time when its table had no box is brought in, and any other is entered as usual."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import date, datetime
from typing import Any

from django.utils.translation import gettext_lazy as _

from casino.core.days import ONE_DAY, Days
from casino.core.text import counted, lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from tables.baccarat import MAIN_BETS, SIDE_BETS
from tables.corrections.entries import void_entry
from tables.custody.box_spans import spans_between
from tables.files.imports.register import OpenPart
from tables.files.records import patrons
from tables.files.records.fields import Amount, Choice, Field, Moment, Row
from tables.files.records.kind import Kind, Match, standing_in, void_moneyless, voided_since_import
from tables.files.records.tables import TABLE_FIELD, by_table
from tables.files.sheets.dates import parse_written_time
from tables.files.sheets.findings import too_large
from tables.files.sheets.headers import squeezed
from tables.kinds import EntryKind
from tables.models import LONGEST_RATING, ImportPart, Patron, Rating, Table
from tables.ratings import actions
from tables.ratings.cash import LEEWAY
from tables.transaction import table_transaction

# An end that is this much earlier on the clock than its start is after midnight, and not a slip.
_HALF_A_DAY = ONE_DAY / 2
# Each of these works its box's cash and counts out again, while the table waits.
MOST_UNDER_BOXES = 2000

_SIDES = {word: side for side in Rating.Side.values for word in (side, side[0])} | {"both": "mixed"}
_SIDE_BETS = {
    squeezed(word): name
    for name, wager in ({"tie": MAIN_BETS["tie"]} | SIDE_BETS).items()
    for word in (name, wager.title)
}
# Each field's name on a `Rating`.
_DETAILS = {"started_at": "started_at", "ended_at": "ended_at", "on": "side", "side_on": "side_wager"} | {
    name: f"{name}_minor" for name in ("average_bet", "side_bet", "cash_in", "chips_in", "chips_out")
}
# What `match` adds to a new row if its table had no box at the time.
_HAS_NO_BOX = "has no box"


def _details(row: Row) -> dict[str, Any]:
    return {detail: row[name] for name, detail in _DETAILS.items() if name in row}


class Ratings(Kind):
    name = "ratings"
    title = _("Ratings")
    noun, total = "rating", "average bets"
    permission = May.RATE_PATRONS
    most_rows = 100_000
    fields = (
        TABLE_FIELD,
        patrons.card_field(required=False),
        Moment(
            "started_at",
            "start started starttime timein in from begin",
            _("The date and time at which the patron began to play."),
            "2025-11-03 20:00",
            required=True,
        ),
        Moment(
            "ended_at",
            "end ended endtime timeout out to stop",
            _("The date and time at which they stopped."),
            "2025-11-03 21:30",
            required=True,
        ),
        Amount("average_bet", "avgbet avebet average avg", _("Their average bet."), "100", required=True, total=total),
        Choice(
            "on",
            "side usualside",
            _("At baccarat, their usual side: banker, player or mixed."),
            "banker",
            words=_SIDES,
            offered="banker, player or mixed",
        ),
        Amount("cash_in", "cash buyin cashbuyin", _("The cash that they bought in for."), "1000", allow_zero=True),
        Amount("chips_in", "chipin", _("The chips that they brought."), "0", allow_zero=True),
        Amount("chips_out", "chipout walk walkwith", _("The chips that they left with."), "850", allow_zero=True),
        Amount("side_bet", "avgsidebet averagesidebet", _("Their average side bet."), allow_zero=True),
        Choice("side_on", "sidewager", _("Which side bet that was."), words=_SIDE_BETS, offered="a side bet"),
        Field("date", "ratingdate playdate", _("The calendar date of the start, where the two times have no dates.")),
    )

    def prepare(self, cells: dict[str, str]) -> None:
        day, start, end = cells["date"], *(parse_written_time(cells[name]) for name in ("started_at", "ended_at"))
        for name, written in (("started_at", start), ("ended_at", end)):
            if day and written and written.clock is not None and not written.has_date:
                cells[name] = f"{day} {cells[name]}"
        # Only a row whose end took the start's date keeps its date.
        cells["date"] = day if end and not end.has_date else ""

    def finish_row(self, row: Row) -> None:
        if row.pop("date", None) and row["ended_at"] < row["started_at"] - _HALF_A_DAY:
            row["ended_at"] += ONE_DAY

    def identity(self, row: Row) -> Hashable:
        # Two patrons with no card can have ratings that are alike in every way.
        return (lookup_key(row["table"]), lookup_key(row["patron"]), row["started_at"]) if "patron" in row else row.line

    def match(self, rows: Sequence[Row], found: Match, actor: User | None) -> None:
        known, days = patrons.stored_patrons(rows), Days()
        days.load_around(row["started_at"] for row in rows)
        for table, its_rows in by_table(rows, found).items():
            since, until = min(row["started_at"] for row in its_rows), max(row["ended_at"] for row in its_rows)
            spans, box_days = spans_between(table.pk, since, until + LEEWAY), _days_with_a_box(table)
            for row in self._not_stored(table, its_rows, known, found):
                start, end = row["started_at"], row["ended_at"] + LEEWAY
                if days.at(start).day not in box_days and not any(span.overlaps(start, end) for span in spans):
                    row[_HAS_NO_BOX] = True
                else:
                    row.pop(_HAS_NO_BOX, None)
                found.new.append(row)
                patrons.note_if_new(row, known, found)
        if (how_many := sum(_HAS_NO_BOX not in row for row in found.new)) > MOST_UNDER_BOXES:
            text = "A file holds up to {most:,} ratings from days that Pitbook counts, and this has {n:,}; split it."
            raise too_large(text, most=MOST_UNDER_BOXES, n=how_many)
        if how_many := len(found.new) - how_many:
            note = "From before Pitbook, and so in patrons' histories but in no table's figures: {ratings}"
            found.notes.add(note, ratings=counted(how_many, "rating"))

    def _not_stored(self, table: Table, rows: Sequence[Row], known: dict[str, Patron], found: Match) -> Iterator[Row]:
        """Yield one table's new rows, and refuse any that would count a patron's play there twice."""
        times = min(row["started_at"] for row in rows) - LONGEST_RATING, max(row["ended_at"] for row in rows)
        stored = defaultdict[tuple[object, datetime], list[Rating]](list)
        # Each person's visits, in order: the start, the end, and what to call it.
        visits = defaultdict[object, list[tuple[datetime, datetime, str]]](list)
        for rating in table.ratings.standing().filter(started_at__range=times).select_related("patron"):
            stored[rating.person_id, rating.started_at.replace(microsecond=0)].append(rating)
            insort(visits[rating.person_id], (rating.started_at, rating.latest_end, f"rating {rating.pk}"))
        voided = defaultdict[tuple[object, datetime], list[Rating]](list)
        for rating in voided_since_import(Rating).filter(table=table, started_at__range=times).select_related("patron"):
            voided[rating.person_id, rating.started_at].append(rating)
        for row in rows:
            patron, start, end = patrons.patron_of(row, known), row["started_at"], row["ended_at"]
            person = patron.person_id if patron else lookup_key(row.get("patron", "")) or None
            alike = [each for each in stored[person, start] if person or not _differences(each, row)]
            if alike:
                stored[person, start].remove(alike[0])
                self.contradicts(row, _differences(alike[0], row), found, f"Rating {alike[0].pk}")
            elif same := [each for each in voided.get((person, start), ()) if not _differences(each, row)]:
                voided[person, start].remove(same[0])
                found.leave_void(row)
            elif person and (other := _overlapping(visits[person], start, end)):
                found.refuse(row, "It covers the same patron, table and time as {other}.", other=other)
            else:
                insort(visits[person], (start, end, f"line {row.line}"))
                yield row

    def rehearse(self, found: Match, actor: User | None) -> None:
        for table, rows in by_table(found.new, found).items():
            with table_transaction(table, actor) as tx:
                for row in (row for row in rows if _HAS_NO_BOX in row):
                    with found.refusing(row):
                        actions.draft_rating(tx, **_details(row))
            found.rehearse([row for row in rows if _HAS_NO_BOX not in row], lambda row: _enter(row, actor))

    def store(self, found: Match, part: OpenPart, actor: User | None) -> Sequence[str]:
        for table, rows in by_table(found.new, found).items():
            older = [row for row in rows if _HAS_NO_BOX in row]
            with table_transaction(table, actor) as tx:
                for row, patron_id in zip(older, patrons.ids_of(older, tx.journal), strict=True):
                    actions.bring_in_rating(tx, patron_id=patron_id, **_details(row))
            for row in (row for row in rows if _HAS_NO_BOX not in row):
                _enter(row, actor)
        return ()

    def undo_part(self, part: ImportPart, actor: User | None, reason: str) -> None:
        void_moneyless(part, Rating.objects.filter(brought_in=True), EntryKind.RATING_VOIDED, actor, reason)
        for rating_id in standing_in([part], Rating).order_by("-pk").values_list("pk", flat=True):
            void_entry(rating_id, actor, reason=reason)


def _days_with_a_box(table: Table) -> set[date]:
    return set(table.boxes.standing().values_list("day", flat=True))


def _differences(rating: Rating, row: Row) -> dict[str, Any]:
    """Return a stored rating's value of each field in which a row differs from it. A file's times are whole seconds."""
    stored = {name: getattr(rating, detail) for name, detail in _DETAILS.items() if name in row}
    stored |= {name: stored[name].replace(microsecond=0) for name in ("started_at", "ended_at") if stored[name]}
    return {name: value for name, value in stored.items() if value not in (row[name], "")}


def _overlapping(visits: list[tuple[datetime, datetime, str]], start: datetime, end: datetime) -> str | None:
    """Name a visit that shares more of this time than rounded times would explain."""
    near = visits[bisect_left(visits, (start - LONGEST_RATING,)) : bisect_left(visits, (end,))]
    for since, until, name in near:
        shared = min(end, until) - max(start, since)
        if shared > min(LEEWAY, (end - start) / 2):
            return name
    return None


def _enter(row: Row, actor: User | None) -> None:
    with table_transaction(row["table"], actor) as tx:
        actions.open_rating(tx, card=row.get("patron"), **_details(row))
