"""The forms that add a patron, and change their details or credit limit."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.db import transaction
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from casino.core.text import lookup_key
from casino.pit.forms.approvals import left_waiting
from casino.pit.forms.base import Action
from casino.pit.forms.debts import find_patron_by_id
from casino.pit.forms.editing import EditForm
from casino.pit.forms.fields import MoneyField, ParsedField
from casino.pit.tags import card_and_name, money, name
from casino.staff.roles import May
from ledger.journal import lock_house_book
from tables.credit import markers
from tables.models import Patron
from tables.patrons.cards import clean_card, find_patron
from tables.patrons.details import clean_name, save_patron
from tables.patrons.duplicates import Sign, duplicates_of
from tables.patrons.identity import clean_document, parse_birth_date
from tables.patrons.restrictions import restriction_now

_DETAILS = ("name", "born_on", "document")


def _doubts_about(patron: Patron) -> Iterator[str]:
    """Say whether a new patron may not play, and who they very likely already are."""
    if restriction := restriction_now(patron.pk):
        yield str(_("This person is excluded.") if restriction.exclusion else _("This person is under age."))
    for _patron, other, sign in duplicates_of(patron):
        if sign != Sign.NAME:
            facts = {"sign": sign.label, "other": card_and_name(other)}
            yield _("%(sign)s as %(other)s. If they are one person, add the card on that patron's page.") % facts


class PatronForm(Action):
    needs = (May.EDIT_PATRONS,)
    confirms = False
    button = _("Save")

    name = ParsedField(clean_name, label=_("Name"), required=False)
    born_on = ParsedField(
        parse_birth_date, label=_("Date of birth"), required=False, widget=forms.DateInput({"type": "date"})
    )
    document = ParsedField(
        clean_document,
        label=_("Identity document"),
        required=False,
        help_text=_("The number of a passport or identity card."),
    )

    def save(self, card: str, credit_limit_minor: int | None, values: dict[str, Any]) -> str:
        details = {field: values[field] for field in _DETAILS}
        patron, self.approval = save_patron(
            actor=self.user, card=card, credit_limit_minor=credit_limit_minor, **details
        )
        self.back = reverse("patron", args=[patron.pk])
        facts = {"card": patron, "limit": money(patron.credit_limit_minor)}
        saved = _("%(card)s has a credit limit of %(limit)s.") % facts
        return f"{saved} {left_waiting(self, self.approval)}" if self.approval else saved


class AddPatron(PatronForm):
    title = _("Add a patron")
    field_order = ["card"]

    card = ParsedField(clean_card, label=_("Card number"))
    credit_limit_minor = MoneyField(label=_("Credit limit"), required=False, allow_zero=True)

    def prepare(self, **route: Any) -> None:
        self.back = reverse("patrons")

    @transaction.atomic
    def clean_card(self) -> str:
        card: str = self.cleaned_data["card"]
        lock_house_book()  # Held until the form is saved, so that two people cannot both add one card.
        if holder := Patron.objects.filter(key=lookup_key(card)).first():
            link = format_html('<a href="{}">{}</a>', reverse("patron", args=[holder.pk]), name(holder.name or holder))
            raise forms.ValidationError(format_html(str(_("That card is in use, by {patron}.")), patron=link))
        return card

    def perform(self, **values: Any) -> str:
        saved = self.save(values["card"], values["credit_limit_minor"], values)
        self.warnings = list(_doubts_about(find_patron(values["card"])))
        return saved


class ChangePatron(EditForm, PatronForm):
    title = _("Patron's details")

    credit_limit_minor = MoneyField(
        label=_("Credit limit"),
        allow_zero=True,
        error_messages={"required": _("Enter a limit, or 0 for no credit.")},
    )
    set_again = forms.BooleanField(label=_("Set the limit again even if it is unchanged"), required=False)

    def prepare(self, **route: Any) -> None:
        self.patron = find_patron_by_id(route["id"]).person
        self.subject, self.back = self.patron.card, reverse("patron", args=[self.patron.pk])
        self.show_stored()
        self.freed_minor = markers.written_off_against_limit_minor(self.patron)
        if self.freed_minor:
            warning = _("%s written off still uses the limit. Any change of the limit frees that, so allow for it.")
            self.fields["credit_limit_minor"].help_text = warning % money(self.freed_minor)

    def stored(self, *, lock: bool) -> dict[str, Any]:
        if lock:
            lock_house_book()
        return dict(Patron.objects.values(*_DETAILS, "credit_limit_minor").get(pk=self.patron.pk))

    def perform(self, **values: Any) -> str:
        # Setting a limit frees the share of written-off markers, so a change of name must not set it.
        sets_limit = values["set_again"] or self.edited("credit_limit_minor")
        saved = self.save(self.patron.card, values["credit_limit_minor"] if sets_limit else None, values)
        if sets_limit and self.freed_minor and not self.approval:
            return f"{saved} {_('%s written off no longer uses it.') % money(self.freed_minor)}"
        return saved
