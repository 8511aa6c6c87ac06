"""Correcting front money, trips, rolls and settlements. A change to a settled trip works its settlement out again."""

from datetime import datetime
from typing import Any

from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from ledger.journal import Stamp
from ledger.models import Entry, Record
from tables.amendments import amend
from tables.corrections.base import Correctable, Corrected, Correction, Details, named, refuse_stranding
from tables.credit import markers
from tables.kinds import AccountKind, EntryKind
from tables.models import FrontMoneySlip, Marker, Roll, Trip, TripSettlement
from tables.patrons.cards import find_patron
from tables.patrons.people import MergeHistory
from tables.premium import front_money, trips
from tables.premium.draws import FrontMoneyHistory
from tables.premium.play import Figures, TripPlay, figures_now
from tables.premium.terms import Terms, confirmed
from tables.premium.turnover import find_trip, overlapping_trips, settlement_of
from tables.transaction import BookTransaction


class FrontMoneyEntry(Correctable):
    """A deposit. What later markers and withdrawals drew is worked out afresh when the correction finishes."""

    void_kind = EntryKind.DEPOSIT_VOIDED
    debt_kinds = (AccountKind.MARKERS,)
    sign = 1

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.slip = FrontMoneySlip.objects.select_related("patron").get(pk=entry.pk)

    def details(self) -> Details:
        slip, at = self.slip, self.entry.occurred_at
        details = {"patron": slip.patron.card, "amount_minor": abs(slip.amount_minor), "occurred_at": at}
        return details | ({} if slip.means == slip.BROUGHT_IN else {"means": slip.means})

    def resolve(self, fix: Correction, changes: Details) -> Details:
        details = super().resolve(fix, changes)
        currency().check(details["amount_minor"])
        return details | {"patron": find_patron(details["patron"]).card}

    def enter(self, fix: Correction, *, patron: str, amount_minor: int, occurred_at: datetime, means: str = "") -> None:
        slip = FrontMoneySlip(patron=find_patron(patron), means=means or self.slip.means)
        slip.amount_minor = self.sign * amount_minor
        front_money.post_slip(fix.tx, slip, **fix.replacing(self.entry, occurred_at))

    def remove(self, fix: Correction) -> None:
        """Refuse if a withdrawal needed the deposit, or if markers would need more credit than the patron has."""
        card, person = [self.slip.patron_id], self.slip.patron.person
        uncovered = FrontMoneyHistory(card).uncovered
        super().remove(fix)
        history = FrontMoneyHistory(card)
        drawn_less = {
            each.record.pk: -sum(each.more_minor.values())
            for each in history.redraws()
            if isinstance(each.record, Marker) and sum(each.more_minor.values()) < 0
        }
        is_over_limit = sum(drawn_less.values()) > markers.credit_left_minor(person)
        refuse_stranding({*history.uncovered, *(drawn_less if is_over_limit else ())}.difference(uncovered))


class WithdrawalEntry(FrontMoneyEntry):
    void_kind = EntryKind.WITHDRAWAL_VOIDED
    sign = -1

    def enter(self, fix: Correction, *, patron: str, amount_minor: int, occurred_at: datetime, means: str = "") -> None:
        super().enter(fix, patron=patron, amount_minor=amount_minor, means=means, occurred_at=occurred_at)
        was, replacement_id = self.details(), fix.tx.last_entry_id
        is_as_paid = (patron, occurred_at) == (was["patron"], was["occurred_at"])
        is_restored = fix.entries().filter(kind=EntryKind.VOID_TAKEN_BACK).exists()
        pays_more = is_restored or not is_as_paid or amount_minor > was["amount_minor"]
        if pays_more and replacement_id in FrontMoneyHistory([find_patron(patron).pk]).uncovered:
            raise AgainstRules(
                "over_front_money",
                "{patron} had less than {amount} in front money at the time. If a deposit or a marker was "
                "keyed wrongly too, correct that first.",
                patron=patron,
                amount=currency().grouped(amount_minor),
            )


def _settle_again(fix: Correction, trip: Trip, *, even_if_alike: bool = False) -> None:
    """Replace a trip's settlement, if it has one whose figures have changed."""
    if (was := settlement_of(trip)) and (even_if_alike or figures_now(was) != Figures.of(was)):
        wrong = TripSettlementEntry(was.entry)
        wrong.replace(fix, **wrong.details())


def _require_no_overlap(trip: Trip) -> None:
    """Refuse a trip that has come to cover another's time, since both would pay on the same play."""
    settlement, cards = settlement_of(trip), trip.patron.card_ids()
    if settlement:
        cards = MergeHistory(cards).cards_at(trip.patron_id, settlement.entry.original_id)
    for other in overlapping_trips(trip, cards, settlement):
        raise WrongState("trip_open", "{patron} was on trip {trip} at the time.", patron=trip.patron, trip=other)


class TripEntry(Correctable):
    void_kind = EntryKind.TRIP_VOIDED
    instead_of_restoring = "Open the trip again."
    options = ("confirm_patron_edge",)
    confirm_patron_edge = False

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.trip = find_trip(entry.pk)

    def details(self) -> Details:
        return {"patron": self.trip.patron.card, **Terms.of(self.trip).as_text(), "occurred_at": self.trip.occurred_at}

    def resolve(self, fix: Correction, changes: Details) -> Details:
        """Read new terms of either kind in place of the old ones."""
        details, given = (
            super().resolve(fix, changes),
            {name: changes[name] for name in Terms._fields if name in changes},
        )
        terms = Terms.parse(**given) if given else Terms.of(self.trip)
        return details | {"patron": find_patron(details["patron"]).card, **terms.as_text()}

    def comes_before(self) -> list[Record]:
        return [
            *Roll.objects.standing().filter(trip=self.trip),
            *TripSettlement.objects.standing().filter(trip=self.trip),
        ]

    def remove(self, fix: Correction) -> None:
        refuse_stranding(record.pk for record in self.comes_before())
        super().remove(fix)

    def replace(self, fix: Correction, *, patron: str, occurred_at: datetime, **given: str | None) -> None:
        trip, whose, terms, memo = self.trip, find_patron(patron), Terms.parse(**given), fix.reason
        is_anothers = whose.pk != trip.patron_id
        if terms != Terms.of(trip):
            memo = f"{memo} {confirmed(terms, confirm_patron_edge=self.confirm_patron_edge)}".strip()
        time = {} if occurred_at == trip.occurred_at else {"corrected_time": occurred_at}
        amend(fix.tx, trip, Stamp.of(self.entry), memo, patron_id=whose.pk, **terms.as_stored(), **time)
        if is_anothers or time:
            _require_no_overlap(trip)
        _settle_again(fix, trip, even_if_alike=is_anothers)


class RollEntry(Correctable):
    """Rolling chips bought or handed back."""

    void_kind = EntryKind.ROLL_VOIDED

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.roll = Roll.objects.select_related("trip").get(pk=entry.pk)

    def details(self) -> Details:
        return {"amount_minor": abs(self.roll.amount_minor), "occurred_at": self.entry.occurred_at}

    def comes_after(self) -> list[Record]:
        return [self.roll.trip]

    def comes_before(self) -> list[Record]:
        return list(TripSettlement.objects.standing().filter(trip=self.roll.trip))

    def _returns_of_too_much(self) -> list[int]:
        rolled_minor, found = 0, []
        for roll in Roll.objects.standing().filter(trip=self.roll.trip).in_order():
            rolled_minor += roll.amount_minor
            found += [roll.pk] if rolled_minor < 0 and roll.amount_minor < 0 else []
        return found

    def remove(self, fix: Correction) -> None:
        super().remove(fix)
        refuse_stranding(self._returns_of_too_much())
        _settle_again(fix, self.roll.trip)

    def enter(self, fix: Correction, *, amount_minor: int, occurred_at: datetime) -> None:
        currency().check(amount_minor)
        roll = Roll(trip=self.roll.trip, amount_minor=amount_minor if self.roll.amount_minor > 0 else -amount_minor)
        fix.tx.post(EntryKind(self.entry.kind), roll, **fix.replacing(self.entry, occurred_at))
        for pk in self._returns_of_too_much():
            text = (
                "With this, {entry} hands back more than had been rolled. If another amount is wrong, correct it first."
            )
            entry = self.entry if pk == roll.pk else Entry.objects.get(pk=pk)
            raise AgainstRules("over_rolled", text, entry=named(entry))
        _settle_again(fix, roll.trip)


class TripSettlementEntry(Correctable):
    """A settlement. Each replacement is worked out from the trip's records as they then stand."""

    void_kind = EntryKind.TRIP_SETTLEMENT_VOIDED

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.settlement = TripSettlement.objects.select_related("trip__patron", "entry").get(pk=entry.pk)
        self.trip = self.settlement.trip
        self._agreed_minor = self.settlement.actual_win_minor if self.settlement.is_agreed else None

    def details(self) -> Details:
        means, at = self.settlement.means, self.entry.occurred_at
        return {"actual_win_minor": self._agreed_minor, "means": means, "occurred_at": at}

    def comes_after(self) -> list[Record]:
        return [self.trip, *Roll.objects.standing().filter(trip=self.trip)]

    def remove(self, fix: Correction) -> None:
        """Open the trip again, unless the patron has been on another since."""
        refuse_stranding(overlapping_trips(self.trip, self.trip.patron.card_ids()))
        super().remove(fix)

    def correct(self, tx: BookTransaction, reason: str, **changes: Any) -> Corrected:
        """With no change of its own, bring the settlement up to date with play that has been corrected since."""
        if changes or self.is_void() or figures_now(self.settlement) == Figures.of(self.settlement):
            return super().correct(tx, reason, **changes)
        self.replace(fix := Correction(tx, reason), **self.details())
        return self._finish(fix)

    def enter(self, fix: Correction, *, actual_win_minor: int | None, means: str, occurred_at: datetime) -> None:
        play = TripPlay(trips.require_open(self.trip), occurred_at, is_over=True, place=self.entry.original_id)
        # A win that was agreed before gives way to the bets, should they all have been keyed since.
        is_as_before = actual_win_minor == self._agreed_minor
        figures = play.figures(actual_win_minor) if is_as_before else trips.figures_to_settle(play, actual_win_minor)
        trips.post_settlement(fix.tx, self.trip, figures, means, **fix.replacing(self.entry, occurred_at))
        if occurred_at > self.entry.occurred_at:
            _require_no_overlap(self.trip)
