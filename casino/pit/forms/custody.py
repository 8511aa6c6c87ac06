"""The forms for opening, counting and closing a table, for fills and credits, and for drop boxes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from django import forms
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from casino.core.errors import WrongState
from casino.core.house import MOST_DENOMINATIONS, currency, denominations_minor
from casino.pit.forms.base import Action, Section, TableAction
from casino.pit.forms.fields import MoneyField, ReasonField, WholeNumberField
from casino.pit.tags import money, round_money
from casino.staff.roles import May
from tables import setup
from tables.corrections.slips import void_slip
from tables.custody import boxes, counts, signatures, slips
from tables.custody.restating import sets_at
from tables.custody.rolling import casino_has_premium_play
from tables.custody.tracking import has_bets, set_tracking
from tables.kinds import ChipSet
from tables.models import Box, BoxCount, Slip, Table, TrayCount
from tables.overview import tray_minor
from tables.play.held_entries import undecided
from tables.ratings.play import open_ratings
from tables.rules import Tracking

_CHIP_FIELD = re.compile(r"(?:rolling_)?chips_([1-9][0-9]{0,13})")
_ROLLING = "rolling_"


def _chip_count_field(label: str, denomination: int | None = None) -> WholeNumberField:
    field = WholeNumberField(label=label, required=False, max_value=10**9)
    field.widget.attrs["data-chip"] = denomination or ""
    return field


class ChipCountAction(Action):
    """A form that counts chips. After `add_chip_fields`, its cleaned `chips` maps each denomination to a count.

    Where the casino has rolling chips, it also has `rolling_chips`.
    """

    denominations: list[int] | None = None
    # The start of each set's fields' names.
    prefixes: Sequence[str] = ("",)

    def add_chip_fields(
        self, table: Table, initial: Mapping[int, int] | None = None, rolling: Mapping[int, int] | None = None
    ) -> None:
        """Offer the casino's denominations, those of the table's last count and those of the initial chips."""
        counts = table.tray_counts.standing().recent().in_order()
        last = counts.values_list("chips", "rolling_chips").last() or ([], [])
        # A denomination that was offered when the form was opened keeps its count, whatever has changed since.
        sent = [int(match[1]) for name in self.data if (match := _CHIP_FIELD.fullmatch(name)) and self.data[name]]
        known = (*last[0], *last[1], *(initial or {}).items(), *(rolling or {}).items())
        offered = {*denominations_minor(), *dict(known), *sent[: 3 * MOST_DENOMINATIONS]}
        self.denominations, self.currency_digits = sorted(offered, reverse=True), currency().digits
        self._add_set("", _("%s chips"), initial or {})
        self.has_rolling_chips = ChipSet.ROLLING in sets_at(table.pk)
        if self.has_rolling_chips or casino_has_premium_play():
            self.prefixes = ("", _ROLLING)
            self._add_set(_ROLLING, _("%s rolling chips"), rolling or {})

    def _add_set(self, prefix: str, label: Any, initial: Mapping[int, int]) -> None:
        for value in self.denominations or ():
            self.fields[f"{prefix}chips_{value}"] = _chip_count_field(label % round_money(value), value)
        another = _("Another rolling chip") if prefix else _("Value of another chip")
        self.fields[f"{prefix}other_value"] = MoneyField(label=another, required=False)
        how_many = _("How many of that") if prefix else _("How many of those")
        self.fields[f"{prefix}other_count"] = _chip_count_field(str(how_many))
        self.initial.update({f"{prefix}chips_{value}": how_many for value, how_many in initial.items()})

    def sections(self) -> Iterator[Section]:
        cash, rolling = (
            [field for field in self if re.fullmatch(f"{prefix}(chips_[0-9]+|other_value|other_count)", field.name)]
            for prefix in ("", _ROLLING)
        )
        yield Section(str(_("Cash chips") if rolling else _("Chips")), cash, "chips")
        if rolling:
            is_folded = not self.has_rolling_chips and not any(field.value() for field in rolling)
            yield Section(str(_("Rolling chips")), rolling, "chips", folded=is_folded)
        yield Section("", [field for field in self if field not in cash + rolling])

    def _counted(self, values: dict[str, Any], prefix: str) -> dict[int, int | None]:
        chips = {value: values.pop(f"{prefix}chips_{value}", None) for value in self.denominations or ()}
        other_value, other_count = values.pop(f"{prefix}other_value", None), values.pop(f"{prefix}other_count", None)
        if other_value and other_count is not None:
            chips[other_value] = (chips.get(other_value) or 0) + other_count
        elif (other_value or other_count) and not self.errors:
            lacking = "other_count" if other_value else "other_value"
            self.add_error(prefix + lacking, _("Give both the value and how many."))
        return chips

    def clean(self) -> dict[str, Any]:
        values = super().clean() or self.cleaned_data
        if self.denominations is None:
            return values
        sets = {f"{prefix}chips": self._counted(values, prefix) for prefix in self.prefixes}
        if not self.errors and all(how_many is None for chips in sets.values() for how_many in chips.values()):
            raise forms.ValidationError(_("Enter how many chips there are of each kind."))
        return values | {name: {value: n for value, n in chips.items() if n} for name, chips in sets.items()}


def chips_in_words(chips: list[list[int]]) -> str:
    return ", ".join(
        f"{how_many:,}\N{NO-BREAK SPACE}×\N{NO-BREAK SPACE}{round_money(value)}" for value, how_many in chips
    )


def both_sets_in_words(record: TrayCount | Slip) -> str:
    rolling = record.rolling_chips and _("%s in rolling chips") % chips_in_words(record.rolling_chips)
    return "; ".join(filter(None, [chips_in_words(record.chips), rolling]))


class TrayAction(ChipCountAction, TableAction):
    """An action on a table's tray, which asks how many chips there are of each denomination."""

    trial = {"chips": {1: 1}}

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.add_chip_fields(self.table)


def _tray_count_in_words(count: TrayCount) -> str:
    figures = {"total": money(count.total_minor), "gap": money(abs(count.difference_minor))}
    if count.expected_minor is None:
        return _("The tray holds %(total)s, from the cage.") % figures
    if count.box and count.box.tracking == Box.Tracking.UNKEYED:
        return _("The tray holds %(total)s. No bet was keyed, so the box is taken as rated until you say.") % figures
    if count.box and count.box.is_rated:
        return _("The tray holds %(total)s. Play was rated, so the win is known once the box is counted.") % figures
    if apart := counts.sets_apart(count):
        return " ".join([_("The tray holds %(total)s.") % figures, apart])
    if not count.difference_minor:
        return _("The tray holds %(total)s, as the books say.") % figures
    if count.difference_minor < 0:
        return _("The tray holds %(total)s, which is %(gap)s short.") % figures
    return _("The tray holds %(total)s, which is %(gap)s over.") % figures


class OpenTable(TrayAction):
    needs = (May.COUNT_TRAY,)
    title = _("Open the table")

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            count = counts.open_table(tx, **values)
            sentences = [_("%s opens.") % self.table, _tray_count_in_words(count)]
            if count.expected_minor and any(count.beyond_the_books.values()):
                sentences.append(str(_("That is against the last closer; if the closer was miskeyed, correct it.")))
            return " ".join([*sentences, *setup.step_warnings(tx)])


class TrackingField(forms.TypedChoiceField):
    """The answer for a box with no keyed bet: whether it had rated play, or none."""

    def __init__(self, **kwargs: Any) -> None:
        choices = {
            Tracking.RATINGS: _("There was play, and its bets were not keyed. The tray's change is game win."),
            Tracking.BETS: _("Nobody played. Any difference is over or short."),
        }
        label, widget = _("No bet was keyed under this box. Which was it?"), forms.RadioSelect({"class": "one-a-line"})
        super().__init__(label=label, choices=choices, coerce=Tracking, empty_value=None, widget=widget, **kwargs)


class OpenTrayCount(TrayAction):
    """A count of an open table's tray. If no bet was keyed and the tray differs from the books, it asks why."""

    needs = (May.COUNT_TRAY,)
    # What must be answered before the count can go on. It is no mistake, so it is not among the errors.
    question = ""

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        box = self.table.box
        if box and box.tracking != Box.Tracking.RATED and not has_bets(box):
            self.fields["tracking"] = TrackingField(required=False)

    def sections(self) -> Iterator[Section]:
        is_asked = "tracking" in self.fields and (self["tracking"].errors or self["tracking"].value() or self.question)
        yield Section("", [self["tracking"]] if is_asked else [])
        for section in super().sections():
            yield section._replace(fields=[field for field in section.fields if field.name != "tracking"])

    def clean(self) -> dict[str, Any]:
        values = super().clean()
        if "tracking" in self.fields and not self.errors and values["tracking"] is None:
            stacks = (*values["chips"].items(), *values.get("rolling_chips", {}).items())
            counted_minor = sum(value * how_many for value, how_many in stacks)
            if gap_minor := counted_minor - tray_minor(self.table):
                more = _("The tray holds %s more than the books say. Answer this to go on.")
                less = _("The tray holds %s less than the books say. Answer this to go on.")
                self.question = (more if gap_minor > 0 else less) % money(abs(gap_minor))
        return values

    def is_valid(self) -> bool:
        return super().is_valid() and not self.question

    def describe(self, count: TrayCount) -> str:
        # Until its box is counted, a rated tray's change is only a part of the win.
        self.shows_ledger = not (count.box and count.box.is_rated)
        if self.shows_ledger and (waiting := undecided().filter(table=self.table).count()):
            held = ngettext(
                "%s held entry is not in the books, which may explain a difference. Booking it adjusts this count.",
                "%s held entries are not in the books, which may explain a difference. Booking adjusts this count.",
                waiting,
            )
            self.warnings = [held % waiting]
        return _tray_count_in_words(count)


class CountTray(OpenTrayCount):
    title = _("Count the tray")
    change_box = forms.BooleanField(label=_("Change the drop box too"), required=False, initial=True)

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            count = counts.count_tray(tx, **values)
        changed = (
            _("Box %s goes to the cage, and play goes on.") % count.box.number if count.box and count.closes_box else ""
        )
        return f"{self.describe(count)} {changed}".strip()


class CloseTable(OpenTrayCount):
    title = _("Close the table")

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            left_open = open_ratings().filter(table=self.table).count()
            count = counts.close_table(tx, **values)
        sentences = [_("%s closes, and its box goes to the cage.") % self.table, self.describe(count)]
        if left_open:
            closed = ngettext(
                "%s open rating is closed with it, and marked.",
                "%s open ratings are closed with it, and marked.",
                left_open,
            )
            sentences.append(closed % left_open)
        return " ".join(sentences)


class SetBoxTracking(TableAction):
    needs = (May.COUNT_TRAY,)
    title = _("Rated play, or none")

    tracking = TrackingField()
    reason = ReasonField(label=_("Note"), required=False)

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.box = boxes.find_box(self.table, route["number"])
        self.subject = _("%(table)s, box %(number)s") % {"table": self.table, "number": self.box.number}

    def require_ready(self) -> None:
        if has_bets(self.box):
            raise WrongState("box_has_bets", "Box {number} has keyed bets, which give its win.", number=self.box.number)

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            self.require_ready()
            set_tracking(tx, boxes.find_box(self.table, self.box.number), **values)
        facts = {"number": self.box.number, "day": self.box.day}
        if values["tracking"] is Tracking.RATINGS:
            return _("Box %(number)s of %(day)s had rated play, so its counts give its win.") % facts
        return _("Nobody played under box %(number)s of %(day)s, so any difference is over or short.") % facts


class RequestFill(TrayAction):
    needs = (May.REQUEST_SLIP,)
    title = _("Request a fill")
    kind: ClassVar[Slip.Kind] = Slip.Kind.FILL
    wording: ClassVar[Any] = _("The cage is asked for %(total)s: %(chips)s. The tray changes when the chips arrive.")

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            slip = slips.request_slip(tx, self.kind, **values)
        return str(self.wording % {"total": money(slip.total_minor), "chips": both_sets_in_words(slip)})


class RequestCredit(RequestFill):
    title = _("Request a credit")
    kind = Slip.Kind.CREDIT
    wording = _("The cage is asked to take back %(total)s: %(chips)s. The tray changes when the chips leave.")


class SlipAction(TableAction):
    def prepare(self, **route: Any) -> None:
        self.slip = slips.find_slip(route["id"])
        self.at_table(self.slip.table)
        self.subject = f"{self.slip}, {self.table}"
        self.facts = {
            "slip": self.slip,
            "total": money(self.slip.total_minor),
            "chips": both_sets_in_words(self.slip),
        }


class IssueSlip(SlipAction):
    needs = (May.ISSUE_SLIP,)
    title = _("Issue a slip")

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            slips.issue_slip(tx, self.slip.pk)
        self.back = reverse("slip", args=[self.slip.pk])
        return _("%(slip)s is issued, for %(total)s: %(chips)s.") % self.facts


class ReceiveSlip(SlipAction):
    needs = (May.RECEIVE_SLIP,)
    title = _("Approve a slip at the table")

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            slips.receive_slip(tx, self.slip.pk)
        if self.slip.kind == Slip.Kind.FILL:
            return _("%(slip)s puts %(total)s into the tray: %(chips)s.") % self.facts
        return _("%(slip)s takes %(total)s from the tray: %(chips)s.") % self.facts


class VoidSlip(SlipAction):
    needs = (May.VOID_SLIP,)
    title = _("Void a slip")
    reason = ReasonField()
    trial = {"reason": "?"}

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            void_slip(tx, self.slip.pk, **values)
        return _("%(slip)s, for %(total)s, is void. It keeps its number.") % self.facts


class CountBox(TableAction):
    needs = (May.COUNT_BOX,)
    title = _("Count a drop box")
    shows_ledger = False
    counted = MoneyField(label=_("Cash in the box"), allow_zero=True)
    reason = ReasonField(label=_("Reason for the recount"), help_text=_("This box has been counted already."))
    trial = {"counted": 0}

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.number, self.back = route["number"], reverse("cage")
        self.subject = _("%(table)s, box %(number)s") % {"table": self.table, "number": self.number}
        if not BoxCount.objects.standing().filter(box__table=self.table, box__number=self.number).exists():
            del self.fields["reason"]

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            count = boxes.count_box(tx, values["counted"], number=self.number, reason=values.get("reason"))
        facts = {"table": self.table, "number": self.number, "day": count.box.day, "total": money(count.counted_minor)}
        if count.attempt > 1:
            return (
                _("%(table)s's box %(number)s of %(day)s is recounted at %(total)s. Its earlier count is kept.") % facts
            )
        return _("%(table)s's box %(number)s of %(day)s is counted at %(total)s.") % facts


class SignCount(TableAction):
    needs = (May.SIGN_COUNT,)
    title = _("Sign a count")
    button = _("Sign")

    def prepare(self, **route: Any) -> None:
        self.count = signatures.find_count(route["id"])
        self.at_table(self.count.book.table)

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            signatures.sign_count(tx, self.count.pk)
        facts: dict[str, object] = {"signer": self.user, "counter": self.count.actor}
        if tray := TrayCount.objects.filter(pk=self.count.pk).first():
            if not May.SEE_PLAY.allows(self.user):
                # An opener less a closer is the drop less the win.
                return _("%(signer)s signs for %(counter)s's count of the tray.") % facts
            facts |= {"total": money(tray.total_minor), "chips": both_sets_in_words(tray)}
            return _("%(signer)s signs for %(counter)s's count of the tray, %(total)s: %(chips)s.") % facts
        facts |= {"total": money(BoxCount.objects.get(pk=self.count.pk).counted_minor)}
        return _("%(signer)s signs for %(counter)s's count of the box, %(total)s.") % facts
