"""The forms that add a table and change its rules or its dealer. The rules' fields derive from `tables.rules.RULES`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from django import forms
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.errors import AgainstRules, DomainError, Malformed, quoted
from casino.core.house import denominations_minor
from casino.pit.forms.base import Action, Section, TableAction
from casino.pit.forms.editing import EditForm, as_posted, describe_change
from casino.pit.forms.fields import MoneyField, ParsedField, WholeNumberField
from casino.pit.labels import WAGERS
from casino.pit.tags import factor, money, percent
from casino.staff.models import User
from casino.staff.roles import May
from tables import dealers, rules, setup
from tables.baccarat import MAIN_BETS, SIDE_BETS
from tables.models import BACCARAT, Table
from tables.rules import RULES, Limits, TableRules, Topic, Tracking, parse_ratio, rules_of_game
from tables.transaction import TableTransaction, locked_tables

# The wagers whose payouts the form offers. Only the API changes what Banker and Player pay.
_PAYOUTS_OFFERED = {"tie": MAIN_BETS["tie"]} | SIDE_BETS
_HINTS = {
    "tracking": _("At a rated table nobody keys bets."),
    "hands_per_hour": _("For ratings, when the table records no hands."),
    "side_bets": _(
        "A new side bet is limited so that it pays no more than the maximum bet, unless you set its limits."
    ),
}
_HINTS_OF_OTHER_GAMES = {
    "hands_per_hour": _("Or spins, or rolls. Blackjack deals about 70, and roulette spins about 35."),
    "house_edge": _("Blackjack is about 1.5% as most people play. Roulette is 2.7%, or 5.26% with two zeros."),
    "std_dev": _("Blackjack is about 1.15. Roulette is 1 on red, 5.8 on one number, and about 2.5 on a spread."),
}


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


def _parse_factor(text: str) -> Fraction:
    if not re.fullmatch(r"[0-9]{1,6}([.,][0-9]{1,6}|/0*[1-9][0-9]{0,5})?", text):
        raise Malformed("invalid_rules", "{text} is not a plain number; write it like 1.15.", text=quoted(text))
    return parse_ratio(text.replace(",", "."))


def _parse_other_game(text: str) -> str:
    if (game := setup.clean_game(text)) == BACCARAT:
        raise Malformed("invalid_rules", "Baccarat has rules of its own. Choose Baccarat at the top of this page.")
    return game


class _PitField(ParsedField):
    def __init__(self) -> None:
        hint = _("Optional, like Main or Salon. A supervisor rates the tables of one pit.")
        super().__init__(setup.clean_pit, label=_("Pit"), required=False, help_text=hint)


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
                for line in (line for line in table_rules.wagers.get(wager, standard).lines if line.pays):
                    topic, hint = (Topic.BETS, "") if wager == "tie" else (rule.topic, line.description)
                    field = ParsedField(_parse_payout, label=_("%s pays, to 1") % WAGERS[wager], help_text=hint)
                    yield _RuleField(f"{wager}-pays-{line.name}", topic, field, str(line.pays))
            return
        case rules.AmountRule():
            field = MoneyField(label=label, required=not rule.optional, allow_zero=rule.allow_zero)
        case rules.NumberRule():
            field = WholeNumberField(label=label, min_value=rule.least, max_value=rule.most)
        case rules.FactorRule():
            field, value = ParsedField(_parse_factor, label=label), None if value is None else factor(value)
        case rules.RateRule():
            field, value = ParsedField(_parse_rate, label=label), None if value is None else percent(value)
        case rules.ChoiceRule():
            field = forms.TypedChoiceField(label=label, choices=list(rule.choices.items()), coerce=rule.load)
        case rules.SideBetsRule():
            choices = [(wager, WAGERS[wager]) for wager in SIDE_BETS]
            field = forms.MultipleChoiceField(
                label=label, choices=choices, required=False, widget=forms.CheckboxSelectMultiple
            )
    yield _RuleField(name, rule.topic, field, value)


def _rule_fields(table_rules: TableRules, *, is_baccarat: bool) -> list[_RuleField]:
    # Another game is always rated.
    names = [name for name in rules_of_game(is_baccarat=is_baccarat) if is_baccarat or name != "tracking"]
    by_topic = sorted(names, key=lambda name: RULES[name].topic)
    return [each for name in by_topic for each in _fields_of(name, RULES[name], table_rules)]


def rule_changes(old: TableRules, new: TableRules, *, is_baccarat: bool) -> list[str]:
    """Return a sentence for each rule that differs."""
    changes = []
    for before, after in zip(*(_rule_fields(each, is_baccarat=is_baccarat) for each in (old, new)), strict=True):
        field = before.field
        if field.help_text:
            field.label = f"{field.label} ({field.help_text})"
        was, now = sorted(as_posted(field, before.value)), sorted(as_posted(field, after.value))
        if was != now:
            changes.append(describe_change(field, was, now))
            if before.name == "tracking":
                changes[-1] += " " + str(_("That applies from the next box."))
    for name in ("banker", "player"):
        was, now = (list(map(str, each.wagers[name].pay_table.values())) for each in (old, new))
        if old.banker_variant == new.banker_variant and was != now:
            changes.append(describe_change(forms.Field(label=_("%s pays, to 1") % WAGERS[name]), was, now))
    return changes


def pending_changes(table: Table) -> dict[str, list[str]]:
    """Say how the rules of the next shoe and the next box differ from those in force, each under its heading."""
    new, pending = table.rules.table_rules, {}
    if table.shoe and table.shoe.rules_id != table.rules_id:
        # Neither of these waits for a shoe.
        old = replace(table.shoe.rules.table_rules, tracking=new.tracking, hands_per_hour=new.hands_per_hour)
        if changes := rule_changes(old, new, is_baccarat=True):
            pending[str(_("New rules apply from the next shoe."))] = changes
    if table.tracking is not new.tracking:
        field = next(_fields_of("tracking", RULES["tracking"], new)).field
        change = describe_change(field, [table.tracking], [new.tracking])
        pending[str(_("The tracking changes from the next box."))] = [change]
    return pending


def _first_limits(table_rules: TableRules, name: str) -> Limits:
    """Return the limits of a newly offered wager. Left blank, they keep its top payout within the table's maximum."""
    own, top_payout = table_rules.limits.get(name, Limits()), max(table_rules.wagers[name].pay_table.values())
    if own.max_minor or not table_rules.max_bet_minor or top_payout <= 1:
        return own
    most = max(1, table_rules.max_bet_minor // top_payout)
    # Rounded down to one figure, like 400 or 2,000.
    most -= most % 10 ** (len(str(most)) - 1)
    if own.min_minor or (table_rules.min_bet_minor or 0) < most:
        return Limits(own.min_minor, most)
    return Limits(max((chip for chip in denominations_minor() if chip <= most // 4), default=most), most)


class RulesAction(Action):
    """A form with a field for every rule of a table."""

    needs = (May.SET_UP_TABLES,)
    confirms = False
    button = _("Save")

    confirm_patron_edge = forms.BooleanField(
        label=_("I mean these rules even if they favour the patron"), required=False
    )

    pit = _PitField()

    def add_rule_fields(self, *, is_baccarat: bool) -> None:
        """Add the fields of one game's rules, holding the defaults."""
        self.is_baccarat, hints = is_baccarat, _HINTS if is_baccarat else _HINTS_OF_OTHER_GAMES
        self.topics = dict.fromkeys(("code", "game", "kind", "pit", "seats"), Topic.BETS)
        for name, topic, field, value in _rule_fields(TableRules(), is_baccarat=is_baccarat):
            field.help_text = hints.get(name, field.help_text)
            if (wager := name.partition("-")[0]) in SIDE_BETS:
                field.widget.attrs["data-side-bet"] = wager
            self.topics[name], self.fields[name], self.initial[name] = topic, field, value
        if not is_baccarat:
            del self.fields["confirm_patron_edge"]

    def sections(self) -> Iterator[Section]:
        def about(*topics: Topic | None) -> list[forms.BoundField]:
            return [field for field in self.visible_fields() if self.topics.get(field.name) in topics]

        yield Section("", about(Topic.BETS), "grid")
        yield Section("", about(Topic.SIDE_BETS))
        yield Section(str(_("Limits of each wager")), about(Topic.LIMITS), "pairs", folded=True)
        yield Section(str(_("Side bets' pay tables")), about(Topic.PAY_TABLES), "grid", folded=True)
        yield Section(str(_("Rating")), about(Topic.RATING, Topic.OTHER_GAME), "pairs")
        yield Section(str(_("Banker and commission")), about(Topic.COMMISSION), "grid")
        yield Section(str(_("The shoe")), about(Topic.SHOE), "grid", folded=True)
        yield Section("", about(None))

    def amend(self, old: TableRules | None) -> TableRules:
        """Return the rules `old`, or those of a new table, changed to what this valid form holds."""
        values, had, old = self.cleaned_data, old.wagers if old else {}, old or TableRules()
        changes = {name: values[name] for name in RULES if name in values}
        if not self.is_baccarat:
            return old.amended(**changes, tracking=Tracking.RATINGS)
        side_bets = tuple(name for name in SIDE_BETS if name in values["side_bets"])
        offered = (*MAIN_BETS, *side_bets)
        changes |= {
            # The same bets in another order are no change.
            "side_bets": old.side_bets if set(side_bets) == set(old.side_bets) else side_bets,
            "limits": {name: Limits(values[f"{name}-min"], values[f"{name}-max"]) for name in offered},
            "pay_tables": {
                name: {line: values[f"{name}-pays-{line}"] for line in wager.pay_table}
                for name, wager in _PAYOUTS_OFFERED.items()
                if name in offered
            },
        }
        new = old.amended(**changes)
        return new.amended(limits={name: _first_limits(new, name) for name in new.wagers if name not in had})

    def require_edge_confirmed(self, table_rules: TableRules) -> None:
        """Refuse rules that favour the patron. The service does too, but names the API's field and not the tick box."""
        if (favours := setup.patron_edges(table_rules)) and not self.cleaned_data["confirm_patron_edge"]:
            raise AgainstRules(
                "patron_edge", "{favours} If that is meant, tick the last box of this form.", favours=favours
            )


class NewTableAction(RulesAction):
    title = _("Add a table")
    tabs = (("new-table", _("Baccarat")), ("new-other-table", _("Another game")))
    field_order = ["code", "game", "kind", "pit", "seats"]

    def create(self, **details: Any) -> str:
        values = self.cleaned_data
        table = setup.create_table(code=values["code"], pit=values["pit"] or "", actor=self.user, **details)
        self.back = reverse("table", args=[table.code])
        return _("%s is ready to be opened.") % table


class NewTable(NewTableAction):
    code = ParsedField(setup.clean_code, label=_("Code"), help_text=_("Such as BAC-1. It cannot be changed later."))
    kind = forms.TypedChoiceField(
        label=_("Kind"),
        coerce=Table.Kind,
        choices=[("mini", _("Mini, 7 seats")), ("midi", _("Midi, 9 seats")), ("full", _("Full, 14 seats"))],
    )
    seats = forms.CharField(label=_("Seat labels"), required=False, help_text=_("Optional, like 1 2 3 5 6 7 8"))

    def prepare(self, **route: Any) -> None:
        self.back = reverse("floor")
        self.add_rule_fields(is_baccarat=True)

    def perform(self, **values: Any) -> str:
        table_rules = self.amend(None)
        self.require_edge_confirmed(table_rules)
        created = self.create(
            table_rules=table_rules,
            kind=values["kind"],
            seats=values["seats"].replace(",", " ").split(),
            confirm_patron_edge=values["confirm_patron_edge"],
        )
        limited = [
            _("%(wager)s takes up to %(most)s.") % {"wager": WAGERS[name], "most": money(own.max_minor)}
            for name, own in table_rules.limits.items()
            if own.max_minor
        ]
        return " ".join([created, *limited])


class NewOtherTable(NewTableAction):
    code = ParsedField(setup.clean_code, label=_("Code"), help_text=_("Such as BJ-1. It cannot be changed later."))
    game = ParsedField(_parse_other_game, label=_("Game"), help_text=_("Such as blackjack, roulette or sic bo."))

    def prepare(self, **route: Any) -> None:
        self.back = reverse("floor")
        self.add_rule_fields(is_baccarat=False)
        # Baccarat's pace is no default for another game.
        del self.initial["hands_per_hour"]

    def perform(self, **values: Any) -> str:
        return self.create(game=values["game"], table_rules=self.amend(None))


class ChangeRules(EditForm, RulesAction, TableAction):
    title = _("Change the rules")

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.add_rule_fields(is_baccarat=self.table.is_baccarat)
        self.show_stored()
        self.pending_rules = pending_changes(self.table)
        for name in ("min_bet_minor", "max_bet_minor"):
            # A table made by an import has no limits.
            self.fields[name].required = self.stored_values[name] is not None

    def stored(self, *, lock: bool) -> dict[str, Any]:
        table = (locked_tables() if lock else Table.objects).get(pk=self.table.pk)
        fields = _rule_fields(table.rules.table_rules, is_baccarat=table.is_baccarat)
        return {"pit": table.pit} | {each.name: each.value for each in fields}

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            old, moved = tx.table.rules.table_rules, self._move(tx, values["pit"] or "")
            if not (changes := rule_changes(old, new := self.amend(old), is_baccarat=self.is_baccarat)):
                return " ".join([*moved, str(_("The rules are as they were, so there is no new version."))])
            self.require_edge_confirmed(new)
            saved = setup.change_rules(tx, new, confirm_patron_edge=values.get("confirm_patron_edge", False))
            applies = _("Version %s of the rules is saved. Ratings that start from now on use it.")
            if self.is_baccarat and not tx.table.rated:
                applies = _("Version %s of the rules applies from the next shoe.")
            return " ".join([*moved, applies % saved.version, *changes, *setup.step_warnings(tx)])

    def _move(self, tx: TableTransaction, pit: str) -> list[str]:
        if pit == tx.table.pit:
            return []
        setup.move_to_pit(tx, pit)
        moved = _("%(table)s is now in pit %(pit)s.") if pit else _("%(table)s is now in no pit.")
        return [moved % {"table": self.table, "pit": pit}]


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
