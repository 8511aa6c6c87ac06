"""Voiding or correcting any entry but a hand, which has forms of its own."""

from collections.abc import Callable, Iterator
from datetime import date, datetime
from typing import Any, ClassVar

from django import forms
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.errors import DomainError, WrongState
from casino.core.text import lookup_key
from casino.pit.forms.base import Action, Section
from casino.pit.forms.chip_fields import ChipFields
from casino.pit.forms.consequences import over_short_and_signatures
from casino.pit.forms.custody import chips_in_words
from casino.pit.forms.fields import DayField, MomentField, MoneyField, ParsedField, ReasonField, WholeNumberField
from casino.pit.tags import money, who
from casino.pit.words import ENTRIES
from casino.staff.roles import May
from ledger.models import Entry
from tables import baccarat
from tables.corrections import entries
from tables.corrections.base import Corrected
from tables.corrections.payments import MarkerPaymentEntry
from tables.corrections.positions import AtASeat
from tables.credit import markers
from tables.kinds import VOIDS, EntryKind
from tables.models import Marker, MarkerPayment, Patron, Position, Table
from tables.patrons import clean_card

_MOST = 10**15
_LABELS = {
    "patron": _("Patron's card"),
    "position": _("Patron"),
    "amount_minor": _("Amount"),
    "counted_minor": _("Cash in the box"),
    "chips": _("Chips"),
    "received": _("Its chips did move, though no receipt was recorded"),
    "box": _("Box"),
    "means": _("Paid in"),
    "marker": _("Only for marker number"),
    "since": _("Owed since"),
    "note": _("Note"),
    "chips_in_minor": _("Chips brought"),
    "chips_out_minor": _("Chips taken away"),
    "cards": _("Cards seen"),
    "unseen": _("Cards unseen"),
    "hand": _("Showed in hand"),
    "occurred_at": _("Time"),
}
_FIELDS: dict[str, Callable[..., forms.Field]] = {
    "amount_minor": lambda: MoneyField(allow_zero=True),
    "counted_minor": lambda: MoneyField(allow_zero=True),
    "box": lambda: WholeNumberField(min_value=1, max_value=_MOST),
    "marker": lambda: WholeNumberField(min_value=1, max_value=_MOST, required=False),
    "since": DayField,
    "received": lambda: forms.BooleanField(required=False),
    "note": lambda: ReasonField(required=False),
    "chips_in_minor": lambda: MoneyField(allow_zero=True, required=False),
    "chips_out_minor": lambda: MoneyField(allow_zero=True, required=False),
    "cards": lambda: ParsedField(baccarat.parse_cards, required=False),
    "unseen": lambda: WholeNumberField(max_value=1000),
    "hand": lambda: WholeNumberField(min_value=1, max_value=1000),
}


def _in_words(name: str, value: Any) -> str:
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
    if name == "position":
        return who(Position.objects.get(pk=value))
    return money(value) if name.endswith("_minor") else str(value)


def _what_follows(corrected: Corrected, asked: Entry) -> Iterator[str]:
    """The other entries that it changes, which the person may not have thought of."""
    own = {asked.original_id, *(entry.original_id for entry in (corrected.void, corrected.replacement) if entry)}
    others = Entry.objects.filter(pk__in={entry.original_id for entry in corrected.entries} - own).order_by("pk")
    names = [_("%(kind)s (entry %(id)s)") % {"kind": str(ENTRIES[e.kind]).lower(), "id": e.pk} for e in others]
    if names:
        yield _("This also changes: %s.") % ", ".join(names)
    if corrected.replacement and corrected.replacement.kind in (EntryKind.TRAY_COUNTED, EntryKind.BOX_COUNTED):
        yield str(_("The corrected count needs signing again."))
    marker = Marker.objects.filter(pk=corrected.replacement.pk).first() if corrected.replacement else None
    if marker and marker.position and marker.position.patron_id != marker.patron_id:
        yield _("%s had no seat at this table under that card.") % marker.patron
    if marker and markers.owed_minor(marker.patron) > marker.patron.credit_limit_minor:
        yield _("%s then owes more than their credit limit.") % marker.patron
    yield from over_short_and_signatures(corrected.entries)


class VoidEntry(Action):
    needs = (May.CORRECT,)
    title = _("Void an entry")

    reason = ReasonField()
    trial: ClassVar[dict[str, Any] | None] = {"reason": "?"}

    def prepare(self, **route: Any) -> None:
        self.entry = entry = entries.find_entry(route["id"])
        self.target = entries.correctable(entry)
        self.details = {name: value for name, value in self.target.details().items() if name in _LABELS}
        self.table = Table.objects.filter(pk=entry.book_id).first()
        self.back = reverse("entry", args=[entry.pk])
        what = _("%(kind)s, entry %(id)s") % {"kind": ENTRIES[entry.kind], "id": entry.pk}
        told = [
            _in_words(name, self.details[name])
            for name in ("patron", "position", "amount_minor")
            if self.details.get(name)
        ]
        self.subject = ", ".join([*([self.table.code] if self.table else []), what, *told])

    def perform(self, **values: Any) -> str:
        corrected = entries.void_entry(self.entry.pk, self.user, reason=values["reason"])
        if self.entry.kind in VOIDS:
            done = _("The void is taken back, and entry %s is entered again.") % self.target.entry.pk
        else:
            done = _("Entry %s is void, as if it had never been made.") % self.entry.pk
        return " ".join([done, *_what_follows(corrected, self.entry)])


class CorrectEntry(ChipFields, VoidEntry):
    title = _("Correct an entry")
    trial = None

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        if self.target.entry.kind == EntryKind.HAND:
            raise WrongState("is_a_hand", "Correct a hand from its own page.")
        reason = self.fields.pop("reason")
        for name in (name for name in _LABELS if name in self.details):
            value = self.details[name]
            if name == "chips" and self.table:
                self.add_chip_fields(self.table, value)
                continue
            self.fields[name] = field = self._field(name)
            field.label, field.initial = _LABELS[name], baccarat.format_cards(value) if name == "cards" else value
        self.fields["reason"] = reason

    def _field(self, name: str) -> forms.Field:
        if name == "occurred_at":
            return MomentField(was=self.details[name])
        if name == "patron":
            return ParsedField(clean_card, required=self.target.entry.kind != EntryKind.PATRON_SAT)
        if name == "position" and isinstance(self.target, AtASeat):
            return forms.TypedChoiceField(choices=[(each.pk, who(each)) for each in self.target.present()], coerce=int)
        if name == "means" and isinstance(self.target, MarkerPaymentEntry):
            means = [(value, MarkerPayment.CageMeans(value).label) for value in self.target.possible_means]
            return forms.ChoiceField(
                choices=means if self.details[name] else [("", _("unknown")), *means], required=False
            )
        return _FIELDS[name]()

    def require_ready(self) -> None:
        if self.entry.kind not in VOIDS:
            self.target.require_standing()

    def sections(self) -> Iterator[Section]:
        counted = self.chip_fields()
        yield Section(str(_("Chips")), counted, "chips")
        yield Section("", [field for field in self if field not in counted])

    def perform(self, **values: Any) -> str:
        reason = values.pop("reason")
        values |= {"cards": values["cards"] or ()} if "cards" in values else {}
        changes = {name: value for name, value in values.items() if value != self.details[name]}
        corrected = entries.correct_entry(self.entry.pk, self.user, reason=reason, **changes)
        self.back = reverse("entry", args=[(corrected.replacement or self.entry).pk])
        told = [
            _("%(what)s: %(now)s, not %(was)s.")
            % {"what": _LABELS[name], "now": _in_words(name, value), "was": _in_words(name, self.details[name])}
            for name, value in changes.items()
        ]
        again = [_("Entry %s is entered again.") % self.target.entry.pk] if self.entry.kind in VOIDS else []
        return " ".join([*again, *told, *_what_follows(corrected, self.entry)])


def ways_to_put_right(entry: Entry) -> list[tuple[str, str]]:
    """The name of each page on which this entry can be put right as it stands, with its button's words."""
    try:
        target = entries.correctable(entry)
    except DomainError:
        return []
    is_hand = target.entry.kind == EntryKind.HAND
    if entry.kind in VOIDS:
        if target.standing_version() or target.instead_of_restoring or Entry.objects.filter(reverses=entry).exists():
            return []
        changed = [] if is_hand else [("correct-entry", str(_("Enter again with changes")))]
        return [*changed, ("void-entry", str(_("Take back")))]
    pages = ("correct-hand", "void-hand") if is_hand else ("correct-entry", "void-entry")
    return [] if target.is_void() else [(pages[0], str(_("Correct"))), (pages[1], str(_("Void")))]
