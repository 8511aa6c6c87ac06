"""The casino's settings, as the admin edits them."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from casino.core.models import House
from casino.core.text import clean_addresses, clean_label
from casino.pit.fields import MoneyField, ParsedField
from casino.pit.words import ACCOUNTS
from casino.staff import house_settings
from casino.staff.models import User

_CASH = ("cash_listed_from_minor", "cash_flagged_above_minor")
_CODE_FIELDS = {str(kind): f"code_for_{kind}" for kind in ACCOUNTS}

HOUSE_FIELDSETS: Any = [
    (None, {"fields": ["name", "currency", "over_short_tolerance_minor"]}),
    (_("Nightly report"), {"fields": [*_CASH, "hold_variation_points", "recipients"]}),
    (
        _("General-ledger codes"),
        {
            "fields": list(_CODE_FIELDS.values()),
            "description": _("What the daily journal calls each account. One left empty keeps the name shown."),
        },
    ),
]


def _code_field(kind: str, title: Any) -> ParsedField:
    return ParsedField(
        lambda text: clean_label(text, what="general-ledger code", longest=64),
        label=title,
        required=False,
        widget=forms.TextInput({"autocomplete": "off", "placeholder": kind}),
    )


# The admin lays out only fields that are declared on a class, so these cannot be added in `__init__`.
_CodesForm: Any = type(
    "CodesForm", (forms.ModelForm,), {_CODE_FIELDS[kind]: _code_field(kind, title) for kind, title in ACCOUNTS.items()}
)


class HouseForm(_CodesForm):  # type: ignore[misc]
    name = ParsedField(
        lambda text: clean_label(text, what="casino's name", longest=100),
        label=_("Name"),
        widget=forms.TextInput({"class": "vTextField"}),
    )
    over_short_tolerance_minor = MoneyField(
        label=_("Over/short tolerance"),
        allow_zero=True,
        help_text=_("A box that is out by more than this is a warning."),
    )
    cash_listed_from_minor = MoneyField(
        label=_("Cash listed from"),
        allow_zero=True,
        help_text=_("A known patron's cash in, or chips taken away, in one gaming day."),
    )
    cash_flagged_above_minor = MoneyField(label=_("Cash flagged above"), allow_zero=True)
    hold_variation_points = forms.IntegerField(
        label=_("Hold variation"),
        min_value=0,
        max_value=100,
        help_text=_("A month needs explaining if its hold is more percentage points than this from its base period."),
    )
    recipients = ParsedField(
        clean_addresses,
        label=_("Mail reports to"),
        required=False,
        widget=forms.TextInput({"class": "vLargeTextField", "inputmode": "email"}),
        help_text=_("Addresses, with commas between them."),
    )

    class Meta:
        model = House
        fields = ["name", "over_short_tolerance_minor", *_CASH, "hold_variation_points"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["recipients"] = ", ".join(self.instance.report_recipients)
        codes = self.instance.gl_accounts
        self.initial |= {name: codes[kind] for kind, name in _CODE_FIELDS.items() if codes.get(kind, kind) != kind}

    def apply(self, *, actor: User) -> None:
        """Each service writes to the audit trail, so only those whose setting has changed are called."""
        stored, typed = House.objects.get(), self.cleaned_data
        for names, change in (
            (["name"], house_settings.rename),
            (["over_short_tolerance_minor"], house_settings.set_tolerance),
            (_CASH, house_settings.set_cash_thresholds),
            (["hold_variation_points"], house_settings.set_hold_variation),
        ):
            if any(typed[name] != getattr(stored, name) for name in names):
                change(*(typed[name] for name in names), actor=actor)
        if (recipients := typed["recipients"] or []) != stored.report_recipients:
            house_settings.set_report_recipients(recipients, actor=actor)
        for kind, name in _CODE_FIELDS.items():
            if (code := typed[name] or kind) != stored.gl_accounts.get(kind, kind):
                house_settings.set_gl_account(kind, code, actor=actor)
