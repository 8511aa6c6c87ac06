"""Opening a trip, rolling its chips and settling it. All of it is in the house's book, whose lock keeps it in order."""

from typing import Any

from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from casino.staff.roles import May
from ledger.journal import Move
from tables.approvals.requests import ApprovalKind, ApprovalNeeded, Draft, out_of_date
from tables.kinds import AccountKind, EntryKind
from tables.models import ApprovalRequest, CageMeans, Patron, Roll, Trip, TripSettlement
from tables.patrons.cards import mention
from tables.patrons.people import lock_person
from tables.patrons.restrictions import Wanted, require_may_play
from tables.premium import payouts
from tables.premium.play import Figures, TripPlay
from tables.premium.terms import Terms, confirmed
from tables.premium.turnover import find_trip, open_trips, settlement_of, turnover_minor
from tables.transaction import BookTransaction, house_transaction


def open_trip(tx: BookTransaction, patron: Patron, terms: Terms, *, confirm_patron_edge: bool = False) -> Trip:
    May.OPEN_TRIP.require(tx.actor)
    person = lock_person(patron.pk)
    require_may_play(tx, patron.pk, Wanted.TRIP)
    for other in open_trips().filter(patron__in=person.card_ids()):
        raise WrongState("trip_open", "{patron} is on trip {trip}; settle that first.", patron=patron, trip=other.pk)
    trip = Trip(patron=patron, **terms.as_stored())
    tx.post(EntryKind.TRIP_OPENED, trip, memo=confirmed(terms, confirm_patron_edge=confirm_patron_edge))
    return trip


def require_open(trip: Trip) -> Trip:
    if not Trip.objects.standing().filter(pk=trip.pk).exists():
        raise WrongState("already_void", "Trip {trip} is void.", trip=trip.pk)
    if settlement := settlement_of(trip):
        raise WrongState("trip_settled", "Trip {trip} was settled in entry {entry}.", trip=trip.pk, entry=settlement.pk)
    return trip


def roll(tx: BookTransaction, trip_id: int, amount_minor: int) -> Roll:
    """Sell rolling chips for cash chips."""
    May.RUN_TRIP.require(tx.actor)
    currency().check(amount_minor)
    trip = require_open(find_trip(trip_id))
    require_may_play(tx, trip.patron_id, Wanted.CHIPS)
    tx.post(EntryKind.CHIPS_ROLLED, record := Roll(trip=trip, amount_minor=amount_minor))
    return record


def return_chips(tx: BookTransaction, trip_id: int, amount_minor: int) -> Roll:
    """Take rolling chips back for cash chips, whether or not the patron may play."""
    May.RUN_TRIP.require(tx.actor)
    currency().check(amount_minor)
    trip, money = require_open(find_trip(trip_id)), currency().grouped
    if amount_minor > (rolled_minor := turnover_minor(trip)):
        text = "Trip {trip} has {rolled} of rolling chips not handed back, so cannot return {amount}."
        raise AgainstRules("over_rolled", text, trip=trip.pk, rolled=money(rolled_minor), amount=money(amount_minor))
    tx.post(EntryKind.CHIPS_RETURNED, record := Roll(trip=trip, amount_minor=-amount_minor))
    return record


def figures_to_settle(play: TripPlay, agreed_minor: int | None) -> Figures:
    """Work a trip out for its settlement, and refuse an agreed win that the keyed bets contradict."""
    currency().check(abs(agreed_minor or 0), allow_zero=True)
    figures = play.figures(agreed_minor)
    if agreed_minor not in (None, figures.actual_win_minor):
        raise AgainstRules(
            "actual_win_known",
            "Every bet of this trip was keyed, and the house won {won} on them. If that is wrong, correct the play.",
            won=currency().grouped(figures.actual_win_minor or 0),
        )
    return figures


def post_settlement(tx: BookTransaction, trip: Trip, figures: Figures, means: str, **posting: Any) -> TripSettlement:
    if figures.rebate_minor is None:
        text = "Not every bet of trip {trip} was keyed, so its rebate needs the actual win that was agreed."
        raise AgainstRules("actual_win_needed", text, trip=trip.pk)
    settlement = TripSettlement(trip=trip, means=CageMeans(means).value, **figures._asdict())
    account = AccountKind.ROLLING_COMMISSION if trip.rolling_rate else AccountKind.REBATES
    move = Move(tx.account(account), tx.account(AccountKind.CAGE), settlement.paid_minor)
    tx.post(EntryKind.TRIP_SETTLED, settlement, [move], **posting)
    return settlement


def settle(
    tx: BookTransaction, trip_id: int, *, actual_win_minor: int | None = None, means: str = CageMeans.CASH
) -> TripSettlement:
    """End a trip and pay what it has earned, whether or not the patron may play. The actual win is the house's."""
    May.RUN_TRIP.require(tx.actor)
    trip = require_open(find_trip(trip_id))
    figures = figures_to_settle(TripPlay(trip, tx.now, is_over=True), actual_win_minor)
    settlement = post_settlement(tx, trip, figures, means)
    if excess := payouts.excess_paid([settlement.pk], tx.actor):
        money = currency().grouped
        amount, on = money(excess.amount_minor), f"a turnover of {money(figures.turnover_minor)}"
        if not trip.rolling_rate:
            on = f"{'an agreed' if figures.is_agreed else 'a keyed'} loss of {money(figures.actual_win_minor or 0)}"
        paying = f"Settle trip {trip.pk} of {mention(trip.patron_id)}, and pay {amount} on {on}"
        summary = f"{paying} ({Terms.of(trip).in_words()}). {excess.why}"
        asked = {"trip": trip.pk, "actual_win_minor": actual_win_minor, "means": settlement.means}
        draft = Draft(ApprovalKind.TRIP_SETTLEMENT, asked, summary, excess.amount_minor, trip.patron_id)
        raise ApprovalNeeded("Paying {amount} needs a second person.", amount=amount, draft=draft)
    return settlement


def carry_out(request: ApprovalRequest) -> None:
    """Settle a trip as a second person has approved, unless it has come to pay another amount or another patron."""
    asked = request.terms
    with house_transaction(request.entry.actor) as tx:
        settlement = settle(tx, asked["trip"], actual_win_minor=asked["actual_win_minor"], means=asked["means"])
    if settlement.paid_minor != request.amount_minor:
        raise out_of_date("The trip would now pay {amount}.", amount=currency().grouped(settlement.paid_minor))
    if settlement.trip.patron_id != request.patron_id:
        raise out_of_date("The trip has been moved to another patron.")
