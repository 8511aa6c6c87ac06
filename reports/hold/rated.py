"""Reading what the ratings and counts of rated boxes give, row by row."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from reports.hold.counted import CountsInScope, Flow
from reports.hold.estimates import RatedSums, sums_of
from reports.hold.scope import RATED_PLAY, Cut, RowKey, Scope
from tables.custody.box_spans import BoxSpan, spans_of
from tables.models import (
    LONGEST_RATING,
    RATED_TRACKING,
    Box,
    BuyIn,
    Marker,
    Rating,
    buying_person,
    person_of,
)
from tables.ratings.cash import LEAD, LEEWAY, Purchase, in_visit
from tables.ratings.play import Part, overlapping, parts_of


def ratings_under(spans: Sequence[BoxSpan]) -> list[Rating]:
    """Return the ratings that may have a part under these boxes, or own a buy-in in them."""
    since = min(span.on_at for span in spans) - LEEWAY
    until = max(span.off_at or span.on_at + 366 * LONGEST_RATING for span in spans) + LEAD
    return list(overlapping(since, until).filter(table__among={span.box.table_id for span in spans}).order_by("pk"))


def _rated_drop(spans: Sequence[BoxSpan], ratings: Iterable[Rating]) -> Counter[int]:
    """Return, by box, the chips that patrons bought or borrowed for visits which were rated.

    An unknown patron's buy-ins count only up to the cash in on the ratings that they may belong to.
    """
    theirs, drop = defaultdict(list), Counter[int]()
    for rating in ratings:
        theirs[rating.table_id, rating.person_id].append(rating)
    # By rating and box, so that a box's drop does not depend on which others are read with it.
    used = Counter[tuple[int | None, int]]()
    fields = ("entry__book", "entry__period", "who", "entry__occurred_at", "amount_minor")
    in_boxes = {"entry__period__among": [span.box.pk for span in spans]}
    buy_ins = BuyIn.objects.standing().filter(**in_boxes).annotate(who=buying_person())
    for box_id, rating_id, amount_minor in buy_ins.exclude(rating=None).values_list(fields[1], "rating", fields[-1]):
        drop[box_id] += amount_minor
        used[rating_id, box_id] += amount_minor
    markers = Marker.objects.standing().filter(**in_boxes).annotate(who=person_of())
    for table_id, box_id, *bought in (
        *buy_ins.filter(rating=None).in_order().values_list(*fields),
        *markers.values_list(*fields),
    ):
        purchase = Purchase(*bought)
        left_minor = purchase.amount_minor
        for rating in (rating for rating in theirs[table_id, purchase.patron_id] if in_visit(rating, purchase)):
            unused_minor = max(0, (rating.cash_in_minor or 0) - used[rating.pk, box_id])
            claimed = left_minor if purchase.patron_id else min(left_minor, unused_minor)
            used[rating.pk, box_id] += claimed
            left_minor -= claimed
        drop[box_id] += purchase.amount_minor - left_minor
    return drop


def rated_rows(
    scope: Scope, cuts: Collection[Cut], flows: Iterable[Flow], counts: CountsInScope
) -> dict[RowKey, RatedSums]:
    """Return the sums of the rated boxes in scope. Each box goes whole into one row of each cut, except by patron."""
    boxes = Box.objects.standing().filter(scope.on_table("table"), day__range=(scope.first, scope.last))
    spans = spans_of(boxes.filter(tracking__in=RATED_TRACKING)) if counts.has_rated_boxes else []
    if not spans:
        return {}
    ratings, parts, moved = ratings_under(spans), defaultdict(list), defaultdict[int | None, Counter[str]](Counter)
    for part in parts_of(ratings, spans):
        parts[part.box.pk].append(part)
    unpaid = defaultdict[int | None, Counter[int | None]](Counter)
    for flow in flows:
        moved[flow.box_id][flow.figure] += flow.amount_minor
        if flow.figure == "commission_left_unpaid":
            unpaid[flow.box_id][flow.patron_id] += flow.amount_minor
    rated_drop, rows = _rated_drop(spans, ratings), defaultdict[RowKey, RatedSums](RatedSums)
    for box, on_at, off_at in spans:
        sums, facts, amounts = sums_of(parts[box.pk]), counts.box(box.pk), moved[box.pk]
        sums.commission_assessed, sums.unknown_wins = amounts["commission_left_unpaid"], int(not facts.complete)
        if facts.complete:
            # Cash that is missing from the box still bought chips, so it was played.
            cash = (facts.counted_minor or 0) - amounts["markers_repaid_in_cash"] - min(0, amounts["over_short"])
            sums.seconds = round(((off_at or on_at) - on_at).total_seconds())
            sums.rated_drop = rated_drop[box.pk]
            sums.unrated_drop = max(0, cash + amounts["markers_issued"] - sums.rated_drop)
            sums.actual_win = amounts["rated_win"] + sums.commission_assessed
            sums.short_boxes, sums.shortage = int(bool(amounts["over_short"])), -amounts["over_short"]
        for cut in set(cuts) - {Cut.HOUR, Cut.PATRON}:
            rows[counts.cell_of_rated(box.pk, cut).row(cut, RATED_PLAY if cut is Cut.BET else None)].add(sums)
        for patron_id, theirs in _by_patron(parts[box.pk], sums, unpaid[box.pk]).items() if Cut.PATRON in cuts else ():
            rows[facts.cell.row(Cut.PATRON, patron_id)].add(theirs)
    return dict(rows)


def _by_patron(parts: Iterable[Part], whole: RatedSums, unpaid: Counter[int | None]) -> dict[int | None, RatedSums]:
    """Share a box's ratings among its patrons. The counts cannot say who won, and unrated drop is nobody's."""
    theirs = defaultdict(list)
    for part in parts:
        theirs[part.rating.person_id].append(part)
    found = {patron_id: sums_of(some) for patron_id, some in theirs.items()}
    if whole.unrated_drop:
        found.setdefault(None, RatedSums()).unrated_drop = whole.unrated_drop
    for patron_id, amount_minor in (+unpaid).items():
        found.setdefault(patron_id, RatedSums()).commission_assessed = amount_minor
    for sums in found.values():
        sums.unknown_wins = 1
    return found
