"""Cash at a rated table: buy-ins with no seat, and those that ratings book.

A rating's cash in is the visit's total, so it books only what the patron's recorded buy-ins lack.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Q

from casino.core.db.queries import among_sql, fetch_all, id_list
from casino.core.house import currency
from ledger.journal import Move, Stamp
from ledger.models import stands_sql
from ledger.versions import filing, net_moves, reversal
from tables.custody.box_spans import BoxSpan, spans_between
from tables.dealers import dealer_at
from tables.kinds import AccountKind, EntryKind
from tables.models import Box, BuyIn, BuyInVoid, Position, Rating, TrayCount, main_cards
from tables.ratings.play import overlapping
from tables.transaction import TableTransaction

# A patron buys in before the supervisor comes over, and times written on a card are rounded.
LEEWAY = timedelta(minutes=15)
# A patron's card ties an earlier buy-in to their visit, as when a supervisor is slow to come over.
LEAD = timedelta(hours=1)


class Purchase(NamedTuple):
    """Chips that a patron bought or borrowed. The patron is their main card, or None if they are not known."""

    patron_id: int | None
    at: datetime
    amount_minor: int


def post_buy_in(tx: TableTransaction, record: BuyIn, stamp: Stamp, memo: str = "", corrects: int | None = None) -> int:
    """Record a buy-in under the box of its stamp."""
    currency().check(record.amount_minor)
    move = Move(tx.journal.account(AccountKind.DROP_BOX, stamp.period or 0), tx.tray, record.amount_minor)
    tx.add_to_day(stamp.gaming_day, drop_minor=record.amount_minor)
    return tx.post(EntryKind.BUY_IN, record, [move], stamp=stamp, memo=memo, corrects=corrects)


def in_visit(rating: Rating, purchase: Purchase) -> bool:
    before, after = (LEAD, LEEWAY) if rating.patron_id else (LEEWAY, timedelta())
    is_then = rating.started_at - before <= purchase.at <= rating.latest_end + after
    return purchase.patron_id == rating.person_id and is_then


def cash_lacking(ratings: Iterable[Rating], buy_ins: Sequence[Purchase]) -> Counter[int]:
    """Return, by rating, the cash in that these buy-ins do not account for. No buy-in is used twice.

    An unknown patron's rating is matched with unknown patrons' buy-ins. Booking too little only makes unrated drop,
    while booking too much would make a shortage.
    """
    buy_ins = sorted(buy_ins, key=attrgetter("at"))
    unused, lacking = [buy_in.amount_minor for buy_in in buy_ins], Counter[int]()
    for rating in sorted(ratings, key=lambda rating: (rating.latest_end, rating.pk)):
        lacking[rating.pk] = rating.cash_in_minor or 0
        for index, buy_in in enumerate(buy_ins):
            if in_visit(rating, buy_in):
                used = min(unused[index], lacking[rating.pk])
                unused[index] -= used
                lacking[rating.pk] -= used
    return +lacking


def span_at_start(spans: Iterable[BoxSpan], rating: Rating) -> BoxSpan | None:
    """Return the box that was on the table when a rating began, or that went on just after."""
    near = [span for span in spans if span.overlaps(rating.started_at, rating.started_at + LEEWAY)]
    running = [span for span in near if span.off_at is None or rating.started_at < span.off_at]
    return running[0] if running else near[-1] if near else None


def _buy_ins_in(boxes: Iterable[Box], condition: str) -> list[BuyIn]:
    """Return these boxes' buy-ins in the order of events. Every change to a rating reads them, so this is plain SQL."""
    clauses = f"WHERE ledger_entry.period {among_sql()} AND {stands_sql('tables_buyin')} AND {condition}"
    found = fetch_all(BuyIn, clauses, id_list([box.pk for box in boxes]), related="entry")
    return sorted(found, key=lambda buy_in: buy_in.entry.original_id)


def keyed_buy_ins(boxes: Iterable[Box]) -> list[Purchase]:
    """Return the buy-ins in these boxes that no rating booked."""
    keyed = _buy_ins_in(boxes, "rating_id IS NULL")
    seated = Position.objects.in_bulk(ids) if (ids := {buy_in.position_id for buy_in in keyed} - {None}) else {}
    cards = [seated.get(each.position_id, each).patron_id for each in keyed]
    main = main_cards(set(filter(None, cards)))
    return [
        Purchase(main.get(card or 0), each.occurred_at, each.amount_minor)
        for card, each in zip(cards, keyed, strict=True)
    ]


def cash_due(span: BoxSpan) -> dict[int, Purchase]:
    """Return, by rating, the buy-in that it should have booked into this box, on the rating's own card."""
    table_id = span.box.table_id
    began = Q(started_at__gte=span.on_at - LEEWAY) & (Q(started_at__lte=span.off_at) if span.off_at else Q())
    ratings = list(
        Rating.objects.standing()
        .filter(began, table=table_id, cash_in_minor__gt=0, brought_in=False)
        .select_related("patron")
    )
    if not ratings or not span.box.is_rated:
        return {}
    since, until = span.on_at - LEEWAY - LEAD, max(rating.latest_end for rating in ratings) + LEEWAY
    near = spans_between(table_id, since, until)
    own = {each.pk: each for each in ratings if (first := span_at_start(near, each)) and first.box == span.box}
    buy_ins = keyed_buy_ins([each.box for each in near])
    if any(each.patron_id and each.at < span.on_at for each in buy_ins):
        # What a patron bought during a visit that began under an earlier box has been set against that visit.
        earlier = overlapping(since, span.on_at).filter(table=table_id, cash_in_minor__gt=0).exclude(pk__in=own)
        for rating in earlier.filter(patron__isnull=False, started_at__lt=span.on_at):
            until = min(rating.latest_end, span.on_at)
            buy_ins = [each for each in buy_ins if not (in_visit(rating, each) and each.at < until)]
    return {
        pk: Purchase(own[pk].patron_id, max(own[pk].started_at, span.on_at), amount_minor)
        for pk, amount_minor in cash_lacking(own.values(), buy_ins).items()
    }


def cash_booked(box: Box) -> dict[int, list[BuyIn]]:
    """Return the buy-ins that each rating has booked into a box."""
    booked = defaultdict(list)
    for buy_in in _buy_ins_in([box], "rating_id IS NOT NULL"):
        booked[buy_in.rating_id or 0].append(buy_in)
    return booked


def booked_twice_minor(box: Box) -> int:
    """Return the cash that ratings booked into a box beside a buy-in of the same amount, where only one has a card."""
    booked = [buy_in for some in cash_booked(box).values() for buy_in in some]
    unpaired, total_minor = keyed_buy_ins([box]), 0
    for buy_in in booked:
        for other in unpaired:
            is_alike = other.amount_minor == buy_in.amount_minor and abs(other.at - buy_in.occurred_at) <= LEAD
            if is_alike and bool(other.patron_id) != bool(buy_in.patron_id):
                unpaired.remove(other)
                total_minor += other.amount_minor
                break
    return total_minor


def book_in(tx: TableTransaction, span: BoxSpan) -> bool:
    """Make the ratings' buy-ins in one box what they should be, and say whether any changed."""
    due, booked, before = cash_due(span), cash_booked(span.box), tx.journal.book.last_sequence
    for rating_id in sorted({*due, *booked}):
        wanted, had, memo = due.get(rating_id), booked.get(rating_id, []), f"Cash in on rating {rating_id}."
        left_minor = wanted.amount_minor if wanted else 0
        for buy_in in had:
            if wanted and (buy_in.patron_id, buy_in.occurred_at) == wanted[:2] and buy_in.amount_minor <= left_minor:
                left_minor -= buy_in.amount_minor
            else:
                void_buy_in(tx, buy_in, memo)
        if wanted and left_minor:
            record = BuyIn(patron_id=wanted.patron_id, rating_id=rating_id, amount_minor=left_minor)
            record.counted_by = _count_after(span, wanted.at)
            stamp = tx.stamp(at=wanted.at)._replace(period=span.box.pk, custodian_id=dealer_at(tx.table, wanted.at))
            post_buy_in(tx, record, stamp, memo)
    return tx.journal.book.last_sequence > before


def _count_after(span: BoxSpan, at: datetime) -> TrayCount | None:
    if not span.box.tray_counts.exists():
        return None
    counts = span.box.tray_counts.standing().in_order()
    return counts.filter(Q(entry__occurred_at__gt=at) | Q(closes_box=True)).first()


def void_buy_in(tx: TableTransaction, buy_in: BuyIn, memo: str) -> None:
    """Reverse a buy-in, and take it off its day's drop."""
    entry, moves = buy_in.entry, reversal(net_moves(tx.journal, buy_in.entry))
    tx.post(EntryKind.BUY_IN_VOIDED, BuyInVoid(buy_in=buy_in), moves, **tx.voiding(entry, memo, filing(entry)))
    tx.add_to_day(entry.gaming_day, drop_minor=-buy_in.amount_minor)


def book(
    tx: TableTransaction, since: datetime, until: datetime, *, also: BoxSpan | None = None, **only: object
) -> list[Box]:
    """Book afresh the cash of the ratings that buy-ins between two times may belong to, and of those under `also`.

    `only` narrows the ratings that are looked at. Return the boxes that changed, whose counts must be restated.
    """
    ratings = list(overlapping(since - LEEWAY, until + LEAD).filter(table=tx.table, cash_in_minor__gt=0, **only))
    near = (
        spans_between(tx.table.pk, min(each.started_at for each in ratings), until + LEAD + LEEWAY) if ratings else []
    )
    spans = {span.box.number: span for span in (*(span_at_start(near, each) for each in ratings), also) if span}
    return [spans[number].box for number in sorted(spans) if book_in(tx, spans[number])]
