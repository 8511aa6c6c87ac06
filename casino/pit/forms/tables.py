"""The forms that add a table and change its rules or its dealer. The rules' fields derive from `tables.rules.RULES`."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from django import forms
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.errors import AgainstRules, DomainError, Malformed, quoted
from casino.pit.forms.base import Action, Section, TableAction
from casino.pit.forms.editing import EditForm, as_posted, describe_change
from casino.pit.forms.fields import MoneyField, ParsedField, WholeNumberField
from casino.pit.labels import WAGERS
from casino.pit.tags import percent
from casino.staff.models import User
from casino.staff.roles import May
from tables import dealers, rules, setup
from tables.baccarat import MAIN_BETS, SIDE_BETS
from tables.models import Table
from tables.rules import RULES, Limits, TableRules, Topic, parse_ratio
from tables.transaction import locked_tables

# The wagers whose payouts the form offers. Only the API changes what Banker and Player pay.
_PAYOUTS_OFFERED = {"tie": MAIN_BETS["tie"]} | SIDE_BETS


def _parse_rate(text: str) -> Fraction:
    """Read a rate. A bare number is a percentage, but one below 1 is refused: the API reads `0.05` as 5%."""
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
    """Read a payout. Refuse a percentage, and `1.000`, which could be one or a thousand."""
    refusal = Malformed("invalid_rules", "{text} is not a payout; write it like 8, 1.5 or 3:2.", text=quoted(text))
    if re.search(r"%|\.[0-9]{3}", text):
        raise refusal
    try:
        return parse_ratio(text)
    except DomainError:
        raise refusal from None


class _RuleField(NamedTuple):
    name: str
    topic: Topic
    field: forms.Field
    value: Any


def _fields_of(name: str, rule: rules.Rule, table_rules: TableRules) -> Iterator[_RuleField]:
    """Yield the form fields of one rule, each with its value under `table_rules`."""
    value, label = getattr(table_rules, name), str(rule.label)
    field: forms.Field
    match rule:
        case rules.LimitsRule():
            for wager, title in WAGERS.items():
                low, high = value.get(wager, Limits())
                for end, wording, limit in (("min", _("%s minimum"), low), ("max", _("%s maximum"), high)):
                    field = MoneyField(label=wording % title, required=False)
                    yield _RuleField(f"{wager}-{end}", rule.topic, field, limit)
            return
        case rules.PayTablesRule():
            for wager, standard in _PAYOUTS_OFFERED.items():
                for line in table_rules.wagers.get(wager, standard).lines:
                    topic, hint = (Topic.BETS, "") if wager == "tie" else (rule.topic, line.description)
                    field = ParsedField(_parse_payout, label=_("%s pays, to 1") % WAGERS[wager], help_text=hint)
                    yield _RuleField(f"{wager}-pays-{line.name}", topic, field, str(line.pays))
            return
        case rules.AmountRule():
            field = MoneyField(label=label, required=not rule.optional, allow_zero=rule.allow_zero)
        case rules.NumberRule():
            field = WholeNumberField(label=label, min_value=rule.least, max_value=rule.most)
        case rules.RateRule():
            field, value = ParsedField(_parse_rate, label=label), percent(value)
        case rules.ChoiceRule():
            field = forms.TypedChoiceField(label=label, choices=list(rule.choices.items()), coerce=rule.load)
        case rules.SideBetsRule():
            choices = [(wager, WAGERS[wager]) for wager in SIDE_BETS]
            field = forms.MultipleChoiceField(
                label=label, choices=choices, required=False, widget=forms.CheckboxSelectMultiple
            )
    yield _RuleField(name, rule.topic, field, value)


def _rule_fields(table_rules: TableRules) -> list[_RuleField]:
    by_topic = sorted(RULES, key=lambda name: RULES[name].topic)
    return [each for name in by_topic for each in _fields_of(name, RULES[name], table_rules)]


def rule_changes(old: TableRules, new: TableRules) -> list[str]:
    """Return a sentence for each rule that differs."""
    changes = []
    for before, after in zip(_rule_fields(old), _rule_fields(new), strict=True):
        field = before.field
        if field.help_text:
            field.label = f"{field.label} ({field.help_text})"
        was, now = sorted(as_posted(field, before.value)), sorted(as_posted(field, after.value))
        if was != now:
            changes.append(describe_change(field, was, now))
    for name in ("banker", "player"):
        was, now = (list(map(str, each.wagers[name].pay_table.values())) for each in (old, new))
        if old.banker_variant == new.banker_variant and was != now:
            changes.append(describe_change(forms.Field(label=_("%s pays, to 1") % WAGERS[name]), was, now))
    return changes


def pending_changes(table: Table) -> list[str]:
    """Say how the next shoe's rules differ from those of the shoe under way."""
    if table.shoe is None or table.shoe.rules_id == table.rules_id:
        return []
    return rule_changes(table.shoe.rules.table_rules, table.rules.table_rules)


class RulesAction(Action):
    """A form with a field for every rule of a table."""

    needs = (May.SET_UP_TABLES,)
    confirms = False
    button = _("Save")

    confirm_patron_edge = forms.BooleanField(
        label=_("I mean these rules even if they favour the patron"), required=False
    )

    def add_rule_fields(self) -> None:
        """Add the fields, holding the default rules."""
        self.topics = dict.fromkeys(("code", "kind", "seats"), Topic.BETS)
        for name, topic, field, value in _rule_fields(TableRules()):
            self.topics[name], self.fields[name], self.initial[name] = topic, field, value

    def sections(self) -> Iterator[Section]:
        def about(topic: Topic | None) -> list[forms.BoundField]:
            return [field for field in self.visible_fields() if self.topics.get(field.name) is topic]

        yield Section("", about(Topic.BETS), "grid")
        yield Section("", about(Topic.SIDE_BETS))
        yield Section(str(_("Banker and commission")), about(Topic.COMMISSION), "grid")
        yield Section(str(_("The shoe")), about(Topic.SHOE), "grid", folded=True)
        yield Section(str(_("Limits of each wager")), about(Topic.LIMITS), "grid", folded=True)
        yield Section(str(_("Side bets' pay tables")), about(Topic.PAY_TABLES), "grid", folded=True)
        yield Section("", about(None))

    def amend(self, old: TableRules) -> TableRules:
        """Return the rules `old`, changed to what this valid form holds."""
        values = self.cleaned_data
        side_bets = tuple(name for name in SIDE_BETS if name in values["side_bets"])
        offered = (*MAIN_BETS, *side_bets)
        changes = {name: values[name] for name in RULES if name in values} | {
            # The same bets in another order are no change.
            "side_bets": old.side_bets if set(side_bets) == set(old.side_bets) else side_bets,
            "limits": {name: Limits(values[f"{name}-min"], values[f"{name}-max"]) for name in offered},
            "pay_tables": {
                name: {line: values[f"{name}-pays-{line}"] for line in wager.pay_table}
                for name, wager in _PAYOUTS_OFFERED.items()
                if name in offered
            },
        }
        return old.amended(**changes)

    def require_edge_confirmed(self, table_rules: TableRules) -> None:
        """Refuse rules that favour the patron. The service does too, but names the API's field and not the tick box."""
        if (favours := setup.patron_edges(table_rules)) and not self.cleaned_data["confirm_patron_edge"]:
            raise AgainstRules(
                "patron_edge", "{favours} If that is meant, tick the last box of this form.", favours=favours
            )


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
        self.add_rule_fields()

    def perform(self, **values: Any) -> str:
        table_rules = self.amend(TableRules())
        self.require_edge_confirmed(table_rules)
        table = setup.create_table(
            code=values["code"],
            actor=self.user,
            table_rules=table_rules,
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
        self.add_rule_fields()
        self.show_stored()
        self.pending_rules = pending_changes(self.table)
        for name in ("min_bet_minor", "max_bet_minor"):
            # A table made by an import has no limits.
            self.fields[name].required = self.stored_values[name] is not None

    def stored(self, *, lock: bool) -> dict[str, Any]:
        table = (locked_tables() if lock else Table.objects).get(pk=self.table.pk)
        return {each.name: each.value for each in _rule_fields(table.rules.table_rules)}

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            old = tx.table.rules.table_rules
            if not (changes := rule_changes(old, new := self.amend(old))):
                return str(_("The rules are as they were, so there is no new version."))
            self.require_edge_confirmed(new)
            saved = setup.change_rules(tx, new, confirm_patron_edge=values["confirm_patron_edge"])
            applies = _("Version %s of the rules applies from the next shoe.") % saved.version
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
