"""Creating a table, and changing its rules or its dealer."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from django import forms
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.pit.actions.base import Action, Section, TableAction
from casino.pit.fields import MoneyField, ParsedField
from casino.pit.tags import percent
from casino.pit.words import WAGERS
from casino.staff.api.access import DEALERS
from casino.staff.models import User
from tables import dealers, setup
from tables.baccarat import MAIN_BETS, SIDE_BETS, Rounding
from tables.models import Table
from tables.terms import MOST_DECKS, Burn, Limits, Terms, Timing, parse_ratio

_PAYING = {"tie": MAIN_BETS["tie"]} | SIDE_BETS


def _parse_percent(text: str) -> Fraction:
    return parse_ratio(text if "%" in text or "/" in text else f"{text.replace(',', '.')}%")


class RulesForm(Action):
    confirms = False
    button = _("Save")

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
    commission_rate = ParsedField(_parse_percent, label=_("Commission"))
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
    decks = forms.IntegerField(label=_("Decks"), min_value=1, max_value=MOST_DECKS)
    burn = forms.TypedChoiceField(
        label=_("Burn"),
        coerce=Burn,
        choices=[("turned_card", _("As many as the turned card")), ("one_card", _("One card")), ("none", _("None"))],
    )
    cut_card = forms.IntegerField(label=_("Cards behind the cut card"), min_value=0)
    max_difference_minor = MoneyField(
        label=_("Widest gap between Banker and Player stakes"), required=False, allow_zero=True
    )
    confirm_patron_edge = forms.BooleanField(
        label=_("I mean these rules even if they favour the patron"), required=False
    )

    def start_from(self, terms: Terms) -> None:
        self.terms = terms
        self.initial.update({name: getattr(terms, name) for name in self.fields if hasattr(terms, name)})
        self.initial["commission_rate"] = percent(terms.commission_rate)
        for name in (*MAIN_BETS, *SIDE_BETS):
            own, title = terms.limits.get(name, Limits()), WAGERS[name]
            self.fields[f"{name}-min"] = MoneyField(
                label=_("%s minimum") % title, required=False, initial=own.min_minor
            )
            self.fields[f"{name}-max"] = MoneyField(
                label=_("%s maximum") % title, required=False, initial=own.max_minor
            )
        for name, standard in _PAYING.items():
            for line in terms.wagers.get(name, standard).lines:
                hint = line.description if name != "tie" else ""
                label = _("%s pays, to 1") % WAGERS[name]
                self.fields[f"{name}-pays-{line.name}"] = ParsedField(
                    parse_ratio, label=label, initial=str(line.pays), help_text=hint
                )

    def sections(self) -> Iterator[Section]:
        def named(pattern: str) -> list[forms.BoundField]:
            return [field for field in self if re.fullmatch(pattern, field.name)]

        yield Section("", named("code|kind|seats|m.._bet_minor|tie-pays-win"), "grid")
        yield Section("", named("side_bets"))
        yield Section(str(_("Banker and commission")), named("banker_variant|commission_.*"), "grid")
        yield Section(str(_("The shoe")), named("decks|burn|cut_card"), "grid", folded=True)
        yield Section(str(_("Limits of each wager")), named(".*-m..|max_difference_minor"), "grid", folded=True)
        yield Section(str(_("Side bets' pay tables")), named("(?!tie).*-pays-.*"), "grid", folded=True)
        yield Section("", named("confirm_patron_edge"))

    def new_terms(self, values: dict[str, Any]) -> Terms:
        side_bets = tuple(name for name in SIDE_BETS if name in values["side_bets"])
        offered = (*MAIN_BETS, *side_bets)
        changes = {name: value for name, value in values.items() if hasattr(self.terms, name)} | {
            "side_bets": side_bets,
            "limits": {name: Limits(values[f"{name}-min"], values[f"{name}-max"]) for name in offered},
            "pay_tables": {
                name: {line: values[f"{name}-pays-{line}"] for line in wager.pay_table}
                for name, wager in _PAYING.items()
                if name in offered
            },
        }
        return self.terms.amended(**changes)


class NewTable(RulesForm):
    title = _("Add a table")
    field_order = ["code", "kind", "seats"]

    code = ParsedField(setup.clean_code, label=_("Code"), help_text=_("Such as BAC-1. It cannot be changed later."))
    kind = forms.TypedChoiceField(
        label=_("Kind"),
        coerce=Table.Kind,
        choices=[("mini", _("Mini, 7 seats")), ("midi", _("Midi, 9 seats")), ("full", _("Full, 14 seats"))],
    )
    seats = forms.CharField(label=_("Seat labels"), required=False, help_text=_("Optional, like 1 2 3 5 6 7 8"))

    def prepare(self, **route: Any) -> None:
        self.back = reverse("floor")
        self.start_from(Terms())

    def perform(self, **values: Any) -> str:
        table = setup.create_table(
            code=values["code"],
            actor=self.user,
            terms=self.new_terms(values),
            kind=values["kind"],
            seats=values["seats"].replace(",", " ").split(),
            confirm_patron_edge=values["confirm_patron_edge"],
        )
        self.back = reverse("table", args=[table.code])
        return _("%s is ready to be opened.") % table


class ChangeRules(RulesForm, TableAction):
    title = _("Change the rules")

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.start_from(self.table.rules.terms)

    def perform(self, **values: Any) -> str:
        with self.desk() as desk:
            rules = setup.change_rules(desk, self.new_terms(values), confirm_patron_edge=values["confirm_patron_edge"])
            return " ".join(
                [_("Version %s of the rules applies from the next shoe.") % rules.version, *setup.step_warnings(desk)]
            )


class DealerField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        table = getattr(obj, "table", None)
        return _("%(dealer)s (at %(table)s)") % {"dealer": obj, "table": table} if table else str(obj)


class ChangeDealer(TableAction):
    title = _("Change the dealer")
    confirms = False
    button = _("Save")

    dealer = DealerField(
        User.objects.filter(Q(role__in=DEALERS, is_active=True) | Q(table__isnull=False))
        .select_related("table")
        .order_by("role", "key"),
        label=_("Dealer"),
        required=False,
        empty_label=_("Nobody"),
    )

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.initial["dealer"] = self.table.dealer_id

    def perform(self, **values: Any) -> str:
        if values["dealer"] is None:
            with self.desk() as desk:
                dealers.release_dealer(desk)
            return _("%s has no dealer.") % self.table
        dealers.assign_dealer(code=self.table.code, dealer=values["dealer"], actor=self.user)
        return _("%(dealer)s is dealing at %(table)s.") % {"dealer": values["dealer"], "table": self.table}
