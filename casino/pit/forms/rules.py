"""Creating a table, and changing its rules or its dealer."""

import re
from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.errors import AgainstRules
from casino.pit.forms.base import Action, Section, TableAction
from casino.pit.forms.editing import EditForm
from casino.pit.forms.fields import ParsedField
from casino.pit.forms.rules_fields import RulesForm, pending_changes, rule_changes
from casino.staff.models import User
from casino.staff.roles import May
from tables import dealers, setup
from tables.models import Table
from tables.rules import TableRules
from tables.transaction import locked_tables


class RulesAction(RulesForm, Action):
    needs = (May.SET_UP_TABLES,)
    confirms = False
    button = _("Save")

    confirm_patron_edge = forms.BooleanField(
        label=_("I mean these rules even if they favour the patron"), required=False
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

    def new_rules(self, old: TableRules) -> TableRules:
        """The service refuses a patron's edge too, but names the API's field where the page has a box to tick."""
        table_rules = self.amend(old)
        if (favours := setup.patron_edges(table_rules)) and not self.cleaned_data["confirm_patron_edge"]:
            raise AgainstRules(
                "patron_edge",
                "{favours} {what}",
                favours=favours,
                what=_("If that is meant, tick the last box of this form."),
            )
        return table_rules


class NewTable(RulesAction):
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
        self.add_wager_fields()
        self.initial.update(self.values_of(TableRules()))

    def perform(self, **values: Any) -> str:
        table = setup.create_table(
            code=values["code"],
            actor=self.user,
            table_rules=self.new_rules(TableRules()),
            kind=values["kind"],
            seats=values["seats"].replace(",", " ").split(),
            confirm_patron_edge=values["confirm_patron_edge"],
        )
        self.back = reverse("table", args=[table.code])
        return _("%s is ready to be opened.") % table


class ChangeRules(EditForm, RulesAction, TableAction):
    title = _("Change the rules")

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.add_wager_fields()
        self.show_stored()
        self.pending_rules = pending_changes(self.table)
        for name in ("min_bet_minor", "max_bet_minor"):
            # A table made by an import has no limits.
            self.fields[name].required = self.stored_values[name] is not None

    def stored(self, *, lock: bool) -> dict[str, Any]:
        return self.values_of((locked_tables() if lock else Table.objects).get(pk=self.table.pk).rules.table_rules)

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            old = tx.table.rules.table_rules
            if not (changes := rule_changes(old, self.amend(old))):
                return str(_("The rules are as they were, so there is no new version."))
            rules = setup.change_rules(tx, self.new_rules(old), confirm_patron_edge=values["confirm_patron_edge"])
            applies = _("Version %s of the rules applies from the next shoe.") % rules.version
            return " ".join([applies, *changes, *setup.step_warnings(tx)])


class DealerField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        table = getattr(obj, "table", None)
        return _("%(dealer)s (at %(table)s)") % {"dealer": obj, "table": table} if table else str(obj)


class ChangeDealer(EditForm, TableAction):
    needs = (May.SUPERVISE_DEALERS,)
    title = _("Change the dealer")
    confirms = False
    button = _("Save")

    dealer = DealerField(
        User.objects.filter(Q(role__in=May.DEAL.roles, is_active=True) | Q(table__isnull=False))
        .select_related("table")
        .order_by("role", "key"),
        label=_("Dealer"),
        required=False,
        empty_label=_("Nobody"),
    )

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.show_stored()

    def stored(self, *, lock: bool) -> dict[str, Any]:
        tables = Table.objects.filter(pk=self.table.pk)
        if lock:
            # The new dealer's own table is locked too, and in the order in which the service locks them.
            chosen = self.data.get("dealer", "")
            own = Q(dealer=int(chosen)) if re.fullmatch("[0-9]{1,9}", chosen) else Q()
            list(locked_tables().filter(Q(pk=self.table.pk) | own))
        return dict(tables.values("dealer").get())

    def perform(self, **values: Any) -> str:
        if values["dealer"] is None:
            with self.tx() as tx:
                dealers.release_dealer(tx)
            return _("%s has no dealer.") % self.table
        dealers.assign_dealer(code=self.table.code, dealer=values["dealer"], actor=self.user)
        return _("%(dealer)s is dealing at %(table)s.") % {"dealer": values["dealer"], "table": self.table}
