"""Ratings as patrons' visits: the day's play that each stands for, the chips that it bought, and how it ended."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from casino.core.days import ONE_DAY
from casino.core.models import GamingDay
from tables.custody.box_spans import spans_between, spans_of
from tables.models import (
    LONGEST_RATING,
    RATED_TRACKING,
    Box,
    BuyIn,
    Marker,
    MarkerPayment,
    Rating,
    buying_person,
    person_of,
)
from tables.ratings.cash import LEAD, LEEWAY, Purchase, in_visit
from tables.ratings.play import Part, overlapping, parts_of

# No box stays on its table for longer, and the bound lets the database use its index.
_LONGEST_BOX = 31 * ONE_DAY


@dataclass
class RatedVisit:
    """A rating that is under a rated box, and so is not a spot check."""

    rating: Rating
    table: str
    # Its play under rated boxes, in order. It has none yet under a box that is still on, until it is closed.
    parts: list[Part] = field(default_factory=list)
    # The ids of the buy-ins that it booked, and of those that it accounts for in part or whole.
    buy_in_ids: list[int] = field(default_factory=list)
    bought_minor: int = 0
    borrowed_minor: int = 0
    repaid_minor: int = 0

    def parts_on(self, day: date) -> list[Part]:
        return [part for part in self.parts if part.box.day == day]

    @property
    def house_win_minor(self) -> int | None:
        """What the patron lost over the whole visit, if the chips that they both started and left with are recorded."""
        rating = self.rating
        started_with = max(rating.cash_in_minor or 0, self.bought_minor) + (rating.chips_in_minor or 0)
        started_with += self.borrowed_minor
        if rating.chips_out_minor is None or not started_with or not rating.ended_at:
            return None
        return started_with - self.repaid_minor - rating.chips_out_minor

    def house_win_on(self, day: date) -> int | None:
        """Return the whole visit's result on the day of its last box. It is unknown on any other day."""
        return self.house_win_minor if self.parts and self.parts[-1].box.day == day else None


def rated_visits_on(day: GamingDay, table_id: int | None = None) -> list[RatedVisit]:
    """Return the rated visits that touch a gaming day or any of its boxes, in order. Each is read whole."""
    boxes = Box.objects.standing().filter(tracking__in=RATED_TRACKING, **{"table": table_id} if table_id else {})
    near = boxes.filter(day__range=(day.day - _LONGEST_BOX, day.day + ONE_DAY))
    tables = dict(near.values_list("table", "table__code").distinct())
    if not tables:
        return []
    own = spans_of(boxes.filter(day=day.day))
    since = min([day.starts_at, *(span.on_at for span in own)])
    until = max([day.ends_at, *(span.off_at or span.on_at + _LONGEST_BOX for span in own)])
    # Earlier and later ratings are read too, since a buy-in may be theirs.
    ratings = overlapping(since - LONGEST_RATING, until + LONGEST_RATING).filter(table__among=tables)
    by_table = defaultdict(list)
    for rating in ratings.select_related("patron").order_by("started_at", "pk"):
        by_table[rating.table_id].append(rating)
    visits = [visit for pk, some in by_table.items() for visit in _visits_at(tables[pk], some)]
    return [
        visit
        for visit in visits
        if visit.parts_on(day.day)
        or (visit.rating.started_at < day.ends_at and visit.rating.latest_end >= day.starts_at)
    ]


def _visits_at(code: str, ratings: Sequence[Rating]) -> Iterator[RatedVisit]:
    """Turn one table's ratings into visits, leaving out the spot checks."""
    since, until = ratings[0].started_at - LEAD, max(rating.latest_end for rating in ratings) + LEEWAY
    spans = spans_between(ratings[0].table_id, since, until)
    rated = [span for span in spans if span.box.is_rated]
    visits = {rating.pk: RatedVisit(rating, code) for rating in ratings}
    for part in parts_of(ratings, rated):
        visits[part.rating.pk].parts.append(part)
    under_way = any(span.off_at is None for span in rated)
    kept = {pk: each for pk, each in visits.items() if each.parts or (under_way and each.rating.ended_at is None)}
    _share_chips(kept, [span.box.pk for span in spans])
    yield from kept.values()


def _share_chips(visits: dict[int, RatedVisit], box_ids: Sequence[int]) -> None:
    """Give each visit the chips that its patron bought, borrowed and repaid in these boxes. None counts twice."""
    in_boxes, fields = {"entry__period__among": box_ids}, ("who", "entry__occurred_at", "amount_minor")
    buy_ins = BuyIn.objects.standing().filter(**in_boxes).annotate(who=buying_person())
    for pk, rating_id, amount_minor in buy_ins.filter(rating__among=visits).values_list("pk", "rating", "amount_minor"):
        visits[rating_id].buy_in_ids.append(pk)
        visits[rating_id].bought_minor += amount_minor
    keyed = buy_ins.filter(rating=None).in_order().values_list("pk", *fields)
    markers = Marker.objects.standing().filter(**in_boxes)
    payments = MarkerPayment.objects.standing().filter(means=MarkerPayment.Means.CHIPS, **in_boxes)
    lent, repaid = (
        map(Purchase._make, each.annotate(who=person_of()).values_list(*fields)) for each in (markers, payments)
    )
    share_purchases(visits.values(), ((pk, Purchase(*bought)) for pk, *bought in keyed), lent, repaid)


def share_purchases(
    visits: Iterable[RatedVisit],
    buy_ins: Iterable[tuple[int, Purchase]],
    markers: Iterable[Purchase],
    payments: Iterable[Purchase],
) -> None:
    """Share buy-ins, given with their ids, and markers and their repayments in chips, among one table's visits."""
    theirs = defaultdict[int | None, list[RatedVisit]](list)
    for visit in sorted(visits, key=lambda visit: (visit.rating.latest_end, visit.rating.pk)):
        theirs[visit.rating.person_id].append(visit)

    def during(purchase: Purchase) -> list[RatedVisit]:
        """Return the visits that a purchase may belong to, starting with any that had not yet ended."""
        near = [visit for visit in theirs[purchase.patron_id] if in_visit(visit.rating, purchase)]
        return sorted(near, key=lambda visit: visit.rating.latest_end < purchase.at)

    for pk, purchase in buy_ins:
        left_minor, candidates = purchase.amount_minor, during(purchase)
        for visit in candidates:
            if claimed := min(left_minor, max(0, (visit.rating.cash_in_minor or 0) - visit.bought_minor)):
                visit.buy_in_ids.append(pk)
                visit.bought_minor += claimed
                left_minor -= claimed
        # An unknown patron's buy-in belongs to a rating only as far as its cash in says so.
        if candidates and purchase.patron_id:
            candidates[0].bought_minor += left_minor
    for purchase in markers:
        for visit in during(purchase)[:1]:
            visit.borrowed_minor += purchase.amount_minor
    for payment in payments:
        # Chips that are handed back after a rating has ended are among its chips out.
        for visit in [
            each for each in during(payment) if each.rating.started_at <= payment.at <= each.rating.latest_end
        ][:1]:
            visit.repaid_minor += payment.amount_minor


def times_played(parts: Sequence[Part]) -> list[tuple[datetime, datetime]]:
    """Return when each stretch of these parts began and ended. A pause is in none."""
    return [(stretch.since, stretch.until) for part in parts for stretch in part.stretches]
