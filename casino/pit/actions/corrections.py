"""Voiding and correcting."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

from django import forms
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.errors import WrongState
from casino.pit.actions.base import Section, TableAction
from casino.pit.fields import MoneyField, ParsedField, ReasonField
from casino.pit.tags import money, unsigned
from casino.pit.words import WAGERS
from tables import baccarat
from tables.corrections import buy_ins, hands
from tables.custody.counts import count_since
from tables.desk import Desk, desk_at
from tables.models import Departure, HandVoid
from tables.play import history
from tables.play.hands import BetRequest
from tables.play.settlement import SettledHand
from tables.state import Stay

_SPARE_BET_ROWS = 2
_CARDS_HELP = _("Like K 6, or Kh 6s.")


def _who(stay: Stay) -> str:
    place = _("Behind seat %s") if stay.behind else _("Seat %s")
    return f"{place % stay.seat} ({stay.card})" if stay.card else str(place % stay.seat)


class VoidHand(TableAction):
    title = _("Void a hand")

    reason = ReasonField()
    chips = forms.TypedChoiceField(
        label=_("What became of the chips?"),
        choices=HandVoid.Chips.choices,
        coerce=HandVoid.Chips,
        widget=forms.RadioSelect,
    )
    pending = forms.TypedMultipleChoiceField(
        label=_("These patrons have left. Tick any whose chips have still to move."),
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def prepare(self, **route: Any) -> None:
        self.hand = hand = history.find_hand(route["id"])
        (self.settled,) = history.as_settled([hand])
        self.at_table(hand.shoe.table)
        self.back = reverse("hand", args=[hand.pk])
        self.subject = _("%(table)s, shoe %(shoe)s, hand %(hand)s") % {
            "table": self.table,
            "shoe": hand.shoe.number,
            "hand": hand.number,
        }
        stays = {bet.stay.position_id: bet.stay for bet in self.settled.bets}
        gone = Departure.objects.filter(position__in=stays).values_list("position", flat=True)
        pending: Any = self.fields["pending"]
        pending.choices = [(position, _who(stays[position])) for position in gone]
        if hand.shoe.imported or not pending.choices:
            del self.fields["pending"]
        if hand.shoe.imported:
            del self.fields["chips"]
        elif not hand.counted_by_id and not count_since(hand.entry):
            self.initial["chips"] = HandVoid.Chips.PUT_RIGHT
        elif not self.table.is_open:
            chips: Any = self.fields["chips"]
            chips.choices = [choice for choice in chips.choices if choice[0] != HandVoid.Chips.PUT_RIGHT]

    def require_ready(self) -> None:
        if hasattr(self.hand, "void"):
            raise WrongState("already_void", str(_("This hand is already void.")))

    def desk(self) -> AbstractContextManager[Desk]:
        return desk_at(self.table, self.user, imported=self.hand.shoe.imported)

    def perform(self, **values: Any) -> str:
        with self.desk() as desk:
            corrected = hands.void_hand(desk, self.hand.pk, **values)
        return " ".join([_("Hand %s is void.") % self.hand.number, *_chips_in_words(corrected)])


def _chips_in_words(corrected: hands.Corrected) -> Iterator[str]:
    if corrected.void.chips != HandVoid.Chips.RECORD_WRONG:
        for stay, amount_minor in corrected.chips_to_patrons.items():
            if amount_minor:
                wording = (
                    _("Seat %(seat)s is due %(amount)s.")
                    if amount_minor > 0
                    else _("Seat %(seat)s must give back %(amount)s.")
                )
                yield wording % {"seat": stay.seat, "amount": unsigned(amount_minor)}


def _bets_in_words(was: SettledHand, now: SettledHand) -> Iterator[str]:
    before, after = (
        [{"who": _who(stay), "wager": WAGERS[wager], "stake": money(stake)} for stay, wager, stake in hand.placed]
        for hand in (was, now)
    )
    yield from (_("Taken out: %(who)s, %(stake)s on %(wager)s.") % bet for bet in before if bet not in after)
    yield from (_("Put in: %(who)s, %(stake)s on %(wager)s.") % bet for bet in after if bet not in before)


class CorrectHand(VoidHand):
    title = _("Correct a hand")

    player_cards = ParsedField(baccarat.parse_cards, label=_("Player's cards"), required=False, help_text=_CARDS_HELP)
    banker_cards = ParsedField(baccarat.parse_cards, label=_("Banker's cards"), required=False)
    outside_limits = forms.BooleanField(label=_("Allow a bet outside the limits"), required=False)

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.initial.update(player_cards=self.hand.player_cards, banker_cards=self.hand.banker_cards)
        wagers = [(name, WAGERS[name]) for name in self.hand.shoe.rules.terms.wagers]
        seats = dict.fromkeys([*self.table.seats, *(bet.stay.seat for bet in self.settled.bets)])
        self.rows = [*self.settled.placed, *[None] * _SPARE_BET_ROWS]
        for row, bet in enumerate(self.rows):
            self.fields[f"bet-{row}-seat"] = forms.ChoiceField(
                label=_("Seat"),
                choices=[(s, _who(bet.stay) if bet and bet.stay.behind and bet.stay.seat == s else s) for s in seats],
                initial=bet and bet.stay.seat,
            )
            self.fields[f"bet-{row}-wager"] = forms.ChoiceField(
                label=_("On"), choices=wagers, initial=bet and bet.wager
            )
            self.fields[f"bet-{row}-stake"] = MoneyField(
                label=_("Amount"), required=False, allow_zero=True, initial=bet and bet.stake_minor
            )

    def sections(self) -> Iterator[Section]:
        cards = [self["player_cards"], self["banker_cards"]]
        bets = [field for field in self if field.name.startswith("bet-")]
        yield Section("", cards, "grid")
        yield Section(str(_("Bets. Clear an amount to take that bet out.")), bets, "bets")
        yield Section("", [field for field in self if field not in cards + bets])

    def _bets(self, values: dict[str, Any]) -> Iterator[BetRequest]:
        for row, was in enumerate(self.rows):
            seat, wager, stake_minor = (values[f"bet-{row}-{part}"] for part in ("seat", "wager", "stake"))
            if stake_minor:
                yield BetRequest(
                    seat, wager, stake_minor, was.stay.position_id if was and was.stay.seat == seat else None
                )

    def perform(self, **values: Any) -> str:
        cards = values["player_cards"] or (), values["banker_cards"] or ()
        with self.desk() as desk:
            corrected = hands.correct_hand(
                desk,
                self.hand.pk,
                reason=values["reason"],
                outcome=baccarat.replay(*cards) if any(cards) or self.hand.player_cards else None,
                bets=list(self._bets(values)),
                chips=values.get("chips"),
                pending=values.get("pending", ()),
                override_reason=values["reason"] if values["outside_limits"] else None,
            )
        assert corrected.replacement is not None
        self.back = reverse("hand", args=[corrected.replacement.hand.pk])
        now = _("Hand %(number)s now reads: %(call)s.") % {
            "number": self.hand.number,
            "call": corrected.replacement.outcome.call,
        }
        return " ".join([now, *_bets_in_words(corrected.original, corrected.replacement), *_chips_in_words(corrected)])


class VoidBuyIn(TableAction):
    title = _("Void a buy-in")
    reason = ReasonField()
    trial = {"reason": "?"}

    def prepare(self, **route: Any) -> None:
        self.buy_in = buy_ins.find_buy_in(route["id"])
        self.at_table(self.buy_in.position.table)
        self.subject = _("%(table)s, seat %(seat)s, %(amount)s") % {
            "table": self.table,
            "seat": self.buy_in.position.seat,
            "amount": money(self.buy_in.amount_minor),
        }

    def perform(self, **values: Any) -> str:
        with self.desk() as desk:
            buy_ins.void_buy_in(desk, self.buy_in, **values)
        return _("Seat %(seat)s's buy-in of %(amount)s is void.") % {
            "seat": self.buy_in.position.seat,
            "amount": money(self.buy_in.amount_minor),
        }
