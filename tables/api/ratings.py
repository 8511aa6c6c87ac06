"""The API's routes for ratings, and for buy-ins at a rated table."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from casino.api.fields import Body, MomentField, MoneyField, Paging, newest_first
from casino.api.operations import Done, Routes
from casino.staff.models import User
from casino.staff.roles import May
from ledger.models import is_void
from tables import models, setup
from tables.api.fields import PatronField, TextOrNullField, WagerField
from tables.api.seats import Timed
from tables.patrons.cards import find_patron
from tables.play.late import as_of
from tables.ratings import actions
from tables.ratings.play import open_ratings, play_of
from tables.transaction import find_table, table_transaction

routes = Routes("Ratings")


class Rating(serializers.Serializer):
    id = serializers.IntegerField(source="rating.pk")
    table = serializers.CharField(source="rating.table.code")
    patron = serializers.CharField(source="rating.patron", allow_null=True)
    rated_by = serializers.CharField(source="rating.entry.actor", allow_null=True)
    started_at = MomentField(source="rating.started_at")
    ended_at = MomentField(source="rating.ended_at", allow_null=True)
    paused = serializers.BooleanField(source="rating.is_paused")
    closed_with_table = serializers.BooleanField(source="rating.closed_with_table")
    brought_in = serializers.BooleanField(
        source="rating.brought_in", help_text="It is from before Pitbook, and is in no table's figures."
    )
    void = serializers.BooleanField(source="rating.voided")
    average_bet = MoneyField(source="rating.latest_bet_minor", help_text="The latest, if it has changed.")
    on = TextOrNullField(source="rating.side")
    side_bet = MoneyField(source="rating.side_bet_minor")
    side_on = TextOrNullField(source="rating.side_wager")
    cash_in = MoneyField(source="rating.cash_in_minor", allow_null=True)
    chips_in = MoneyField(source="rating.chips_in_minor", allow_null=True)
    chips_out = MoneyField(source="rating.chips_out_minor", allow_null=True)
    hands = serializers.IntegerField(source="play.hands", help_text="So far, while it is open.")
    handle = MoneyField(source="play.handle_minor", help_text="An estimate.")
    theo_win = MoneyField(source="play.theo_win_minor", help_text="An estimate.")
    spot_check = serializers.BooleanField(
        source="play.is_spot_check", help_text="The table keyed its bets, so this changes no figure."
    )


def _views(ids: Sequence[int]) -> list[dict[str, Any]]:
    found = models.Rating.objects.select_related("table", "patron", "entry__actor").annotate(voided=is_void())
    ratings = found.in_bulk(ids)
    plays = play_of(list(ratings.values()), timezone.now())
    return [{"rating": ratings[pk], "play": plays[pk]} for pk in ids]


def _done(rating: models.Rating, entry_id: int | None) -> Done:
    return Done(_views([rating.pk])[0], entry_id)


class RatingDetails(Body):
    patron = PatronField(source="card", required=False, allow_null=True, help_text="Omit for an unknown patron.")
    average_bet = MoneyField(source="average_bet_minor", required=False)
    on = serializers.ChoiceField(
        models.Rating.Side.values, source="side", required=False, help_text="At baccarat; by default mixed."
    )
    side_bet = MoneyField(source="side_bet_minor", required=False, allow_zero=True, help_text="The average a hand.")
    side_on = WagerField(source="side_wager", required=False, help_text="By default the table's first, or else tie.")
    cash_in = MoneyField(
        source="cash_in_minor",
        required=False,
        allow_null=True,
        allow_zero=True,
        help_text="The visit's total. It books only what the patron's buy-ins lack.",
    )
    chips_in = MoneyField(source="chips_in_minor", required=False, allow_null=True, allow_zero=True)


class RatingEnd(RatingDetails):
    ended_at = MomentField(required=False)
    chips_out = MoneyField(source="chips_out_minor", required=False, allow_null=True, allow_zero=True)


class NewRating(RatingEnd):
    average_bet = MoneyField(source="average_bet_minor")
    started_at = MomentField(required=False, help_text="By default now.")
    ended_at = MomentField(required=False, allow_null=True, help_text="Without it, the rating stays open.")


@routes.post("tables/<str:code>/ratings", may=May.RATE_PATRONS, takes=NewRating, answers=Rating, status=201)
def open_rating(user: User, code: str, **details: Any) -> Done:
    """Rate a patron.

    At a table that keys its bets, a rating is a spot check and changes no figure.
    """
    with table_transaction(code, user) as tx:
        rating = actions.open_rating(tx, **details)
    return _done(rating, rating.pk)


class RatingQuery(Paging):
    table = serializers.CharField(required=False)
    pit = serializers.CharField(required=False, max_length=32)
    patron = PatronField(required=False)
    open = serializers.BooleanField(source="only_open", default=False, help_text="List only those that are open.")


class RatingList(serializers.Serializer):
    ratings = Rating(many=True, help_text="Newest first, without voided ones.")


@routes.get("ratings", may=May.SEE_BOOKS, takes=RatingQuery, answers=RatingList)
def list_ratings(
    user: User, *, only_open: bool, table: str = "", pit: str = "", patron: str = "", **paging: Any
) -> dict[str, Any]:
    """List ratings."""
    found = open_ratings() if only_open else models.Rating.objects.standing()
    found = found.filter(table=find_table(table)) if table else found
    found = found.filter(table__pit=setup.clean_pit(pit)) if pit else found
    found = found.filter(patron__in=find_patron(patron).card_ids()) if patron else found
    return {"ratings": _views([rating.pk for rating in newest_first(found, **paging)])}


@routes.get("ratings/<id:id>", may=May.SEE_BOOKS, answers=Rating)
def get_rating(user: User, id: int) -> dict[str, Any]:
    """A rating, with its hands and theoretical win."""
    return _views([actions.find_rating(id).pk])[0]


def _act(action: Any, user: User, rating_id: int, **details: Any) -> Done:
    with table_transaction(actions.find_rating(rating_id).table, user) as tx:
        rating = action(tx, rating_id, **details)
    return _done(rating, tx.last_entry_id)


class RatingChange(RatingDetails):
    whole_visit = serializers.BooleanField(default=False, help_text="The average bet applies from the start.")


@routes.post("ratings/<id:id>/change", may=May.RATE_PATRONS, takes=RatingChange, answers=Rating)
def change_rating(user: User, id: int, **details: Any) -> Done:
    """Change an open rating.

    A new average bet applies from now on, and ends a pause.
    """
    return _act(actions.change_rating, user, id, **details)


@routes.post("ratings/<id:id>/pause", may=May.RATE_PATRONS, answers=Rating)
def pause_rating(user: User, id: int) -> Done:
    """Pause a rating, while its patron is away from the table."""
    return _act(actions.pause_rating, user, id)


@routes.post("ratings/<id:id>/resume", may=May.RATE_PATRONS, answers=Rating)
def resume_rating(user: User, id: int) -> Done:
    """Resume a paused rating."""
    return _act(actions.resume_rating, user, id)


@routes.post("ratings/<id:id>/close", may=May.RATE_PATRONS, takes=RatingEnd, answers=Rating)
def close_rating(user: User, id: int, **details: Any) -> Done:
    """Close a rating, by default now.

    An average bet given here is that of the whole visit.
    """
    return _act(actions.close_rating, user, id, **details)


class RatingMove(Body):
    table = serializers.CharField(source="code")
    chips = MoneyField(source="chips_minor", required=False, allow_zero=True, help_text="What the patron carries over.")


@routes.post("ratings/<id:id>/move", may=May.RATE_PATRONS, takes=RatingMove, answers=Rating, status=201)
def move_rating(user: User, id: int, **details: Any) -> Done:
    """Close a rating, and open one like it at another table."""
    rating = actions.move_rating(id, actor=user, **details)
    return _done(rating, rating.pk)


class SeatlessBuyIn(Timed):
    amount = MoneyField()
    patron = PatronField(required=False, allow_null=True, help_text="Omit for an unknown patron.")


class RecordedBuyIn(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    patron = serializers.CharField(allow_null=True)
    amount = MoneyField(source="amount_minor")


@routes.post("tables/<str:code>/buy-ins", may=May.DEAL, takes=SeatlessBuyIn, answers=RecordedBuyIn, status=201)
def buy_in_with_no_seat(
    user: User, code: str, *, amount: int, patron: str | None = None, occurred_at: datetime | None = None
) -> Done:
    """Sell chips for cash at a rated table, with no seat."""
    with table_transaction(code, user) as tx, as_of(tx, occurred_at):
        buy_in = actions.buy_in(tx, amount, card=patron)
    return Done(buy_in, buy_in.pk)
