"""The forms that void or correct a hand, and those that void or correct any other entry."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import date, datetime
from typing import Any, ClassVar, NamedTuple, cast

from django import forms
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from casino.core.days import Days
from casino.core.errors import WrongState
from casino.core.text import lookup_key
from casino.pit.forms.approvals import may_wait
from casino.pit.forms.base import Action, Section, TableAction
from casino.pit.forms.custody import ChipCountAction, chips_in_words
from casino.pit.forms.fields import (
    CardField,
    DayField,
    MarkerField,
    MomentField,
    MoneyField,
    ParsedField,
    ReasonField,
    WholeNumberField,
)
from casino.pit.forms.premium import MeansField, edge_field, require_edge_confirmed
from casino.pit.labels import DETAILS, ENTRIES, SIDE_WAGERS, WAGERS
from casino.pit.rating_warnings import above_maximum, overlaps
from casino.pit.tags import money, signed, stake_in_words, who
from casino.staff.roles import May
from ledger.models import Entry, Transfer
from tables import baccarat
from tables.corrections import entries, hands
from tables.corrections.base import Corrected
from tables.corrections.history import PastDayEntry
from tables.corrections.payments import MarkerPaymentEntry
from tables.corrections.positions import AtASeat
from tables.credit import markers
from tables.custody.restating import count_since
from tables.kinds import VOIDS, AccountKind, ChipSet, EntryKind, by_set
from tables.models import (
    CageMeans,
    Departure,
    HandVoid,
    Marker,
    Patron,
    Position,
    Rating,
    Table,
    TripSettlement,
)
from tables.play import history
from tables.play.hands import BetRequest
from tables.play.settlement import SettledHand
from tables.premium.terms import Terms
from tables.ratings.actions import find_rating
from tables.ratings.play import play_of
from tables.state import SeatedPatron
from tables.transaction import TableTransaction

_SPARE_BET_ROWS = 2
_CARDS_HELP = _("Like K 6, or Kh 6s.")
_CHIPS_CHOICES = dict(HandVoid.Chips.choices) | {
    HandVoid.Chips.PENDING: _("Nobody's have moved yet, so open a debt with every patron")
}
_CHIP_SETS = {ChipSet.CASH.value: _("Cash chips"), ChipSet.ROLLING.value: _("Rolling chips")}
_HIGHEST_NUMBER = 10**15
_OWN_PAGES: dict[str, str] = {EntryKind.RATING_OPENED: "rating", EntryKind.TRIP_OPENED: "trip"}
_DETAIL_FIELDS: dict[str, Callable[..., forms.Field]] = {
    "amount_minor": lambda: MoneyField(allow_zero=True),
    "counted_minor": lambda: MoneyField(allow_zero=True),
    "box": lambda: WholeNumberField(min_value=1, max_value=_HIGHEST_NUMBER),
    "marker": lambda: MarkerField(required=False),
    "drop_minor": lambda: MoneyField(allow_zero=True),
    "win_minor": lambda: MoneyField(allow_zero=True, allow_negative=True),
    "means": MeansField,
    "rolling_commission": lambda: ParsedField(str, required=False),
    "loss_rebate": lambda: ParsedField(str, required=False, max_length=500),
    "actual_win_minor": lambda: MoneyField(allow_zero=True, allow_negative=True, required=False),
    "since": DayField,
    "received": lambda: forms.BooleanField(required=False),
    "note": lambda: ReasonField(required=False),
    "average_bet_minor": MoneyField,
    "side": lambda: forms.ChoiceField(choices=Rating.Side.choices),
    "side_bet_minor": lambda: MoneyField(allow_zero=True),
    "side_wager": lambda: forms.ChoiceField(choices={"": "–"} | SIDE_WAGERS, required=False),
    "cash_in_minor": lambda: MoneyField(allow_zero=True, required=False),
    "chips_in_minor": lambda: MoneyField(allow_zero=True, required=False),
    "chips_out_minor": lambda: MoneyField(allow_zero=True, required=False),
    "cards": lambda: ParsedField(baccarat.parse_cards, required=False),
    "unseen": lambda: WholeNumberField(max_value=1000),
    "hand": lambda: WholeNumberField(min_value=1, max_value=1000),
}


def _credited(entries: Sequence[Entry], kind: AccountKind) -> list[tuple[date, bool, str]]:
    """Return what these entries credit to a kind of account, by day and by whether the table was closed."""
    change: Counter[tuple[date, bool]] = Counter()
    for side, sign in (("credit", 1), ("debit", -1)):
        moved = Transfer.objects.filter(entry__in=entries, **{f"{side}__kind": kind})
        for day, box, amount_minor in moved.values_list("entry__gaming_day", "entry__period", "amount_minor"):
            change[day, box is None] += sign * amount_minor
    return [(*key, signed(amount_minor)) for key, amount_minor in sorted(change.items()) if amount_minor]


def _effects_on_days(entries: Sequence[Entry]) -> Iterator[str]:
    """Say what over/short and rated win a correction's entries move, and which signed days they reopen."""
    for day, while_closed, by in _credited(entries, AccountKind.OVER_SHORT):
        if while_closed:
            yield _("Over/short while closed on %(day)s changes by %(by)s.") % {"day": day, "by": by}
        else:
            yield _("Over/short on %(day)s changes by %(by)s.") % {"day": day, "by": by}
    for day, _while_closed, by in _credited(entries, AccountKind.RATED_WIN):
        yield _("The win of rated play on %(day)s changes by %(by)s.") % {"day": day, "by": by}
    days, calendar = sorted({entry.gaming_day for entry in entries}), Days()
    if signed_off := [day.isoformat() for day in days if calendar.named(day).signed_off]:
        yield _("Already signed off, and to be signed again: %s.") % ", ".join(signed_off)
        yield str(_("Later reports whose figures to date change go out of date too."))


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
        """Refuse to leave every patron's chips pending, as debts, when only some patrons are ticked."""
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
        return " ".join([_("Hand %s is void.") % self.hand.number, *self._knock_on_effects(corrected, values)])

    def _knock_on_effects(self, corrected: hands.CorrectedHand, values: dict[str, Any]) -> Iterator[str]:
        yield from _chips_due_in_words(corrected, values.get("pending", ()))
        yield from _effects_on_days(list(Entry.objects.filter(pk__gte=corrected.void.pk, actor=self.user)))


def _chips_due_in_words(corrected: hands.CorrectedHand, ticked: Collection[int]) -> Iterator[str]:
    for seated, amount_minor in corrected.chips_to_patrons.items():
        chips = HandVoid.Chips.PENDING if seated.position_id in ticked else corrected.void.chips
        if chips == HandVoid.Chips.RECORD_WRONG:
            continue
        if chips == HandVoid.Chips.PENDING:
            due, owed = _("A debt opens: %(who)s is owed %(amount)s."), _("A debt opens: %(who)s owes %(amount)s.")
        else:
            due, owed = _("%(who)s is due %(amount)s."), _("%(who)s must give back %(amount)s.")
        # A debt is one amount, which is settled in cash chips.
        rolling_minor = 0 if chips == HandVoid.Chips.PENDING else corrected.rolling_to_patrons[seated]
        for chip_set, part_minor in by_set(amount_minor, rolling_minor).items():
            if part_minor:
                amount = stake_in_words(abs(part_minor), chip_set)
                yield (due if part_minor > 0 else owed) % {"who": who(seated), "amount": amount}


def _bets_in_words(was: SettledHand, now: SettledHand) -> Iterator[str]:
    before, after = (
        Counter((who(bet.seated), bet.wager, stake_in_words(*bet[2:])) for bet in hand.placed) for hand in (was, now)
    )
    for wording, bets in (
        (_("Taken out: %(who)s, %(stake)s on %(wager)s."), before - after),
        (_("Put in: %(who)s, %(stake)s on %(wager)s."), after - before),
    ):
        for patron, wager, stake in bets.elements():
            yield wording % {"who": patron, "wager": WAGERS[wager], "stake": stake}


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
            name = _("%(who)s on %(wager)s") % {"who": who(bet.seated), "wager": WAGERS[bet.wager]} if bet else ""
            self.fields[f"premium-{row}-chips"] = forms.ChoiceField(
                label=name or _("New bet %s") % (row + 1 - len(self.settled.placed)),
                choices=_CHIP_SETS,
                required=False,
                initial=bet and bet.chip_set,
            )
            self.fields[f"premium-{row}-coupon"] = MoneyField(
                label=_("Its coupon"), required=False, allow_zero=True, initial=(bet and bet.coupon_minor) or None
            )

    def _bettors(self) -> dict[str, _Bettor]:
        """Return everyone who could have bet, by the form's value for them: each seat, and each patron behind one."""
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
        premium = [field for field in self if field.name.startswith("premium-")]
        is_folded = all(field.value() in (None, "", ChipSet.CASH) for field in premium)
        yield Section(str(_("Rolling chips and coupons")), premium, "pairs", folded=is_folded)
        yield Section("", [field for field in self if field not in cards + bets + premium])

    def _bets(self, values: dict[str, Any]) -> Iterator[BetRequest]:
        for row in range(len(self.rows)):
            chosen, wager, stake_minor = (values[f"bet-{row}-{part}"] for part in ("seat", "wager", "stake"))
            chip_set, coupon_minor = values[f"premium-{row}-chips"] or ChipSet.CASH, values[f"premium-{row}-coupon"]
            is_cleared = stake_minor is None and self.rows[row]
            if (stake_minor or coupon_minor) and not is_cleared:
                _label, seat, position_id = self.bettors[chosen]
                yield BetRequest(seat, wager, stake_minor or 0, position_id, chip_set, coupon_minor or 0)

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
        return " ".join([now, *bets, *self._knock_on_effects(corrected, values)])


def detail_in_words(name: str, value: Any) -> str:
    """Write out the value of one of an entry's `DETAILS`."""
    match value:
        case None | "" | ():
            return str(_("none"))
        case bool():
            return str(_("yes") if value else _("no"))
        case datetime():
            return MomentField.written(value)
        case date():
            return value.isoformat()
        case dict():
            total = money(sum(denomination * how_many for denomination, how_many in value.items()))
            return f"{total} ({chips_in_words(sorted(map(list, value.items()), reverse=True))})" if value else total
        case tuple():
            return baccarat.format_cards(value)
    if name == "patron" and (patron := Patron.objects.filter(key=lookup_key(value)).exclude(name="").first()):
        return f"{patron.card} ({patron.name})"
    if name in ("side", "side_wager"):
        return str((WAGERS | dict(Rating.Side.choices)).get(value, value))
    if name == "position":
        return who(Position.objects.get(pk=value))
    return money(value) if name.endswith("_minor") else str(value)


def _payments_on_trips(made: Sequence[Entry]) -> Iterator[str]:
    """Say what a trip pays now that its settlement has been replaced."""
    for was in TripSettlement.objects.filter(pk__in=[entry.reverses_id for entry in made]):
        for now in TripSettlement.objects.filter(pk__in=[entry.pk for entry in made]):
            facts = {"trip": now.trip_id, "now": money(now.paid_minor), "was": money(was.paid_minor)}
            if now.paid_minor == was.paid_minor:
                yield _("Trip %(trip)s still pays %(now)s.") % facts
            else:
                yield _("Trip %(trip)s then pays %(now)s, not %(was)s.") % facts
                yield str(_("The cage must pay or take back any difference from what the patron really got."))


def _knock_on_effects(corrected: Corrected, asked: Entry) -> Iterator[str]:
    """Say what else a correction changes, which the user may not have thought of."""
    own = {asked.original_id, *(entry.original_id for entry in (corrected.void, corrected.replacement) if entry)}
    others = Entry.objects.filter(pk__in={entry.original_id for entry in corrected.entries} - own).order_by("pk")
    # An entry that is only now being made has no lasting id while the correction is rehearsed.
    names = [
        (_("a new %(kind)s") if entry in corrected.entries else _("%(kind)s (entry %(id)s)"))
        % {"kind": str(ENTRIES[entry.kind]).lower(), "id": entry.pk}
        for entry in others
    ]
    if names:
        yield _("This also changes: %s.") % ", ".join(names)
    if corrected.replacement and corrected.replacement.kind in (EntryKind.TRAY_COUNTED, EntryKind.BOX_COUNTED):
        yield str(_("The corrected count needs signing again."))
    marker = Marker.objects.filter(pk=corrected.replacement.pk).first() if corrected.replacement else None
    if marker and marker.position and marker.position.patron_id not in marker.patron.card_ids():
        yield _("%s had no seat at this table under that card.") % marker.patron
    if marker and markers.owed_minor(marker.patron) > marker.patron.person.credit_limit_minor:
        yield _("%s then owes more than their credit limit.") % marker.patron
    yield from _payments_on_trips(corrected.entries)
    yield from _effects_on_days(corrected.entries)


class VoidEntry(Action):
    needs = (May.CORRECT,)
    title = _("Void an entry")

    reason = ReasonField()
    trial: ClassVar[dict[str, Any] | None] = {"reason": "?"}

    def prepare(self, **route: Any) -> None:
        self.entry = entry = entries.find_entry(route["id"])
        self.target = entries.correctable(entry)
        self.details = {name: value for name, value in self.target.details().items() if name in DETAILS}
        if number := self.details.get("marker"):
            named = Marker.objects.filter(number=number).latest("revision")
            self.details["marker"] = named.label if named.label == named.old_number else str(number)
        self.table = Table.objects.filter(pk=entry.book_id).first()
        if self.table and not self.table.is_baccarat:
            self.details = {name: value for name, value in self.details.items() if not name.startswith("side")}
        self.page = _OWN_PAGES.get(entry.kind, "entry")
        self.back = reverse(self.page, args=[entry.pk])
        what = _("%(kind)s, entry %(id)s") % {"kind": ENTRIES[entry.kind], "id": entry.pk}
        told = [
            detail_in_words(name, self.details[name])
            for name in ("patron", "position", "amount_minor")
            if self.details.get(name)
        ]
        told += [self.target.past.day.isoformat()] if isinstance(self.target, PastDayEntry) else []
        self.subject = ", ".join([*([self.table.code] if self.table else []), what, *told])

    @may_wait
    def perform(self, **values: Any) -> str:
        corrected = entries.void_entry(self.entry.pk, self.user, reason=values["reason"])
        if self.entry.kind in VOIDS:
            done = _("The void is taken back, and entry %s is entered again.") % self.target.entry.pk
        else:
            done = _("Entry %s is void, as if it had never been made.") % self.entry.pk
        return " ".join([done, *_knock_on_effects(corrected, self.entry)])


class CorrectEntry(ChipCountAction, VoidEntry):
    title = _("Correct an entry")
    trial = None

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        if self.target.entry.kind == EntryKind.HAND:
            raise WrongState("is_a_hand", "Correct a hand from its own page.")
        if self.entry.kind == EntryKind.RATING_OPENED:
            self.advice = _("A rating's table cannot be corrected. If it is wrong, void the rating and enter it again.")
        reason = self.fields.pop("reason")
        for name in (name for name in DETAILS if name in self.details):
            value = self.details[name]
            if name == "chips" and self.table:
                self.add_chip_fields(self.table, value, self.details["rolling_chips"])
            if name in ("chips", "rolling_chips"):
                continue
            self.fields[name] = field = self._field(name)
            field.label, field.initial = (
                DETAILS[name],
                baccarat.format_cards(value) if name == "cards" else value,
            )
        if self.entry.kind == EntryKind.TRIP_OPENED:
            self.fields["confirm_patron_edge"] = edge_field()
        self.fields["reason"] = reason

    def _field(self, name: str) -> forms.Field:
        if name in ("occurred_at", "started_at", "ended_at"):
            return MomentField(was=self.details[name], required=self.details[name] is not None)
        if name == "average_bet_minor" and self.details[name] is None:
            return MoneyField(required=False, help_text=_("It changed during the visit. An amount replaces them all."))
        if name == "patron":
            return CardField(required=not self.target.allows_unknown_patron)
        if name == "position" and isinstance(self.target, AtASeat):
            return forms.TypedChoiceField(choices=[(each.pk, who(each)) for each in self.target.present()], coerce=int)
        if name == "means" and isinstance(self.target, MarkerPaymentEntry):
            means = [(value, CageMeans(value).label) for value in self.target.possible_means]
            return forms.ChoiceField(
                choices=means if self.details[name] else [("", _("unknown")), *means], required=False
            )
        return _DETAIL_FIELDS[name]()

    def require_ready(self) -> None:
        if self.entry.kind not in VOIDS:
            self.target.require_standing()

    def _rating(self) -> Rating | None:
        """Return the rating as it now stands, if the entry is one."""
        return find_rating(self.entry.pk) if self.entry.kind == EntryKind.RATING_OPENED else None

    @may_wait
    def perform(self, **values: Any) -> str:
        reason = values.pop("reason")
        options = {name: values.pop(name) for name in self.target.options if name == "confirm_patron_edge"}
        values |= {"cards": values["cards"] or ()} if "cards" in values else {}
        changes = {name: value for name, value in values.items() if value != self.details[name]}
        if changes.keys() & set(Terms._fields):
            terms = Terms.parse(**{name: values[name] for name in Terms._fields})
            require_edge_confirmed(terms, is_ticked=options["confirm_patron_edge"])
        was, now = self._rating(), timezone.now()
        theo_was = play_of([was], now)[was.pk].theo_win_minor if was else None
        corrected = entries.correct_entry(self.entry.pk, self.user, reason=reason, **changes, **options)
        if rating := self._rating():
            theo = {"was": money(theo_was), "now": money(play_of([rating], now)[rating.pk].theo_win_minor)}
            self.estimate = _("Its estimated theoretical win is %(was)s before this, and %(now)s after it.") % theo
            self.warnings = [
                *above_maximum(rating.table, changes.get("average_bet_minor")),
                *(overlaps(rating) if changes.keys() & {"patron", "started_at", "ended_at"} else ()),
            ]
        self.back = reverse(self.page, args=[(corrected.replacement or self.entry).pk])
        told = [
            _("%(what)s: %(now)s, not %(was)s.")
            % {
                "what": DETAILS[name],
                "now": detail_in_words(name, value),
                "was": detail_in_words(name, self.details[name]),
            }
            for name, value in changes.items()
        ]
        again = [_("Entry %s is entered again.") % self.target.entry.pk] if self.entry.kind in VOIDS else []
        return " ".join([*again, *told, *_knock_on_effects(corrected, self.entry)])
