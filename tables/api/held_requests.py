"""The request inside a held entry: reading it as its route would, and carrying it out."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from rest_framework.exceptions import ValidationError

from casino.api.fields import MomentField
from casino.api.operations import Done, Operation
from casino.core.errors import DomainError, Malformed, WrongState, quoted
from casino.core.text import lookup_key
from casino.staff.models import User
from tables import baccarat
from tables.api import hands, held_corrections, ratings, seats, shoes
from tables.baccarat.cards import UNNAMED_TEN
from tables.models import Hand, HeldDecision, HeldEntry, Position
from tables.patrons.restrictions import after_the_fact
from tables.play import held_entries
from tables.play.hands import outcome_of
from tables.play.seats import positions_at
from tables.play.shoes import shoes_at
from tables.rules import Timing
from tables.transaction import TableTransaction

# By the last part of the route, except that `deal/start` is `lock`.
OPERATIONS: dict[str, Operation] = {
    "hands": hands.deal_hand,
    "lock": hands.lock_bets,
    "wrong-result": held_corrections.wrong_result,
    "buy-ins": ratings.buy_in_with_no_seat,
    "sit": seats.sit,
    "move": seats.change_seat,
    "buy-in": seats.buy_in,
    "commission": seats.pay_commission,
    "leave": seats.leave,
    "start": shoes.start_shoe,
    "burn": shoes.burn_cards,
    "misdeal": shoes.misdeal,
    "cut-card": shoes.show_cut_card,
    "pass": shoes.pass_shoe,
    "end": shoes.end_shoe,
}
_ROUTE = re.compile(
    r"hands|deal/start|wrong-result|buy-ins|shoe/(start|burn|misdeal|cut-card|pass|end)"
    r"|seats/[^/]+/(sit|move|buy-in|commission|leave)"
)
_OVERRULED = ("sit", "leave", "start", "end")
_OVERRIDDEN = ("outside_limits", "shoe_finished")


def _agree(one: baccarat.Outcome, other: baccarat.Outcome) -> bool:
    """Return whether two records could be of one hand. Either may lack the suits, a ten's rank or all the cards."""
    same_cards = all(
        a.rank == b.rank or (UNNAMED_TEN in (a.rank, b.rank) and a.value == b.value)
        for a, b in zip(one.cards, other.cards, strict=False)
    )
    return same_cards and one.winner is other.winner


class HeldRequest:
    def __init__(self, held: HeldEntry, changes: Mapping[str, Any] | None = None) -> None:
        if not _ROUTE.fullmatch(held.route):
            raise Malformed(
                "invalid_request", "route: {route} is not an action that can be held.", route=quoted(held.route)
            )
        parts = held.route.split("/")
        self.held, self.seat = held, unquote(parts[1]) if len(parts) == 3 else None
        self.action = "lock" if held.route == "deal/start" else parts[-1]
        self.operation, self.body = OPERATIONS[self.action], {**held.body, **(changes or {})}
        # A position belongs to one seat, so at another it is whoever was there.
        if self.seat and changes and "seat" in changes and (seat := str(self.body.pop("seat"))) != self.seat:
            self.seat = seat
            if "position" not in changes:
                self.body.pop("position", None)
        self.time_field = "dealt_at" if self.action == "hands" else "occurred_at"

    def _read(self, body: Mapping[str, Any]) -> dict[str, Any]:
        try:
            return self.operation.read(body)
        except ValidationError as error:
            fields = ", ".join(map(str, error.detail)) if isinstance(error.detail, dict) else "its body"
            raise Malformed(
                "invalid_request", "The held request cannot be read; change {fields}.", fields=fields
            ) from error

    def values(self) -> dict[str, Any] | None:
        """Return the request's checked fields, or None if its route cannot read it."""
        with suppress(DomainError):
            return self._read(self.body)
        return None

    def normalised(self) -> dict[str, Any] | None:
        """Return the body with each value in the one form that answers use."""
        values = self.values()
        return None if values is None else self.operation.takes().to_representation(values)

    def keyed_at(self) -> datetime | None:
        with suppress(DomainError, ValidationError):
            at: datetime = MomentField().parse(str(self.body.get(self.time_field)))
            return at
        return None

    def outcome(self) -> baccarat.Outcome | None:
        """Return a held hand's outcome, if it has a winner or cards that can be replayed."""
        if self.action == "hands" and (values := self.values()):
            with suppress(DomainError):
                return outcome_of(values.get("player_cards", ()), values.get("banker_cards", ()), values.get("winner"))
        return None

    def hand_for_bets(self, values: Mapping[str, Any] | None = None) -> Hand | None:
        """Return the stored hand that booking would put this request's bets on, since it was recorded without them."""
        values = values or self.values() or {}
        hand = held_corrections.hand_named(self.held.table, values) if values.get("bets") else None
        if hand is None or self.action == "lock":
            return hand
        outcome, sender = self.outcome(), hand.entry.actor
        is_bare = sender and sender.is_device and not hand.bets.exists()
        return hand if is_bare and outcome and _agree(hand.outcome, outcome) else None

    def passes_shoe(self) -> bool:
        outcome = self.outcome()
        player_wins = outcome is not None and outcome.winner is baccarat.Winner.PLAYER
        return self.action == "pass" or (player_wins and not self.hand_for_bets())

    def commission(self) -> list[list[int]]:
        """For a hand or its bets: the position and amount of each commission that it would put on an IOU."""
        hand, values = self.hand_for_bets(), self.values() or {}
        outcome = hand.outcome if hand else self.outcome()
        if outcome is None:
            return []
        shoe = self.held.table.shoes.standing().filter(number=values.get("shoe", 0)).first()
        rules, due = (shoe or self.held.table).rules.table_rules, []
        for bet in values["bets"] if rules.commission_timing is not Timing.PAYOUT else ():
            with suppress(DomainError):
                settled = rules.wager(bet.wager).settle(bet.stake_minor + bet.coupon_minor, outcome.ending)
                due.append([bet.position, settled.commission_minor])
        return [row for row in due if all(row)]

    def stored_copy(self) -> int | None:
        """The entry in which someone else has recorded the same hand or seating."""
        values = self.values() or {}
        if self.action == "sit" and values.get("card") and not values.get("buy_in_minor"):
            there = positions_at(self.held.table, self.seat or "", self.keyed_at() or timezone.now(), exact=False)
            same = there.filter(patron__key=lookup_key(values["card"]), behind=values["behind"])
            return same.values_list("pk", flat=True).first()
        outcome = self.outcome()
        if not (outcome or self.action == "lock") or not values.keys() >= {"shoe", "number"}:
            return None
        hands = Hand.objects.standing().filter(shoe__table=self.held.table_id, shoe__number=values["shoe"])
        # A copy may have been booked under another number.
        booked = HeldDecision.objects.filter(result__in=hands.values("pk")).select_related("held")
        renumbered = [each.result_id for each in booked if each.held.body.get("number") == values["number"]]
        stakes = sorted((bet.position or 0, bet.wager, bet.stake_minor, bet.coupon_minor) for bet in values["bets"])
        for hand in hands.filter(Q(number=values["number"]) | Q(pk__in=renumbered)):
            same_bets = sorted(hand.bets.values_list("position", "wager", "stake_minor", "coupon_minor")) == stakes
            if same_bets and (outcome is None or _agree(hand.outcome, outcome)):
                return int(hand.pk)
        return None

    def _with_real_position(self, row: Any, at: datetime) -> Any:
        """Return a bet, payment or body with its provisional position replaced by the real one."""
        number, table = row.get("position") if isinstance(row, dict) else None, self.held.table
        if type(number) is not int or not 0 < number < 2**63 or table.positions.filter(pk=number).exists():
            return row
        origin = held_entries.whole_entries().filter(table=table, provisional_position=number).first()
        if origin is None or origin.pk >= self.held.pk:
            return row
        decision, earlier = held_entries.decision_on(origin), HeldRequest(origin)
        position = Position.objects.filter(pk=(decision and decision.result_id) or 0).first()
        if decision and not position and earlier.action == "move":
            return earlier._with_real_position(
                row | {"position": earlier.body.get("position"), "seat": earlier.seat}, at
            )
        if decision and not position:
            # A seating is mostly dismissed because someone else keyed it too.
            there = positions_at(table, earlier.seat or "", at, exact=False)
            position = there.filter(behind=earlier.body.get("behind") is True).first()
        if position is None:
            raise WrongState(
                "earlier_entry_held", "Its patron comes from held entry {origin}; book that first.", origin=origin.pk
            )
        return row | {"position": position.pk, "seat": position.seat}

    def _with_real_shoe(self, body: dict[str, Any], at: datetime) -> dict[str, Any]:
        """A shoe whose start was held may have been booked under a later number than the device gave it."""
        if "shoe" in body and body["shoe"] == self.held.body.get("shoe"):
            booked = HeldDecision.objects.filter(held__table=self.held.table_id, outcome=HeldDecision.Outcome.BOOKED)
            if shoe := shoes_at(self.held.table, at).filter(pk__in=booked.values("result")).first():
                return body | {"shoe": shoe.number}
        return body

    def enter(self, actor: User | None, reason: str, *, at: datetime) -> int | None:
        """Carry the request out as the pit boss, whose reason also overrides a limit or allows an extra hand."""
        body = self._with_real_shoe(self.body | ({"seat": self.seat} if self.seat else {}), at)
        body = self._with_real_position(body, at)
        route = {"code": self.held.table.code} | ({"seat": body.pop("seat")} if self.seat else {})
        lists = {
            name: [self._with_real_position(row, at) for row in rows]
            for name, rows in body.items()
            if isinstance(rows, list)
        }
        values = self._read(body | lists | {self.time_field: at.isoformat()})
        if hand := self.hand_for_bets(values):
            return held_corrections.add_bets(hand, actor, values["bets"], reason=reason)
        values |= {"overrule": True} if self.action in _OVERRULED else {}
        values |= {"reason": reason} if self.action == "wrong-result" else {}
        try:
            with transaction.atomic():
                done: Done = self.operation.handler(actor, **route, **values)
        except DomainError as refusal:
            if refusal.code not in _OVERRIDDEN:
                raise
            done = self.operation.handler(actor, **route, **values | {"override_reason": reason})
        return done.entry_id


def result_of(held: HeldEntry) -> tuple[bool, int | None]:
    """Return whether an undecided held entry's request is already in the books, and the id of its entry."""
    if original := held_entries.original_request(held):
        return True, original.result_id
    copy_id = _stored_copy(held)
    return copy_id is not None, copy_id


def hold(tx: TableTransaction, held: HeldEntry, *, detail: str) -> None:
    request = HeldRequest(held)
    if held.cause != HeldEntry.Cause.DISCARDED:
        held.passes_shoe, held.commission = request.passes_shoe(), request.commission()
    held_entries.hold(tx, held, keyed_at=request.keyed_at(), detail=detail)


def _stored_copy(held: HeldEntry) -> int | None:
    return HeldRequest(held).stored_copy()


def book(
    held_id: int,
    actor: User | None,
    *,
    reason: str,
    changes: Mapping[str, Any] | None = None,
    occurred_at: datetime | None = None,
) -> HeldEntry:
    """Book a held entry. `changes` replaces fields of its request, such as a hand's `number` that has been taken."""

    def enter(held: HeldEntry) -> int | None:
        with after_the_fact():
            return HeldRequest(held, changes).enter(actor, reason, at=occurred_at or held.occurred_at)

    return held_entries.decide(held_id, actor, reason=reason, find_copy=_stored_copy, enter=enter)


def dismiss(held_id: int, actor: User | None, *, reason: str) -> HeldEntry:
    return held_entries.decide(held_id, actor, reason=reason, find_copy=_stored_copy, enter=None)
