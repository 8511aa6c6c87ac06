"""Opening, changing, pausing, moving and closing a rating, and what else a rated table takes with no seats."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from django.db import transaction

from casino.core.db.queries import fetch_one
from casino.core.errors import AgainstRules, NotFound, WrongState
from casino.core.house import currency
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Stamp
from ledger.models import Entry
from tables.amendments import amend
from tables.custody.box_spans import BoxSpan, spans_between
from tables.custody.history import stamp_with_no_box
from tables.custody.restating import closer_of, restate_counts
from tables.dealers import require_dealer
from tables.kinds import EntryKind
from tables.models import LONGEST_RATING, Box, BuyIn, Rating, TrayCount
from tables.patrons.cards import patron_with_card
from tables.patrons.people import card_ids_of
from tables.patrons.restrictions import Wanted, require_may_play
from tables.play.late import require_not_in_future
from tables.ratings import cash
from tables.ratings.play import open_ratings
from tables.transaction import TableTransaction, find_table, locked_tables, table_transaction

_MOST_BET_CHANGES = 200
_AMOUNTS = ("side_bet_minor", "cash_in_minor", "chips_in_minor", "chips_out_minor")
# A change to any of these can change the cash that ratings book.
_BEARS_ON_CASH = {"patron_id", "started_at", "ended_at", "cash_in_minor"}


def find_rating(rating_id: int) -> Rating:
    rating = fetch_one(Rating, "WHERE tables_rating.entry_id = %s", rating_id, related="entry")
    if rating is None:
        raise NotFound("unknown_rating", "There is no rating {rating_id}.", rating_id=rating_id)
    return rating


def draft_rating(tx: TableTransaction, **details: Any) -> Rating:
    """Return a rating that is not stored yet, checked against everything but the table's boxes."""
    May.RATE_PATRONS.require(tx.actor)
    values = _as_fields(tx, details)
    rating = Rating(table=tx.table, **values)
    for name, value in _with_usual_bets(tx, rating, values).items():
        setattr(rating, name, value)
    _require_possible_times(tx, rating)
    return rating


def bring_in_rating(tx: TableTransaction, **details: Any) -> None:
    """Enter a closed rating from a time when the table had no box. It books no cash, and is filed under today."""
    tx.post(EntryKind.RATING_OPENED, draft_rating(tx, brought_in=True, **details), stamp=stamp_with_no_box(tx))


def open_rating(tx: TableTransaction, *, average_bet_minor: int, **details: Any) -> Rating:
    """Enter a rating, which starts now and stays open unless its times are given.

    `details` are the fields of `Rating`, with the patron given by `card`.
    """
    rating = draft_rating(tx, **{"started_at": tx.now, "average_bet_minor": average_bet_minor} | details)
    if rating.ended_at is None:
        require_may_play(tx, rating.patron_id, Wanted.RATING)
    spans = _checked_spans(tx, rating)
    tx.post(EntryKind.RATING_OPENED, rating, stamp=tx.stamp_under(spans[0].box))
    follow_change(tx, rating, spans, f"Rating {rating.pk} was entered.", cash_changed=bool(rating.cash_in_minor))
    return rating


def change_rating(tx: TableTransaction, rating_id: int, *, whole_visit: bool = False, **details: Any) -> Rating:
    """Change an open rating. A new average bet applies from now on or, with `whole_visit`, from its start."""
    rating = _still_open(tx, rating_id)
    if "average_bet_minor" in details and not whole_visit and tx.now > rating.started_at:
        currency().check(bet_minor := details.pop("average_bet_minor"))
        details |= {} if bet_minor == rating.bets[-1][1] else _betting_from_now(tx, rating, bet_minor)
    if details.get("cash_in_minor") and "card" not in details:
        _book_further_cash(tx, rating, details["cash_in_minor"])
    was_paused, card, cash_in_minor = rating.is_paused, rating.patron_id, rating.cash_in_minor or 0
    revise(tx, rating, "", EntryKind.RATING_CHANGED, **details)
    if (rating.cash_in_minor or 0) > cash_in_minor:
        require_may_play(tx, rating.patron_id, Wanted.CHIPS)
    elif rating.patron_id != card or (was_paused and not rating.is_paused):
        require_may_play(tx, rating.patron_id, Wanted.RATING)
    return rating


def _book_further_cash(tx: TableTransaction, rating: Rating, total_minor: int) -> None:
    """Record cash that is added after a change of box as a buy-in now, since the first box cannot hold it."""
    spans = spans_under(rating, tx.now)
    if tx.table.rated and spans[0].box.is_rated and (closer := closer_of(spans[0].box)):
        # A buy-in under a later box lowers what is booked, until the rating's total catches up with it.
        came_off = closer.entry.original_id
        then = rating.buy_ins.filter(pk__lt=came_off).exclude(void__pk__lt=came_off)
        booked = max(sum(some.values_list("amount_minor", flat=True)) for some in (then, rating.buy_ins.standing()))
        keyed = cash.keyed_buy_ins([span.box for span in spans])
        known_minor = booked + sum(each.amount_minor for each in keyed if cash.in_visit(rating, each))
        if (further_minor := total_minor - max(known_minor, rating.cash_in_minor or 0)) > 0:
            record = BuyIn(patron_id=rating.patron_id, amount_minor=further_minor)
            cash.post_buy_in(tx, record, tx.stamp(), f"Cash added to rating {rating.pk}.")


def pause_rating(tx: TableTransaction, rating_id: int) -> Rating:
    rating = _still_open(tx, rating_id)
    if rating.is_paused:
        raise WrongState("rating_paused", "Rating {rating_id} is already paused.", rating_id=rating_id)
    return revise(tx, rating, "Paused.", EntryKind.RATING_CHANGED, **_betting_from_now(tx, rating, 0))


def resume_rating(tx: TableTransaction, rating_id: int) -> Rating:
    rating = _still_open(tx, rating_id)
    if not rating.is_paused:
        raise WrongState("rating_not_paused", "Rating {rating_id} is not paused.", rating_id=rating_id)
    require_may_play(tx, rating.patron_id, Wanted.RATING)
    changes = _betting_from_now(tx, rating, rating.latest_bet_minor)
    return revise(tx, rating, "Resumed.", EntryKind.RATING_CHANGED, **changes)


def close_rating(tx: TableTransaction, rating_id: int, *, memo: str = "Closed.", **details: Any) -> Rating:
    """Close a rating, by default now. An average bet given here is that of the whole visit."""
    return revise(tx, _still_open(tx, rating_id), memo, EntryKind.RATING_CHANGED, **{"ended_at": tx.now} | details)


@transaction.atomic
def move_rating(rating_id: int, *, code: str, actor: User | None, chips_minor: int | None = None) -> Rating:
    """Close a rating, and open one like it at another table. `chips_minor` is what the patron carries over."""
    source, target = find_rating(rating_id).table, find_table(code)
    if source == target:
        raise AgainstRules("same_table", "Rating {rating_id} is already at {table}.", rating_id=rating_id, table=target)
    list(locked_tables().filter(pk__in=[source.pk, target.pk]))
    with table_transaction(source, actor) as tx:
        was = close_rating(tx, rating_id, memo=f"Moved to {target}.", chips_out_minor=chips_minor)
    with table_transaction(target, actor) as tx:
        keeps_side_bet = target.is_baccarat and was.side_wager in tx.table.rules.table_rules.wagers
        return open_rating(
            tx,
            average_bet_minor=was.latest_bet_minor,
            patron_id=was.patron_id,
            moved_from_id=was.pk,
            chips_in_minor=chips_minor,
            side=was.side if target.is_baccarat else "",
            side_bet_minor=was.side_bet_minor if keeps_side_bet else 0,
            side_wager=was.side_wager if keeps_side_bet else "",
        )


def close_with_table(tx: TableTransaction) -> None:
    """Close and mark every rating that is still open at a table which is closing."""
    for rating in open_ratings().filter(table=tx.table).select_related("entry").order_by("pk"):
        stamp, ended_at = tx.stamp()._replace(custodian_id=None), max(rating.started_at, min(tx.now, rating.latest_end))
        changes = {"ended_at": ended_at.astimezone(UTC), "closed_with_table": True}
        amend(tx, rating, stamp, "Closed with its table.", EntryKind.RATING_CHANGED, **changes)


def follow_closer(tx: TableTransaction, box: Box, closer: Entry, now: datetime | None, memo: str) -> None:
    """Move the end of the ratings that a closer closed to its corrected time, or reopen them if it is void."""
    closers = tx.table.tray_counts.standing().filter(purpose=TrayCount.Purpose.CLOSER).in_order()
    last = closers.before(closer.original_id).last()
    since_opening = {"pk__gt": last.entry.original_id if last else 0, "pk__lt": closer.original_id}
    for rating in tx.table.ratings.standing().filter(closed_with_table=True, **since_opening).order_by("pk"):
        ended_at = now and max(rating.started_at, min(now, rating.started_at + LONGEST_RATING)).astimezone(UTC)
        if ended_at != rating.ended_at:
            # Under a clock that ran ahead, it reached into the boxes that came after the closer.
            spans = spans_between(tx.table.pk, rating.started_at, max(rating.latest_end, ended_at or rating.latest_end))
            amend(tx, rating, tx.stamp_under(box), memo, ended_at=ended_at, closed_with_table=now is not None)
            follow_change(tx, rating, spans, memo, cash_changed=bool(now and rating.cash_in_minor), filed_in=box.pk)


def revise(tx: TableTransaction, rating: Rating, memo: str, kind: EntryKind, **details: Any) -> Rating:
    """Change any of a rating's details, and whatever follows from them. A new average bet is the whole visit's."""
    values = _as_fields(tx, details)
    if "average_bet_minor" in values:
        values["bet_changes"] = [[at, was and values["average_bet_minor"]] for at, was in rating.bet_changes]
    draft = Rating(**{field.attname: getattr(rating, field.attname) for field in Rating._meta.fields} | values)
    values |= _with_usual_bets(tx, draft, values)
    changed = {name for name, value in values.items() if getattr(rating, name) != value}
    if changed:
        _require_possible_times(tx, draft)
    if changed and rating.brought_in:
        if draft.ended_at is None or spans_between(tx.table.pk, draft.started_at, draft.ended_at):
            text = "A rating that was brought in needs an end, and a time when {table} had no box. Void it instead."
            raise AgainstRules("rating_brought_in", text, table=tx.table)
        amend(tx, rating, Stamp.of(rating.entry), memo, kind, **values)
    elif changed:
        spans = {span.box.number: span for span in (*spans_under(rating, tx.now), *_checked_spans(tx, draft))}
        in_order, had_cash = [spans[number] for number in sorted(spans)], bool(rating.cash_in_minor)
        had_times = rating.started_at, min(rating.latest_end, tx.now)
        amend(tx, rating, tx.stamp_under(in_order[0].box), memo, kind, **values)
        cash_changed = bool(changed & _BEARS_ON_CASH and (had_cash or rating.cash_in_minor))
        memo = memo or f"Rating {rating.pk} was changed."
        follow_change(tx, rating, in_order, memo, cash_changed=cash_changed, had_times=had_times)
    return rating


def spans_under(rating: Rating, now: datetime) -> list[BoxSpan]:
    """Return the boxes that were on the table during a rating, from the one at its start."""
    until = max(min(rating.latest_end, now), rating.started_at + cash.LEEWAY)
    near = spans_between(rating.table_id, rating.started_at, until)
    first = cash.span_at_start(near, rating)
    later = [span for span in near if first and span.box.number > first.box.number and span.on_at <= rating.latest_end]
    return [first, *later] if first else []


def follow_change(
    tx: TableTransaction,
    rating: Rating,
    spans: list[BoxSpan],
    memo: str,
    *,
    cash_changed: bool,
    filed_in: int = 0,
    had_times: Iterable[datetime] = (),
) -> None:
    """Book a changed rating's cash, and have each day that it bears on worked out again.

    Its own entry is filed in the first of `spans`, unless `filed_in` gives another box's id.
    """
    made, days = tx.last_entry_id, {span.box.day for span in spans if span.box.pk == (filed_in or spans[0].box.pk)}
    # Chips bought a little before or after a rating are its drop, even in another box.
    times = [rating.started_at, min(rating.latest_end, tx.now), *had_times]
    since, until = min(times) - cash.LEAD, max(times) + cash.LEEWAY + cash.LEAD
    is_inside = spans and spans[0].on_at < since and spans[-1].off_at is None
    near = [] if is_inside else spans_between(tx.table.pk, since, until)
    for span in (*spans, *(span for span in near if span not in spans and span.box.is_rated)):
        box = span.box
        if box.day not in days:
            days.add(box.day)
            tx.post(EntryKind.RESTATED, stamp=tx.stamp_under(box), memo=memo, corrects=rating.pk)
        if cash_changed and box.is_rated and cash.book_in(tx, span):
            _restate_if_counted(tx, box, memo)
    tx.last_entry_id = made


def buy_in(tx: TableTransaction, amount_minor: int, *, card: str | None = None) -> BuyIn:
    """Sell chips at a rated table, to a patron who needs no seat."""
    require_dealer(tx)
    tx.require_rated("Record the buy-in at the patron's seat.")
    patron = patron_with_card(card, tx.journal) if card else None
    require_may_play(tx, patron.pk if patron else None, Wanted.CHIPS)
    record = BuyIn(patron=patron, amount_minor=amount_minor, counted_by_id=tx.counted_by_id)
    cash.post_buy_in(tx, record, tx.stamp())
    follow_buy_in(tx, record.patron_id)
    return record


def follow_buy_in(tx: TableTransaction, patron_id: int | None) -> None:
    """Take the buy-in just entered off what its patron's rating has booked."""
    made, at = tx.last_entry_id, tx.action_time
    if tx.is_rated(tx.stamp().period):
        theirs: dict[str, Any] = {"patron__in": card_ids_of([patron_id])} if patron_id else {"patron": None}
        for box in cash.book(tx, at, at, **theirs):
            _restate_if_counted(tx, box, f"Buy-in {made} was entered.")
    tx.last_entry_id = made


def _restate_if_counted(tx: TableTransaction, box: Box, memo: str) -> None:
    if box.tray_counts.exists():
        restate_counts(tx, box, memo)


def _still_open(tx: TableTransaction, rating_id: int) -> Rating:
    May.RATE_PATRONS.require(tx.actor)
    rating = find_rating(rating_id)
    if rating.ended_at or Entry.objects.filter(reverses=rating_id).exists():
        text = "Rating {rating_id} has been closed or voided. To change it, correct its entry."
        raise WrongState("rating_closed", text, rating_id=rating_id)
    return rating


def _betting_from_now(tx: TableTransaction, rating: Rating, bet_minor: int) -> dict[str, Any]:
    if len(rating.bet_changes) >= _MOST_BET_CHANGES:
        text = "A rating takes {most} changes of bet and pauses. Close this one, and open another."
        raise AgainstRules("too_many_changes", text, most=_MOST_BET_CHANGES)
    at = max(tx.now, rating.bets[-1][0]).astimezone(UTC)
    return {"bet_changes": [*rating.bet_changes, [at.isoformat(), bet_minor]]}


def _as_fields(tx: TableTransaction, details: dict[str, Any]) -> dict[str, Any]:
    """Check each detail by itself, and return them as a rating stores them."""
    values = dict(details)
    if "card" in values:
        card = values.pop("card")
        values["patron_id"] = patron_with_card(card, tx.journal).pk if card else None
    if "average_bet_minor" in values:
        currency().check(values["average_bet_minor"])
    for name in _AMOUNTS:
        currency().check(values.get(name) or 0, allow_zero=True)
    for name in ("started_at", "ended_at"):
        if at := values.get(name):
            require_not_in_future(tx, at)
            values[name] = at.astimezone(UTC)
    return values


def _with_usual_bets(tx: TableTransaction, rating: Rating, given: dict[str, Any]) -> dict[str, str]:
    """Return a rating's side and side bet, checked against the table and with their defaults."""
    if not tx.table.is_baccarat:
        if rating.side not in ("", Rating.Side.MIXED) or rating.side_bet_minor or rating.side_wager:
            text = "A rating at {game} has no side or side bet; give the whole stake as the average bet."
            raise AgainstRules("not_baccarat", text, game=tx.table.game)
        return {"side": ""}
    table_rules = tx.table.rules.table_rules
    wager = rating.side_wager or (table_rules.side_bets or ("tie",))[0]
    if wager in Rating.Side.values:
        raise AgainstRules("not_a_side_bet", "{wager} is a main bet, and not a side bet.", wager=wager)
    if given.get("side_wager"):
        table_rules.wager(wager)
    return {"side": str(rating.side or Rating.Side.MIXED.value), "side_wager": wager if rating.side_bet_minor else ""}


def _require_possible_times(tx: TableTransaction, rating: Rating) -> None:
    local, started_at, ended_at = tx.days.local, rating.started_at, rating.ended_at
    if ended_at and ended_at < started_at:
        text = "The rating ends at {end:%Y-%m-%d %H:%M}, before it starts at {start:%Y-%m-%d %H:%M}."
        raise AgainstRules("time_out_of_order", text, start=local(started_at), end=local(ended_at))
    if (ended_at or tx.now) - started_at > LONGEST_RATING:
        text = "A rating lasts up to 24 hours, and this one starts at {start:%Y-%m-%d %H:%M}. Give the time it ended."
        raise AgainstRules("rating_too_long", text, start=local(started_at))


def _checked_spans(tx: TableTransaction, rating: Rating) -> list[BoxSpan]:
    """Return the boxes that a rating is under, and refuse it if the table was closed."""
    local, started_at, ended_at = tx.days.local, rating.started_at, rating.ended_at
    spans = spans_under(rating, tx.now)
    if not spans:
        text = "{table} was not open at {time:%Y-%m-%d %H:%M}."
        raise WrongState("table_not_open", text, table=tx.table, time=local(started_at))
    came_off = [span.box for span in spans if span.off_at]
    closers = TrayCount.objects.standing().filter(box__in=came_off, purpose="closer") if came_off else ()
    for closer in closers:
        if ended_at is None or closer.occurred_at + cash.LEEWAY < ended_at:
            text = "{table} closed at {time:%Y-%m-%d %H:%M}, so the rating must end by then."
            raise WrongState("table_not_open", text, table=tx.table, time=local(closer.occurred_at))
    cards = card_ids_of([rating.patron_id]) if ended_at is None and rating.patron_id else []
    others = open_ratings().filter(table=tx.table, patron__in=cards) if cards else ()
    if other := next((other for other in others if other.pk != rating.pk), None):
        text = "{patron} already has rating {other} open at {table}."
        raise WrongState("rating_open", text, patron=other.patron, other=other.pk, table=tx.table)
    return spans
