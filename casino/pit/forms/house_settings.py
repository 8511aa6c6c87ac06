"""The admin's form for the casino's settings."""

from typing import Any

from django import forms
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from casino.core.errors import DomainError
from casino.core.house import currency, denominations_text, house, parse_denominations, usual_denominations_minor
from casino.core.models import House
from casino.core.tax import parse_tax_rate, tax_rate_text
from casino.core.text import clean_addresses, clean_label
from casino.pit.forms.editing import EditForm
from casino.pit.forms.fields import MoneyField, ParsedField, WholeNumberField
from casino.pit.labels import ACCOUNTS
from casino.staff import house_settings
from casino.staff.models import User
from casino.staff.roles import PEOPLE
from ledger.journal import lock_house_book
from reports.months.worksheet import SWITCHES
from tables.approvals.approval_limit import set_approval_limit
from tables.kinds import AccountKind
from tables.models import ApprovalRequest
from tables.scanner import parse_scanner_codes, scanner_codes_text

CASH_THRESHOLDS = ("cash_listed_from_minor", "cash_flagged_above_minor")
# The journal has rated tables' win under game win.
_JOURNALLED = {kind: title for kind, title in ACCOUNTS.items() if kind != AccountKind.RATED_WIN}
_CODE_FIELDS = {str(kind): f"code_for_{kind}" for kind in _JOURNALLED}

HOUSE_FIELDSETS: Any = [
    (None, {"fields": ["name", "currency", "chips", "over_short_tolerance_minor", "seen"]}),
    (_("Two people for large sums"), {"fields": ["approval_above_minor"]}),
    (_("Nightly report"), {"fields": [*CASH_THRESHOLDS, "hold_variation_points", "recipients", "patron_recipients"]}),
    (_("Patrons"), {"fields": ["minimum_age", "retention_years"]}),
    (_("Card scanner"), {"fields": ["scanner"]}),
    (_("Tax worksheet"), {"fields": ["tax_rate", "worksheet_lines"]}),
    (_("Signing in"), {"fields": ["two_steps"]}),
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


def _addresses_field(label: Any, help_text: Any) -> ParsedField:
    widget = forms.TextInput({"class": "vLargeTextField", "inputmode": "email"})
    return ParsedField(clean_addresses, label=label, help_text=help_text, required=False, widget=widget)


# The admin lays out only fields that are declared on a class, so these cannot be added in `__init__`.
_CodesForm: Any = type(
    "CodesForm",
    (forms.ModelForm,),
    {_CODE_FIELDS[kind]: _code_field(kind, title) for kind, title in _JOURNALLED.items()},
)


def check_cash_thresholds(form: forms.BaseForm) -> None:
    """Check the two cash thresholds together, and put any error on the first one's field."""
    try:
        house_settings.check_cash_thresholds(*map(form.cleaned_data.get, CASH_THRESHOLDS))
    except DomainError as error:
        form.add_error(CASH_THRESHOLDS[0], error.message)


class HouseForm(EditForm, _CodesForm):  # type: ignore[misc]
    name = ParsedField(
        lambda text: clean_label(text, what="casino's name", longest=100),
        label=_("Name"),
        widget=forms.TextInput({"class": "vTextField"}),
    )
    chips = ParsedField(
        parse_denominations,
        label=_("Chip denominations"),
        required=False,
        widget=forms.TextInput({"class": "vLargeTextField"}),
        help_text=_("With spaces between them, like 1000 100 25 0.25. Left empty, they are the ones shown."),
    )
    over_short_tolerance_minor = MoneyField(
        label=_("Over/short tolerance"),
        allow_zero=True,
        help_text=_("A box that is out by more than this is a warning."),
    )
    approval_above_minor = MoneyField(
        label=_("Approval above"),
        required=False,
        allow_zero=True,
        help_text=_(
            "A credit limit or write-off above this waits for a second person. So does raising this, or emptying it."
        ),
    )
    cash_listed_from_minor = MoneyField(
        label=_("Cash listed from"),
        required=False,
        allow_zero=True,
        help_text=_(
            "A known patron's cash in, or chips taken away, in one gaming day. Left empty, there is no threshold."
        ),
    )
    cash_flagged_above_minor = MoneyField(label=_("Cash flagged above"), required=False, allow_zero=True)
    hold_variation_points = WholeNumberField(
        label=_("Hold variation"),
        max_value=100,
        help_text=_("A month needs explaining if its hold is more percentage points than this from its base period."),
    )
    minimum_age = WholeNumberField(
        label=_("Minimum age"),
        min_value=house_settings.MINIMUM_AGES[0],
        max_value=house_settings.MINIMUM_AGES[-1],
        help_text=_("A patron whose date of birth makes them younger is refused a seat, a rating, chips and credit."),
    )
    recipients = _addresses_field(_("Mail reports to"), _("Addresses, with commas between them."))
    patron_recipients = _addresses_field(
        _("Mail patrons' data to"),
        _("Those of the addresses above whose mail may name patrons and have the cash list."),
    )
    retention_years = WholeNumberField(
        label=_("Years to keep patrons"),
        min_value=1,
        max_value=50,
        help_text=_("A patron may be erased only this long after their last activity."),
    )
    scanner = ParsedField(
        parse_scanner_codes,
        label=_("Scanner codes"),
        required=False,
        max_length=40_000,
        widget=forms.Textarea({"class": "vLargeTextField", "rows": 4, "spellcheck": "false"}),
        help_text=_("Each code that a barcode scanner types, with its card, like 0113=Kh 0201=As. Empty for none."),
    )
    tax_rate = ParsedField(
        parse_tax_rate,
        label=_("Tax rate"),
        required=False,
        max_length=1000,
        widget=forms.TextInput({"class": "vLargeTextField", "autocomplete": "off"}),
        help_text=_("Like 6.75%, or in tiers of a month's revenue like 3.5%; 6.75% above 50000. Empty if not known."),
    )
    worksheet_lines = forms.MultipleChoiceField(
        label=_("From counted win to taxable revenue"),
        required=False,
        choices=list(SWITCHES.items()),
        widget=forms.CheckboxSelectMultiple,
        help_text=_("The rate and these lines apply to every month that is still open."),
    )
    two_steps = forms.MultipleChoiceField(
        label=_("Require two-step sign-in of"),
        required=False,
        choices=[(role.value, capfirst(role.label)) for role in PEOPLE],
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Anyone in these roles must set up an authenticator before they can do anything else."),
    )

    class Meta:
        model = House
        fields = [
            "name",
            "over_short_tolerance_minor",
            "approval_above_minor",
            *CASH_THRESHOLDS,
            "hold_variation_points",
            "minimum_age",
        ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["chips"].widget.attrs["placeholder"] = denominations_text(usual_denominations_minor(currency()))
        self.fields["name"].required = bool(self.instance.name)
        self.show_stored()

    def stored(self, *, lock: bool) -> dict[str, Any]:
        if lock:
            lock_house_book()
        now = house()
        return {
            **{name: getattr(now, name) for name in HouseForm.Meta.fields},
            **{
                name: "" if (code := now.gl_accounts.get(kind)) == kind else code for kind, name in _CODE_FIELDS.items()
            },
            "chips": denominations_text(now.chip_denominations_minor),
            "recipients": ", ".join(now.report_recipients),
            "patron_recipients": ", ".join(now.patron_data_recipients),
            "scanner": scanner_codes_text(now.scanner_codes),
            "retention_years": now.patron_retention_years,
            "tax_rate": tax_rate_text(now.tax_tiers),
            "worksheet_lines": now.tax_lines,
            "two_steps": now.two_step_roles,
        }

    def clean(self) -> None:
        check_cash_thresholds(self)
        marked, recipients = (self.cleaned_data.get(name) or [] for name in ("patron_recipients", "recipients"))
        try:
            house_settings.check_patron_data_recipients(marked, recipients=recipients)
        except DomainError as error:
            self.add_error("patron_recipients", error.message)

    def apply(self, *, actor: User) -> ApprovalRequest | None:
        """Call the service of each setting that has changed, and no other, since each writes to the audit trail.

        Return the request under which a higher approval limit waits, if one does.
        """
        typed: dict[str, Any] = self.cleaned_data
        typed.update({name: typed[name] or [] for name in ("chips", "recipients", "patron_recipients")})
        typed["scanner"] = typed["scanner"] or {}
        for names, change in (
            (["scanner"], house_settings.set_scanner_codes),
            (["name"], house_settings.rename),
            (["chips"], house_settings.set_chip_denominations),
            (["over_short_tolerance_minor"], house_settings.set_tolerance),
            (CASH_THRESHOLDS, house_settings.set_cash_thresholds),
            (["hold_variation_points"], house_settings.set_hold_variation),
            (["minimum_age"], house_settings.set_minimum_age),
            (["recipients"], house_settings.set_report_recipients),
            (["patron_recipients"], house_settings.set_patron_data_recipients),
            (["retention_years"], house_settings.set_patron_retention),
            (["tax_rate"], house_settings.set_tax_rate),
            (["worksheet_lines"], house_settings.set_tax_lines),
            (["two_steps"], house_settings.set_two_step_roles),
        ):
            if any(map(self.edited, names)):
                change(*(typed[name] for name in names), actor=actor)
        for kind, name in _CODE_FIELDS.items():
            if self.edited(name):
                house_settings.set_gl_account(kind, typed[name] or kind, actor=actor)
        if self.edited("approval_above_minor"):
            return set_approval_limit(typed["approval_above_minor"], actor=actor)
        return None
