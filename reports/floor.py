"""An overview of every table, read in the same few queries however many tables there are."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from fractions import Fraction
from operator import attrgetter
from typing import Any

from django.db.models import BigIntegerField, Count, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.functional import cached_property

from casino.core.db.queries import columns, instance
from casino.core.money import round_half_away
from casino.core.text import natural_order
from ledger.models import Account, Entry, original_id
from tables.custody.box_spans import spans_of
from tables.custody.restating import net_into
from tables.kinds import AccountKind, EntryKind
from tables.models import RATED_TRACKING, Box, BoxCount, DayTotals, Hand, Occupancy, Rating, Table, TrayCount
from tables.ratings.play import open_ratings, overlapping, parts_of
from tables.rules import TableRules, Tracking

# For showing how far a shoe has gone: a hand takes just under five cards.
_HANDS_PER_DECK = 10


@dataclass
class RatedDay:
    """What is known so far of a table's rated boxes on one gaming day."""

    counted_boxes: int = 0
    uncounted_boxes: int = 0
    # Of the counted boxes only.
    win_minor: int = 0
    # From the ratings alone, in minor units. It is None while there are none.
    theo: Fraction | None = None

    @property
    def theo_minor(self) -> int | None:
        return None if self.theo is None else round_half_away(self.theo)


@dataclass(frozen=True, eq=False)
class TableOverview:
    """A table now, and its figures so far on one gaming day."""

    table: Table
    dealer: str | None
    shoe_number: int | None
    box_day: date | None
    table_rules: TableRules
    seats_taken: int
    last_hand: int
    tray_minor: int
    opener_minor: int
    drop_minor: int
    keyed_win_minor: int
    theo: float  # Of keyed bets, in minor units and not yet rounded.
    commission_owed_minor: int
    rated: RatedDay | None
    open_ratings: list[Rating]
    # The recorded cash that its counted boxes lack. A box that is over does not make up for one that is short.
    box_short_minor: int

    @property
    def awaits_count(self) -> bool:
        """Whether some of the day's win is unknown, because a rated box has yet to be counted."""
        return self.table.rated or bool(self.rated and self.rated.uncounted_boxes)

    @property
    def has_keyed_play(self) -> bool:
        """Whether it has keyed bets today, or would key any."""
        is_rated = (
            self.rated or self.table.rated or (not self.table.is_open and self.table_rules.tracking is Tracking.RATINGS)
        )
        return bool(self.theo or self.keyed_win_minor or not is_rated)

    @property
    def win_minor(self) -> int | None:
        """The part of the day's win that is known, if any: that of keyed bets and of counted rated boxes."""
        if self.awaits_count and not self.has_keyed_play and not (self.rated and self.rated.counted_boxes):
            return None
        return self.keyed_win_minor + (self.rated.win_minor if self.rated else 0)

    @property
    def theo_minor(self) -> int:
        return round_half_away(Fraction(self.theo))

    @property
    def usual_shoe_hands(self) -> int:
        return self.table_rules.decks * _HANDS_PER_DECK

    @cached_property
    def tray_is_low(self) -> bool:
        return self.table.is_open and not self.table.rated and self.tray_minor < self.opener_minor // 2

    @cached_property
    def order(self) -> object:
        return natural_order(self.table.code)


# Each table's last overview, and the state that it was read from. Between two requests, few tables have changed.
_last_seen: dict[int, tuple[object, TableOverview]] = {}


def _commission_owed_by_table() -> dict[int, int]:
    ious = Account.objects.filter(kind=AccountKind.COMMISSION_DUE, balance_minor__gt=0)
    # The second test repeats the first in the words of the partial index, so that the index is used.
    return dict(ious.exclude(balance_minor=0).values_list("book").annotate(total=Sum("balance_minor")))


def _tables_with_figures(ids: list[int], day: date) -> QuerySet[Table, Any]:
    table = OuterRef("pk")
    all_openers = TrayCount.objects.standing().filter(purpose=TrayCount.Purpose.OPENER)
    # As in `Records.recent`, so that a table's older openers are not read and sorted.
    last_original = all_openers.filter(table=OuterRef(table)).originals().values("pk")[:1]
    since = Coalesce(Subquery(last_original), 0, output_field=BigIntegerField())
    openers = all_openers.filter(table=table, pk__gte=since).in_order().reverse()
    seated = Occupancy.objects.filter(table=table, position__behind=False).values("table")
    today = DayTotals.objects.filter(table=table, day=day)
    return Table.objects.filter(pk__among=ids).values_list(
        *columns(Table),
        "dealer__username",
        "shoe__number",
        "box__day",
        Coalesce("shoe__rules__stored_terms", "rules__stored_terms"),
        Subquery(seated.annotate(how_many=Count("*")).values("how_many")),
        Subquery(Hand.objects.filter(shoe=OuterRef("shoe")).order_by("-number").values("number")[:1]),
        Subquery(Account.objects.filter(book=table, holder=0, kind=AccountKind.TRAY).values("balance_minor")),
        Subquery(openers.values(cash_minor=F("total_minor") - F("rolling_minor"))[:1]),
        *(Subquery(today.values(figure)) for figure in ("drop_minor", "win_minor", "theo_win")),
    )


def _wins_of_rated(box_ids: list[int]) -> Counter[int]:
    """Return, by box, what its counts have posted as game win, with the commission left unpaid under it."""
    in_boxes = Q(entry__period__among=box_ids)
    unpaid = Q(entry__kind__in=[EntryKind.UNPAID_COMMISSION, EntryKind.UNPAID_COMMISSION_VOIDED])
    wins = Counter[int]()
    wins.subtract(net_into(AccountKind.RATED_WIN, in_boxes, "entry__period"))
    wins.subtract(net_into(AccountKind.COMMISSION_INCOME, in_boxes & unpaid, "entry__period"))
    return wins


def _rated_days(ids: list[int], day: date, now: datetime) -> dict[int, RatedDay]:
    """Return the day so far of each of these tables that has had a rated box in it."""
    spans = spans_of(Box.objects.standing().filter(table__among=ids, day=day, tracking__in=RATED_TRACKING))
    if not spans:
        return {}
    days = defaultdict[int, RatedDay](RatedDay)
    counted = [span.box.pk for span in spans if span.off_at and not span.box.awaits_count]
    wins = _wins_of_rated(counted)
    for box, _, _ in spans:
        days[box.table_id].counted_boxes += box.pk in counted
        days[box.table_id].uncounted_boxes += box.pk not in counted
        days[box.table_id].win_minor += wins[box.pk]
    ratings = overlapping(min(span.on_at for span in spans), now).filter(table__among=list(days))
    for part in parts_of(ratings, spans, now=now):
        days[part.box.table_id].theo = (days[part.box.table_id].theo or 0) + part.theo_win
    return dict(days)


def _box_shortages(ids: list[int], day: date) -> Counter[int]:
    """Return, by table, how far the day's counted boxes are short, after any recount or correction."""
    counts = BoxCount.objects.filter(box__table__among=ids, box__day=day)
    rows = list(counts.values_list(original_id("entry__"), "box", "box__table"))
    shortages = Counter[int]()
    if rows:
        count_ids, table_of = [row[0] for row in rows], {box: table for _, box, table in rows}
        entries = Entry.objects.filter(Q(pk__among=count_ids) | Q(corrects__among=count_ids)).values("pk")
        short = net_into(AccountKind.OVER_SHORT, Q(entry__in=entries), "entry__period")
        for box, table in table_of.items():
            shortages[table] += max(0, short[box])
    return shortages


def _open_ratings(ids: list[int]) -> defaultdict[int, list[Rating]]:
    by_table = defaultdict(list)
    for rating in open_ratings().filter(table__among=ids).select_related("patron").order_by("started_at", "pk"):
        by_table[rating.table_id].append(rating)
    return by_table


def table_overviews(day: date, only: Table | None = None) -> list[TableOverview]:
    """Summarise each table, inside a `snapshot`. An unchanged table gives the same object as last time."""
    # An IOU can be paid at another table, which leaves this one's head as it was.
    owed = _commission_owed_by_table()
    heads = Table.objects.filter(withdrawn=False).values_list("pk", "book__head", "rated")
    # An open rating's theoretical win grows with no new entry, so a rated table is read again each minute.
    minute = (moment := timezone.now()).replace(second=0, microsecond=0)
    now = {
        pk: (day, head, owed.get(pk, 0), rated and minute) for pk, head, rated in heads if only is None or pk == only.pk
    }
    found = {pk: overview for pk, (then, overview) in _last_seen.copy().items() if now.get(pk) == then}
    changed = list(now.keys() - found.keys())
    rated_days, ratings = _rated_days(changed, day, moment), _open_ratings(changed)
    shortages = _box_shortages(changed, day)
    for row in _tables_with_figures(changed, day):
        table = instance(Table, row[: len(columns(Table))])
        dealer, shoe_number, box_day, table_rules, *figures = row[len(columns(Table)) :]
        figures = [figure or 0 for figure in (*figures, owed.get(table.pk))]
        figures += [rated_days.get(table.pk), ratings[table.pk], shortages[table.pk]]
        found[table.pk] = TableOverview(
            table, dealer, shoe_number, box_day, TableRules.from_json(table_rules), *figures
        )
        _last_seen[table.pk] = now[table.pk], found[table.pk]
    return sorted(found.values(), key=attrgetter("order"))
