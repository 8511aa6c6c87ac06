"""Voiding and correcting."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, cast

from django import forms
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.errors import WrongState
from casino.pit.forms.base import Section, TableAction
from casino.pit.forms.consequences import over_short_and_signatures
from casino.pit.forms.fields import MomentField, MoneyField, ParsedField, ReasonField
from casino.pit.tags import money, unsigned, who
from casino.pit.words import WAGERS
from casino.staff.roles import May
from ledger.models import Entry
from tables import baccarat
from tables.corrections import entries, hands
from tables.custody.restating import count_since
from tables.models import Departure, HandVoid, Position
from tables.play import history
from tables.play.hands import BetRequest
from tables.play.settlement import SettledHand
from tables.state import SeatedPatron
from tables.transaction import TableTransaction

_SPARE_BET_ROWS = 2
_CARDS_HELP = _("Like K 6, or Kh 6s.")
_CHIPS_CHOICES = dict(HandVoid.Chips.choices) | {
    HandVoid.Chips.PENDING: _("Nobody's have moved yet, so open a debt with every patron")
}


class VoidHand(TableAction):
    needs = (May.CORRECT,)
    title = _("Void a hand")

    reason = ReasonField()
    chips = forms.TypedChoiceField(
        label=_("What became of the chips?"),
        choices=_CHIPS_CHOICES,
        coerce=HandVoid.Chips,
        widget=forms.RadioSelect,
    )
    pending = forms.TypedMultipleChoiceField(
        label=_("Except for these patrons, whose chips have still to move. A debt opens with each one ticked."),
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
        seated_patrons = {bet.seated.position_id: bet.seated for bet in self.settled.bets}
        gone = set(Departure.objects.filter(position__in=seated_patrons).values_list("position", flat=True))
        pending: Any = self.fields["pending"]
        pending.choices = [
            (position, _("%s, who has left") % who(seated) if position in gone else who(seated))
            for position, seated in seated_patrons.items()
        ]
        if hand.shoe.imported or not pending.choices:
            del self.fields["pending"]
        if hand.shoe.imported:
            del self.fields["chips"]
        elif not count_since(hand.entry, counted_by=hand.counted_by):
            self.initial["chips"] = HandVoid.Chips.PUT_RIGHT
        elif not self.table.is_open:
            chips: Any = self.fields["chips"]
            chips.choices = [choice for choice in chips.choices if choice[0] != HandVoid.Chips.PUT_RIGHT]

    def clean(self) -> None:
        """A tick singles a patron out, so it must never open debts with the others too."""
        ticked = set(self.cleaned_data.get("pending", ()))
        others = {bet.seated.position_id for bet in self.settled.bets} - ticked
        if ticked and others and self.cleaned_data.get("chips") == HandVoid.Chips.PENDING:
            self.add_error(
                "chips",
                _(
                    "This would open a debt with every patron, and not only with those ticked. "
                    "Say here what became of the others' chips, or untick them all."
                ),
            )

    def require_ready(self) -> None:
        if hasattr(self.hand, "void"):
            raise WrongState("already_void", "This hand is already void.")

    def tx(self) -> AbstractContextManager[TableTransaction]:
        return cast("AbstractContextManager[TableTransaction]", entries.correcting(self.hand.pk, self.user))

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            corrected = hands.void_hand(tx, self.hand.pk, **values)
        return " ".join([_("Hand %s is void.") % self.hand.number, *self._what_follows(corrected, values)])

    def _what_follows(self, corrected: hands.CorrectedHand, values: dict[str, Any]) -> Iterator[str]:
        yield from _chips_in_words(corrected, values.get("pending", ()))
        yield from over_short_and_signatures(list(Entry.objects.filter(pk__gte=corrected.void.pk, actor=self.user)))


def _chips_in_words(corrected: hands.CorrectedHand, ticked: Collection[int]) -> Iterator[str]:
    for seated, amount_minor in corrected.chips_to_patrons.items():
        chips = HandVoid.Chips.PENDING if seated.position_id in ticked else corrected.void.chips
        if not amount_minor or chips == HandVoid.Chips.RECORD_WRONG:
            continue
        if chips == HandVoid.Chips.PENDING:
            due, owed = _("A debt opens: %(who)s is owed %(amount)s."), _("A debt opens: %(who)s owes %(amount)s.")
        else:
            due, owed = _("%(who)s is due %(amount)s."), _("%(who)s must give back %(amount)s.")
        yield (due if amount_minor > 0 else owed) % {"who": who(seated), "amount": unsigned(amount_minor)}


def _bets_in_words(was: SettledHand, now: SettledHand) -> Iterator[str]:
    before, after = (
        Counter((who(bet.seated), bet.wager, bet.stake_minor) for bet in hand.placed) for hand in (was, now)
    )
    for wording, bets in (
        (_("Taken out: %(who)s, %(stake)s on %(wager)s."), before - after),
        (_("Put in: %(who)s, %(stake)s on %(wager)s."), after - before),
    ):
        for patron, wager, stake_minor in bets.elements():
            yield wording % {"who": patron, "wager": WAGERS[wager], "stake": money(stake_minor)}


class _Bettor(NamedTuple):
    label: str
    seat: str
    position_id: int | None = None  # None for whoever sat there at the time.


class CorrectHand(VoidHand):
    title = _("Correct a hand")

    player_cards = ParsedField(baccarat.parse_cards, label=_("Player's cards"), required=False, help_text=_CARDS_HELP)
    banker_cards = ParsedField(baccarat.parse_cards, label=_("Banker's cards"), required=False)
    outside_limits = forms.BooleanField(label=_("Allow a bet outside the limits"), required=False)

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.initial.update(player_cards=self.hand.player_cards, banker_cards=self.hand.banker_cards)
        self.fields["dealt_at"] = MomentField(label=_("Dealt at"), was=self.hand.occurred_at)
        self.initial["dealt_at"] = self.hand.occurred_at
        if not self.hand.player_cards:
            self.fields["winner"] = forms.TypedChoiceField(
                label=_("Winner, if the cards are not known"),
                choices=[(winner.value, WAGERS[winner.value]) for winner in baccarat.Winner],
                coerce=baccarat.Winner,
                initial=self.settled.outcome.winner.value,
            )
        wagers = [(name, WAGERS[name]) for name in self.hand.shoe.rules.table_rules.wagers]
        self.bettors = self._bettors()
        choices = [(value, bettor.label) for value, bettor in self.bettors.items()]
        value_of = {bettor.position_id: value for value, bettor in self.bettors.items()}
        self.rows = [*self.settled.placed, *[None] * _SPARE_BET_ROWS]
        for row, bet in enumerate(self.rows):
            self.fields[f"bet-{row}-seat"] = forms.ChoiceField(
                label=_("Seat"), choices=choices, initial=bet and value_of[bet.seated.position_id]
            )
            self.fields[f"bet-{row}-wager"] = forms.ChoiceField(
                label=_("On"), choices=wagers, initial=bet and bet.wager
            )
            self.fields[f"bet-{row}-stake"] = MoneyField(
                label=_("Amount"), required=False, allow_zero=True, initial=bet and bet.stake_minor
            )

    def _bettors(self) -> dict[str, _Bettor]:
        """Everyone who could have bet, by the form's value for them: each seat, and each patron behind one."""
        dealt_at = self.hand.occurred_at
        behind = Position.objects.filter(
            table=self.table, behind=True, imported=self.hand.shoe.imported, entry__occurred_at__lte=dealt_at
        ).exclude(departure__entry__occurred_at__lt=dealt_at)
        seated_patrons = {
            seated.position_id: seated
            for seated in (*(bet.seated for bet in self.settled.bets), *SeatedPatron.load(behind))
        }
        found = {}
        for seat in dict.fromkeys([*self.table.seats, *(seated.seat for seated in seated_patrons.values())]):
            found[seat] = _Bettor(_("Seat %s") % seat, seat)
            for seated in (seated for seated in seated_patrons.values() if seated.seat == seat):
                takes_seat = not seated.behind and found[seat].position_id is None
                found[seat if takes_seat else f"{seat} #{seated.position_id}"] = _Bettor(
                    who(seated), seat, seated.position_id
                )
        return found

    def sections(self) -> Iterator[Section]:
        cards = [self[name] for name in ("player_cards", "banker_cards", "winner", "dealt_at") if name in self.fields]
        bets = [field for field in self if field.name.startswith("bet-")]
        yield Section("", cards, "grid")
        yield Section(str(_("Bets. Clear an amount to take that bet out.")), bets, "bets")
        yield Section("", [field for field in self if field not in cards + bets])

    def _bets(self, values: dict[str, Any]) -> Iterator[BetRequest]:
        for row in range(len(self.rows)):
            chosen, wager, stake_minor = (values[f"bet-{row}-{part}"] for part in ("seat", "wager", "stake"))
            if stake_minor:
                yield BetRequest(self.bettors[chosen].seat, wager, stake_minor, self.bettors[chosen].position_id)

    def perform(self, **values: Any) -> str:
        has_cards = values["player_cards"] or values["banker_cards"]
        winner = {"winner": values["winner"]} if "winner" in values and not has_cards else {}
        with self.tx() as tx:
            corrected = hands.correct_hand(
                tx,
                self.hand.pk,
                reason=values["reason"],
                player_cards=values["player_cards"] or (),
                banker_cards=values["banker_cards"] or (),
                bets=list(self._bets(values)),
                dealt_at=values["dealt_at"],
                chips=values.get("chips"),
                pending=values.get("pending", ()),
                override_reason=values["reason"] if values["outside_limits"] else None,
                **winner,
            )
        assert corrected.replacement is not None
        self.back = reverse("hand", args=[corrected.replacement.hand.pk])
        now = _("Hand %(number)s now reads: %(call)s.") % {
            "number": self.hand.number,
            "call": corrected.replacement.outcome.call,
        }
        if (dealt_at := corrected.replacement.hand.occurred_at) != self.hand.occurred_at:
            times = {"now": MomentField.written(dealt_at), "was": MomentField.written(self.hand.occurred_at)}
            now += " " + _("It was dealt at %(now)s, not %(was)s.") % times
        bets = _bets_in_words(corrected.original, corrected.replacement)
        return " ".join([now, *bets, *self._what_follows(corrected, values)])
