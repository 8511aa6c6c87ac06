"""Whether a box's win comes from keyed bets or from its counts, and keeping its postings true to that."""

from django.db.models import Q

from casino.core.errors import AgainstRules, WrongState
from casino.core.text import clean_reason
from casino.staff.roles import May
from ledger.journal import Stamp
from ledger.models import Entry, is_void
from tables.amendments import amend
from tables.custody.box_spans import span_of
from tables.custody.restating import (
    closer_of,
    posted_to_tray,
    restate_counts,
    unposted_differences,
    unrecorded_cash_minor,
)
from tables.kinds import EntryKind
from tables.models import Bet, Box, BuyIn, Marker
from tables.ratings import cash
from tables.ratings.play import overlapping
from tables.rules import Tracking
from tables.transaction import TableTransaction

_TAKEN_AS_RATED = "The box took cash and has no keyed bet, so its win is taken from its counts."


def has_bets(box: Box) -> bool:
    return Bet.objects.filter(hand__entry__period=box.pk, hand__void__hand=None).exists()


def _shows_unkeyed_play(box: Box) -> bool:
    """Say whether a box that has come off sold chips, and its tray has gained or lost what no record explains."""
    if closer_of(box) is None:
        return False
    in_box = Q(entry__period=box.pk)
    buy_ins, counted = BuyIn.objects.standing().filter(in_box), box.counts.standing().order_by("attempt").last()
    sold = buy_ins.filter(rating=None).exists() or Marker.objects.standing().filter(in_box).exists()
    if not sold and not (counted and counted.counted_minor):
        return False
    tray = sum(posted_to_tray(list(box.tray_counts.standing().select_related("entry"))).values())
    tray += sum(difference for count, _, difference in unposted_differences(box) if count.box_id)
    # What ratings have booked follows from this answer, so it must not decide it.
    of_ratings = sum(buy_ins.exclude(rating=None).values_list("amount_minor", flat=True))
    tray -= of_ratings
    # A buy-in that nobody keyed leaves the box over by just what the tray is short, and is no sign of play.
    return bool(tray) and not (counted and 0 < unrecorded_cash_minor(box) + of_ratings == -tray)


def _set(tx: TableTransaction, box: Box, tracking: Box.Tracking, memo: str) -> None:
    stamp = Stamp.of(box.entry)._replace(gaming_day=box.day, period=box.pk)
    amend(tx, box, stamp, memo, tracking=tracking.value)
    if box.pk == tx.table.box_id:
        tx.set_box(box)


def review_box(tx: TableTransaction, box: Box, memo: str) -> None:
    """Bring a box's tracking, its ratings' cash and its counts' postings into line with all that it now holds."""
    box.refresh_from_db(fields=["tracking"])
    if box.tracking != Box.Tracking.RATED:
        if has_bets(box):
            _set(tx, box, Box.Tracking.KEYED, memo)
        elif box.tracking != Box.Tracking.NO_PLAY:
            is_unkeyed = _shows_unkeyed_play(box)
            _set(tx, box, *((Box.Tracking.UNKEYED, _TAKEN_AS_RATED) if is_unkeyed else (Box.Tracking.KEYED, memo)))
    span = span_of(box)
    changed = cash.book(tx, span.on_at, span.off_at or tx.now, also=span)
    for each in sorted({box, *changed}, key=lambda each: each.number):
        restate_counts(tx, each, memo)


def set_tracking(
    tx: TableTransaction, box: Box, tracking: Tracking, *, reason: str | None = None, coming_off: bool = False
) -> None:
    """Say of a box with no keyed bet whether it had rated play, or no play at all.

    That nobody played is not known until the box is off, or `coming_off`.
    """
    May.COUNT_TRAY.require(tx.actor)
    if has_bets(box):
        if tracking is Tracking.BETS:
            return
        raise WrongState(
            "box_has_bets",
            "Box {number} has keyed bets. Change the table's tracking, which applies from the next box.",
            number=box.number,
        )
    if tracking is Tracking.BETS and not tx.table.is_baccarat:
        raise AgainstRules("invalid_rules", "A table of {game} is always rated.", game=tx.table.game)
    unpaid = Entry.objects.filter(~is_void(), period=box.pk, kind=EntryKind.UNPAID_COMMISSION)
    if tracking is Tracking.BETS and (entry := unpaid.first()):
        raise WrongState(
            "later_entries", "Entry {entry} is commission from rated play in this box; void it first.", entry=entry.pk
        ).with_details(entries=[entry.pk])
    span, rated = span_of(box), tracking is Tracking.RATINGS
    under = overlapping(span.on_at, span.off_at or tx.now).filter(table=tx.table).exclude(ended_at=span.on_at)
    if not rated and (rating := under.exclude(started_at=span.off_at or tx.now).first()):
        text = "Rating {rating} says that there was play under this box; void it first."
        raise WrongState("later_entries", text, rating=rating.pk).with_details(entries=[rating.pk])
    unplayed = Box.Tracking.NO_PLAY if coming_off or span.off_at else Box.Tracking.KEYED
    memo = clean_reason(reason) if reason else "Its play was rated." if rated else "Nobody played."
    _set(tx, box, Box.Tracking.RATED if rated else unplayed, memo)
    review_box(tx, box, memo)
