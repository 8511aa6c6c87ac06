"""A table's rules as form fields, and the differences between two versions of them."""

import re
from fractions import Fraction
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from casino.core.errors import DomainError, Malformed, quoted
from casino.pit.forms.editing import as_posted, describe_change
from casino.pit.forms.fields import MoneyField, ParsedField, PlainForm, WholeNumberField
from casino.pit.tags import percent
from casino.pit.words import WAGERS
from tables.baccarat import MAIN_BETS, SIDE_BETS, Rounding
from tables.models import Table
from tables.rules import MOST_DECKS, Burn, Limits, TableRules, Timing, parse_ratio

_PAYING = {"tie": MAIN_BETS["tie"]} | SIDE_BETS


def _parse_rate(text: str) -> Fraction:
    """A bare number is a percentage. One below 1 is refused, since the API would read `0.05` as 5%."""
    is_bare = not re.search("[%/]", text)
    try:
        rate = parse_ratio(text.replace(",", ".") + "%" * is_bare)
    except DomainError:
        raise Malformed("invalid_rules", "{text} is not a rate; write it like 5%.", text=quoted(text)) from None
    if is_bare and 0 < rate < Fraction(1, 100):
        either = f"{percent(rate * 100)} or {percent(rate)}"
        raise Malformed(
            "invalid_rules",
            "{text} could be {either}; write the one that you mean, with its %.",
            text=quoted(text),
            either=either,
        )
    return rate


def _parse_payout(text: str) -> Fraction:
    """`1.000` could be one or a thousand, and a percentage is no payout."""
    refusal = Malformed("invalid_rules", "{text} is not a payout; write it like 8, 1.5 or 3:2.", text=quoted(text))
    if re.search(r"%|\.[0-9]{3}", text):
        raise refusal
    try:
        return parse_ratio(text)
    except DomainError:
        raise refusal from None


class RulesForm(PlainForm):
    min_bet_minor = MoneyField(label=_("Minimum bet"))
    max_bet_minor = MoneyField(label=_("Maximum bet"))
    side_bets = forms.MultipleChoiceField(
        label=_("Side bets"),
        choices=[(name, WAGERS[name]) for name in SIDE_BETS],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    banker_variant = forms.ChoiceField(
        label=_("Banker bet"),
        choices=[
            ("commission", _("With commission")),
            ("three_card_7_pushes", _("No commission; a three-card 7 pushes")),
            ("six_pays_half", _("No commission; a 6 pays half")),
        ],
    )
    commission_rate = ParsedField(_parse_rate, label=_("Commission"))
    commission_step_minor = MoneyField(label=_("Rounded to a step of"))
    commission_rounding = forms.TypedChoiceField(
        label=_("Rounded"),
        coerce=Rounding,
        choices=[("up", _("Up")), ("nearest", _("To the nearest")), ("down", _("Down"))],
    )
    commission_timing = forms.TypedChoiceField(
        label=_("Collected"),
        coerce=Timing,
        choices=[("iou", _("At the shoe's end")), ("payout", _("From each payout"))],
    )
    decks = WholeNumberField(label=_("Decks"), min_value=1, max_value=MOST_DECKS)
    burn = forms.TypedChoiceField(
        label=_("Burn"),
        coerce=Burn,
        choices=[("turned_card", _("As many as the turned card")), ("one_card", _("One card")), ("none", _("None"))],
    )
    cut_card = WholeNumberField(label=_("Cards behind the cut card"), max_value=52 * MOST_DECKS)
    max_difference_minor = MoneyField(
        label=_("Widest gap between Banker and Player stakes"), required=False, allow_zero=True
    )

    def add_wager_fields(self) -> None:
        for name in (*MAIN_BETS, *SIDE_BETS):
            self.fields[f"{name}-min"] = MoneyField(label=_("%s minimum") % WAGERS[name], required=False)
            self.fields[f"{name}-max"] = MoneyField(label=_("%s maximum") % WAGERS[name], required=False)
        for name, wager in _PAYING.items():
            for line in wager.lines:
                label, hint = _("%s pays, to 1") % WAGERS[name], line.description if name != "tie" else ""
                self.fields[f"{name}-pays-{line.name}"] = ParsedField(_parse_payout, label=label, help_text=hint)

    def values_of(self, table_rules: TableRules) -> dict[str, Any]:
        """The value of each field under these rules."""
        values = {name: getattr(table_rules, name) for name in self.fields if hasattr(table_rules, name)}
        values["commission_rate"] = percent(table_rules.commission_rate)
        for name in (*MAIN_BETS, *SIDE_BETS):
            values[f"{name}-min"], values[f"{name}-max"] = table_rules.limits.get(name, Limits())
        for name, standard in _PAYING.items():
            values |= {
                f"{name}-pays-{line.name}": str(line.pays) for line in table_rules.wagers.get(name, standard).lines
            }
        return values

    def amend(self, table_rules: TableRules) -> TableRules:
        """These rules, changed to what the valid form holds."""
        values = self.cleaned_data
        side_bets = tuple(name for name in SIDE_BETS if name in values["side_bets"])
        offered = (*MAIN_BETS, *side_bets)
        changes = {name: value for name, value in values.items() if hasattr(table_rules, name)} | {
            # The same bets in another order are no change.
            "side_bets": table_rules.side_bets if set(side_bets) == set(table_rules.side_bets) else side_bets,
            "limits": {name: Limits(values[f"{name}-min"], values[f"{name}-max"]) for name in offered},
            "pay_tables": {
                name: {line: values[f"{name}-pays-{line}"] for line in wager.pay_table}
                for name, wager in _PAYING.items()
                if name in offered
            },
        }
        return table_rules.amended(**changes)


def rule_changes(old: TableRules, new: TableRules) -> list[str]:
    """A sentence for each rule that differs."""
    form = RulesForm()
    form.add_wager_fields()
    before, after, changes = form.values_of(old), form.values_of(new), []
    for name in before:
        field = form.fields[name]
        if field.help_text:
            field.label = f"{field.label} ({field.help_text})"
        was, now = sorted(as_posted(field, before[name])), sorted(as_posted(field, after[name]))
        if was != now:
            changes.append(describe_change(field, was, now))
    for name in ("banker", "player"):
        if old.banker_variant == new.banker_variant and old.wagers[name].pay_table != new.wagers[name].pay_table:
            was, now = (
                [str(pays) for pays in table_rules.wagers[name].pay_table.values()] for table_rules in (old, new)
            )
            changes.append(describe_change(forms.Field(label=_("%s pays, to 1") % WAGERS[name]), was, now))
    return changes


def pending_changes(table: Table) -> list[str]:
    """How the next shoe's rules differ from those of the shoe under way."""
    if table.shoe is None or table.shoe.rules_id == table.rules_id:
        return []
    return rule_changes(table.shoe.rules.table_rules, table.rules.table_rules)
