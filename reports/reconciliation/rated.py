"""Checks of rated play: what the counts put into game win, the cash that ratings booked, and the ratings themselves."""

from collections.abc import Iterator
from datetime import date

from django.db.models import Q
from django.utils import timezone

from casino.core.days import ONE_DAY
from ledger.findings import Finding, fault, money, warning
from ledger.models import Transfer
from reports.hold.scope import Scope
from reports.reconciliation.custody import boxes_in
from tables.custody.box_spans import BoxSpan, spans_of
from tables.custody.restating import misposted_win
from tables.custody.tracking import has_bets
from tables.kinds import AccountKind
from tables.models import Bet, Box, Hand, Rating, Shoe, Table
from tables.patrons.cards import mention
from tables.ratings import cash
from tables.ratings.actions import spans_under


def _has_imported_bets(span: BoxSpan) -> bool:
    """Say whether a log has bets from a box's time on its table. One with no times belongs to no shift."""
    box, on_at, off_at = span
    during = Q(entry__occurred_at__gte=on_at) & (Q(entry__occurred_at__lte=off_at) if off_at else Q())
    when = (during & ~Q(entry__shift="")) | Q(entry__shift="", entry__gaming_day=box.day)
    near = {
        "table": box.table_id,
        "first_day__range": (box.day - ONE_DAY, off_at.date() + ONE_DAY if off_at else date.max),
    }
    hands = Hand.objects.standing().filter(when, shoe__in=Shoe.objects.filter(imported=True, **near))
    return Bet.objects.filter(hand__in=hands).exists()


def check_rated_boxes(scope: Scope) -> Iterator[Finding]:
    """Check each box that is rated or has posted a rated win, and ask about any that was only taken as rated."""
    if not (boxes := boxes_in(scope)):
        return
    to_win = Q(debit__kind=AccountKind.RATED_WIN) | Q(credit__kind=AccountKind.RATED_WIN)
    posted = Transfer.objects.filter(to_win, scope.entries("entry__")).values_list("entry__period", flat=True)
    with_win = set(posted.distinct())
    for span in spans_of(box for pk, box in boxes.items() if box.is_rated or pk in with_win):
        box = span.box
        for entry, amount_minor in misposted_win(box):
            text = "Count {entry_id} has {amount} wrongly divided between game win and over/short."
            yield fault("count_wrong", text, entry.pk, facts=("win", amount_minor), amount=money(abs(amount_minor)))
        if box.is_rated and has_bets(box):
            yield fault(
                "state_wrong", "Box {box} is rated, but has keyed bets.", box.pk, facts=("bets",), box=box.number
            )
        due = {rating_id: buy_in.amount_minor for rating_id, buy_in in cash.cash_due(span).items()}
        booked = {pk: sum(each.amount_minor for each in some) for pk, some in cash.cash_booked(box).items()}
        for rating_id in sorted({rating_id for rating_id, _ in due.items() ^ booked.items()}):
            text = "Rating {entry_id} booked {booked} into box {box}, where its cash in calls for {due}."
            amounts = {"booked": money(booked.get(rating_id, 0)), "due": money(due.get(rating_id, 0))}
            yield fault("rating_cash_wrong", text, rating_id, facts=(box.pk,), box=box.number, **amounts)
        if box.is_rated and _has_imported_bets(span):
            text = (
                "Box {box} of {day} is rated, and a log has added bets from its time, so their win counts twice. "
                "Void those hands, or say that the box had no rated play."
            )
            yield warning("play_counted_twice", text, box.day, box.pk, box=box.number)
        if box.tracking == Box.Tracking.UNKEYED:
            text = (
                "Box {box} of {day} took cash and has no keyed bet, so its win is taken from its counts. "
                "A pit boss should say whether its play was rated, or there was none."
            )
            yield warning("bets_not_keyed", text, box.day, box.pk, box=box.number)


def check_ratings(table: Table, scope: Scope) -> Iterator[Finding]:
    """Warn of each rating that nobody closed, and of two that cover one patron at one table at the same time."""
    # A corrected start can put a rating under another day's box than its entry was filed with.
    near = table.ratings.standing().filter(entry__gaming_day__range=(scope.first - ONE_DAY, scope.last + ONE_DAY))
    if not near.exists():
        return
    ratings = list(near.filter(scope.entries("entry__")).select_related("entry", "patron"))
    for rating in near.filter(Q(closed_with_table=True) | Q(ended_at=None)).select_related("entry").order_by("pk"):
        days = (span.box.day for span in spans_under(rating, timezone.now()))
        day = next(days, rating.entry.gaming_day)
        if rating.closed_with_table:
            text = (
                "Rating {entry_id} was left open, and closed with its table. Correct its end if the patron left sooner."
            )
            yield warning("rating_left_open", text, day, rating.pk)
        elif rating.ended_at is None and rating.latest_end < timezone.now():
            text = (
                "Rating {entry_id} is still open, and has stopped counting after 24 hours. Close it with its real end."
            )
            yield warning("rating_left_open", text, day, rating.pk, facts=("open",))
    # For each patron, the rating that runs latest of those that began before the one in hand.
    latest: dict[int | None, Rating] = {}
    for later in sorted((rating for rating in ratings if rating.patron_id), key=lambda r: (r.started_at, r.pk)):
        earlier = latest.get(later.person_id)
        if earlier is None or earlier.latest_end < later.latest_end:
            latest[later.person_id] = later
        if earlier and later.started_at + cash.LEEWAY < earlier.latest_end:
            text = "Ratings {other} and {entry_id} cover patron {card} at the same time, so that play may count twice."
            params = {"other": earlier.pk, "card": mention(later.patron_id or 0)}
            yield warning("ratings_overlap", text, later.entry.gaming_day, later.pk, facts=(earlier.pk,), **params)
