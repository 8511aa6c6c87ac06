"""The request inside a held entry: reading it as its route would, and carrying it out."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from django.db import transaction
from rest_framework.exceptions import ValidationError

from casino.api.fields import MomentField
from casino.api.operations import Done, Operation
from casino.core.errors import DomainError, Malformed, WrongState, quoted
from casino.staff.models import User
from tables import baccarat
from tables.api import hands, seats, shoes
from tables.models import Hand, HeldEntry, Position
from tables.play import held_entries
from tables.transaction import TableTransaction

# By the last part of the route.
OPERATIONS: dict[str, Operation] = {
    "hands": hands.deal_hand,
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
_ROUTE = re.compile(r"hands|shoe/(start|burn|misdeal|cut-card|pass|end)|seats/[^/]+/(sit|move|buy-in|commission|leave)")
_OVERRULED = ("sit", "leave", "end")
_OVERRIDDEN = ("outside_limits", "shoe_finished")


class HeldRequest:
    def __init__(self, held: HeldEntry, changes: Mapping[str, Any] | None = None) -> None:
        if not _ROUTE.fullmatch(held.route):
            raise Malformed(
                "invalid_request", "route: {route} is not an action that can be held.", route=quoted(held.route)
            )
        parts = held.route.split("/")
        self.held, self.action, self.seat = held, parts[-1], unquote(parts[1]) if len(parts) == 3 else None
        self.operation, self.body = OPERATIONS[self.action], {**json.loads(held.request), **(changes or {})}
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
        """None if its route cannot read it."""
        with suppress(DomainError):
            return self._read(self.body)
        return None

    def normalised(self) -> dict[str, Any] | None:
        """The body, with each value in the one form that answers use."""
        values = self.values()
        return None if values is None else self.operation.takes().to_representation(values)

    def keyed_at(self) -> datetime | None:
        with suppress(DomainError, ValidationError):
            at: datetime = MomentField().parse(str(self.body.get(self.time_field)))
            return at
        return None

    def outcome(self) -> baccarat.Outcome | None:
        """Of a hand whose cards can be replayed."""
        if self.action == "hands" and (values := self.values()):
            with suppress(DomainError):
                return baccarat.replay(values["player_cards"], values["banker_cards"])
        return None

    def passes_shoe(self) -> bool:
        outcome = self.outcome()
        return self.action == "pass" or (outcome is not None and outcome.winner is baccarat.Winner.PLAYER)

    def same_hand(self) -> int | None:
        """The stored hand that has this one's number, cards and bets."""
        outcome, values = self.outcome(), self.values() or {}
        if outcome is None or not values.keys() >= {"shoe", "number"}:
            return None
        stakes = sorted((bet.position or 0, bet.wager, bet.stake_minor) for bet in values["bets"])
        stored = Hand.objects.standing().filter(
            shoe__table=self.held.table_id, shoe__number=values["shoe"], number=values["number"]
        )
        for hand in stored:
            if hand.outcome == outcome and sorted(hand.bets.values_list("position", "wager", "stake_minor")) == stakes:
                return int(hand.pk)
        return None

    def _placed(self, row: Any) -> Any:
        """A bet, payment or body, with a provisional position replaced by the real one."""
        number = row.get("position") if isinstance(row, dict) else None
        if type(number) is not int or not 0 < number < 2**63:
            return row
        origin = held_entries.whole_entries().filter(table=self.held.table_id, provisional_position=number).first()
        if origin is None or origin.pk >= self.held.pk:
            return row
        decision, earlier = held_entries.decision_on(origin), HeldRequest(origin)
        if position := Position.objects.filter(pk=(decision and decision.result_id) or 0).first():
            return row | {"position": position.pk, "seat": position.seat}
        if decision and earlier.action == "move":
            return earlier._placed(row | {"position": earlier.body.get("position"), "seat": earlier.seat})
        raise WrongState(
            "earlier_entry_held", "Its patron comes from held entry {origin}; book that first.", origin=origin.pk
        )

    def enter(self, actor: User | None, reason: str, *, at: datetime) -> int | None:
        """Carry it out as the pit boss, whose reason also covers a broken limit or a hand after the last."""
        body = self._placed(self.body | ({"seat": self.seat} if self.seat else {}))
        route = {"code": self.held.table.code} | ({"seat": body.pop("seat")} if self.seat else {})
        lists = {name: [*map(self._placed, rows)] for name, rows in body.items() if isinstance(rows, list)}
        values = self._read(body | lists | {self.time_field: at.isoformat()})
        values |= {"overrule": True} if self.action in _OVERRULED else {}
        try:
            with transaction.atomic():
                done: Done = self.operation.handler(actor, **route, **values)
        except DomainError as refusal:
            if refusal.code not in _OVERRIDDEN:
                raise
            done = self.operation.handler(actor, **route, **values | {"override_reason": reason})
        return done.entry_id


def result_of(held: HeldEntry) -> tuple[bool, int | None]:
    """For an undecided entry: whether the books have it after all, and as which entry."""
    if original := held_entries.original_request(held):
        return True, original.result_id
    hand_id = HeldRequest(held).same_hand()
    return hand_id is not None, hand_id


def hold(tx: TableTransaction, held: HeldEntry, *, detail: str) -> None:
    request = HeldRequest(held)
    held.passes_shoe = held.cause != HeldEntry.Cause.DISCARDED and request.passes_shoe()
    held_entries.hold(tx, held, keyed_at=request.keyed_at(), detail=detail)


def _same_hand(held: HeldEntry) -> int | None:
    return HeldRequest(held).same_hand()


def book(
    held_id: int,
    actor: User | None,
    *,
    reason: str,
    changes: Mapping[str, Any] | None = None,
    occurred_at: datetime | None = None,
) -> HeldEntry:
    """`changes` replaces fields of the request, such as the `number` of a hand whose own has been taken."""

    def enter(held: HeldEntry) -> int | None:
        return HeldRequest(held, changes).enter(actor, reason, at=occurred_at or held.occurred_at)

    return held_entries.decide(held_id, actor, reason=reason, find_copy=_same_hand, enter=enter)


def dismiss(held_id: int, actor: User | None, *, reason: str) -> HeldEntry:
    return held_entries.decide(held_id, actor, reason=reason, find_copy=_same_hand, enter=None)
