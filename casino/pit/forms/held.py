"""Booking and dismissing held entries."""

from datetime import datetime
from textwrap import shorten
from typing import Any

from django import forms
from django.db.models import Max
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from casino.api.fields import LARGEST_ID
from casino.core.house import currency
from casino.core.text import LONGEST_REASON
from casino.pit import held_words
from casino.pit.forms.base import Action
from casino.pit.forms.editing import as_posted, describe_change
from casino.pit.forms.fields import MomentField, MoneyField, ReasonField, WholeNumberField
from casino.pit.tags import word
from casino.staff.roles import May
from tables.api import held_requests
from tables.api.hands import HIGHEST_HAND_NUMBER
from tables.baccarat import Winner
from tables.models import Hand, HeldDecision, HeldEntry
from tables.play import held_entries

_CARDS = {"player_cards": _("Player's cards"), "banker_cards": _("Banker's cards"), "cards": _("Cards seen")}


class _Decision(Action):
    needs = (May.DECIDE_HELD,)
    reason = ReasonField()

    def prepare(self, **route: Any) -> None:
        self.held = held_entries.find_held(route["id"])
        self.subject = f"{self.held.table.code}: {held_words.title_of(self.held)}"
        self.back = reverse("held-entries")
        self.advice = f"{held_words.details_of(self.held)} {held_entries.detail_of(self.held)}"

    def summary(self, decided: HeldEntry) -> str:
        sentences = {
            HeldDecision.Outcome.BOOKED.value: _("%s goes into the books, at the time when it happened."),
            HeldDecision.Outcome.ALREADY_BOOKED.value: _("%s is in the books already, so nothing more is entered."),
            HeldDecision.Outcome.DISMISSED.value: _("%s stays out of the books."),
        }
        decision = held_entries.decision_on(decided)
        assert decision is not None
        return sentences[decision.outcome] % capfirst(held_words.title_of(decided, decision))


class DismissHeld(_Decision):
    title = _("Dismiss a held entry")

    def perform(self, **values: Any) -> str:
        return self.summary(held_requests.dismiss(self.held.pk, self.user, reason=values["reason"]))


class BookHeld(_Decision):
    """The form that books a held entry. The pit boss can first change its time, seat, cards, bets and amounts."""

    title = _("Book a held entry")

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.keyed: dict[str, object] = {}
        request = held_requests.HeldRequest(self.held)
        body, values = request.body, request.values() or {}
        self._add("occurred_at", MomentField(label=_("Time"), was=self.held.occurred_at), self.held.occurred_at)
        if request.seat:
            self._add("seat", forms.CharField(label=_("Seat"), max_length=16), request.seat)
        if "shoe" in body:
            self._add("shoe", WholeNumberField(label=_("Shoe"), min_value=1, max_value=LARGEST_ID), body["shoe"])
        if request.hand_for_bets():
            self.advice += " " + str(_("Booking puts these bets on the hand that is in the books."))
        elif request.action == "hands":
            self._add_number(values.get("shoe"), values.get("number"))
        for name in [name for name in _CARDS if name in body]:
            cards = " ".join(map(str, body[name])) if isinstance(body[name], list) else body[name]
            self._add(name, forms.CharField(label=_CARDS[name], required=False, max_length=200), cards)
        if "winner" in values:
            choices = [(winner.value, word(winner.value, "WAGERS")) for winner in Winner]
            self._add("winner", forms.ChoiceField(label=_("Result"), choices=choices), values["winner"].value)
        if "amount" in values:
            self._add("amount", MoneyField(label=_("Amount")), values["amount"])
        if values.get("buy_in_minor"):
            self._add("buy_in", MoneyField(label=_("Buy-in")), values["buy_in_minor"])
        for row, bet in enumerate(values.get("bets", ())):
            label = _("Seat %(seat)s, %(wager)s") % {"seat": bet.seat, "wager": word(bet.wager, "WAGERS")}
            hint = "" if row else _("Clear an amount to take that bet out.")
            field = MoneyField(label=label, required=False, allow_zero=bool(bet.coupon_minor), help_text=hint)
            self._add(f"bet-{row}", field, bet.stake_minor)
        if "paid_minor" in values:
            self._add("paid", MoneyField(label=_("Commission paid"), allow_zero=True), values["paid_minor"])

    def _add(self, name: str, field: forms.Field, initial: object) -> None:
        self.fields[name], self.initial[name], self.keyed[name] = field, initial, initial

    def _add_number(self, shoe: int | None, number: int | None) -> None:
        field = WholeNumberField(label=_("Hand"), min_value=1, max_value=HIGHEST_HAND_NUMBER)
        hands = Hand.objects.filter(shoe__table=self.held.table_id, shoe__number=shoe or 0)
        if hands.standing().filter(number=number or 0).exists():
            free = hands.aggregate(last=Max("number"))["last"] + 1
            text = _("This shoe already has a hand %(number)s. If this is another one, give it the number %(free)s.")
            field.help_text = text % {"number": number, "free": free}
        self._add("number", field, number)

    def _edits(self, values: dict[str, Any]) -> list[str]:
        """Say what the pit boss changed. Nothing counts as changed if the entry is in the books already."""
        edits = []
        for name, value in values.items():
            field = self.fields[name]
            if (keyed := as_posted(field, self.keyed[name])) != (typed := as_posted(field, value)):
                edits.append(describe_change(field, keyed, typed))
        return [] if edits and held_requests.result_of(self.held)[0] else edits

    def perform(self, **values: Any) -> str:
        reason = values.pop("reason")
        if edits := self._edits(values):
            # The held entry keeps what was keyed, so the reason must show the auditor and the dealer what changed.
            reason = shorten(f"{reason} ({' '.join(edits)})", LONGEST_REASON, placeholder="…")
        at: datetime = values.pop("occurred_at")
        text = currency().text
        stakes = [values.pop(name) for name in self.fields if name.startswith("bet-")]
        changes = values | {name: text(values[name]) for name in values.keys() & {"amount", "buy_in", "paid"}}
        if stakes:
            keyed = zip(self.held.body["bets"], stakes, strict=True)
            changes["bets"] = [bet | {"amount": text(stake)} for bet, stake in keyed if stake is not None]
        booked = held_requests.book(self.held.pk, self.user, reason=reason, changes=changes, occurred_at=at)
        return " ".join([self.summary(booked), *edits])
