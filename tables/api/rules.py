"""A table's rules in the API's requests and answers. The fields derive from `tables.rules.RULES`."""

from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, MomentField, MoneyField
from casino.core.errors import Malformed
from tables.api.fields import RatioField
from tables.baccarat import SIDE_BETS
from tables.models import Rules
from tables.rules import (
    RULES,
    AmountRule,
    ChoiceRule,
    Limits,
    LimitsRule,
    NumberRule,
    PayTablesRule,
    RateRule,
    Rule,
    SideBetsRule,
    TableRules,
)

# The schema lists these fields of a request first.
_LEADING_FIELDS = ("min_bet", "max_bet", "max_difference", "decks", "tie_pays")


class OwnLimits(Body):
    min_bet = MoneyField(source="min_minor", required=False, allow_null=True)
    max_bet = MoneyField(source="max_minor", required=False, allow_null=True)

    def validate(self, attrs: dict[str, int | None]) -> Limits:
        return Limits(**attrs)


def _request_field(name: str, rule: Rule) -> serializers.Field:
    match rule:
        case AmountRule():
            return MoneyField(source=name, required=False, allow_null=rule.optional, allow_zero=rule.allow_zero)
        case NumberRule():
            return serializers.IntegerField(required=False, help_text=rule.api_help)
        case RateRule():
            return RatioField(required=False)
        case ChoiceRule():
            return serializers.ChoiceField(list(map(str, rule.choices)), required=False)
        case SideBetsRule():
            return serializers.ListField(child=serializers.ChoiceField(list(SIDE_BETS)), required=False)
        case PayTablesRule():
            pay_table = serializers.DictField(child=RatioField())
            return serializers.DictField(child=pay_table, required=False, help_text="By wager, then by pay line.")
        case LimitsRule():
            return serializers.DictField(child=OwnLimits(), required=False, help_text="By wager.")
    raise NotImplementedError(rule)


def _answer_field(name: str, rule: Rule) -> serializers.Field | None:
    """Return a rule's response field, or None for pay tables and limits, which are given with each wager."""
    source = f"table_rules.{name}"
    match rule:
        case AmountRule():
            return MoneyField(source=source, allow_null=rule.optional or getattr(TableRules, name) is None)
        case NumberRule():
            return serializers.IntegerField(source=source)
        case RateRule() if getattr(TableRules, name) is None:
            return serializers.CharField(source=source, allow_null=True, help_text="Null at baccarat.")
        case SideBetsRule():
            return serializers.ListField(source=source, child=serializers.CharField())
        case PayTablesRule() | LimitsRule():
            return None
    return serializers.CharField(source=source)


class RulesChange(Body):
    tie_pays = serializers.ChoiceField([8, 9], required=False)
    confirm_patron_edge = serializers.BooleanField(default=False)
    pit = serializers.CharField(required=False, allow_blank=True, max_length=32, help_text="It applies at once.")

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = {name.removesuffix("_minor"): _request_field(name, rule) for name, rule in RULES.items()}
        fields |= super().get_fields()
        return {name: fields[name] for name in _LEADING_FIELDS} | fields


def amend(table_rules: TableRules, *, tie_pays: int | None = None, **changes: Any) -> TableRules:
    """Return these rules with the changes of a valid `RulesChange`."""
    if tie_pays:
        if "tie" in changes.setdefault("pay_tables", {}):
            raise Malformed("invalid_request", "Give tie_pays or a pay table for tie, not both.")
        changes["pay_tables"]["tie"] = {"win": tie_pays}
    if "side_bets" in changes:
        changes["side_bets"] = [name for name in SIDE_BETS if name in changes["side_bets"]]
    return table_rules.amended(**{name: RULES[name].load(value) for name, value in changes.items()})


class PayLine(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField()
    pays = serializers.CharField(help_text="To 1, as a fraction; 0 is a push.")


class OfferedWager(serializers.Serializer):
    name = serializers.CharField(source="wager.name")
    min_bet = MoneyField(source="limits.min_minor", allow_null=True)
    max_bet = MoneyField(source="limits.max_minor", allow_null=True)
    lines = PayLine(source="wager.lines", many=True)
    edge_per_bet = serializers.CharField(source="edge.per_bet")
    edge_per_resolved_bet = serializers.CharField(source="edge.per_resolved_bet")


class TableRulesSerializer(serializers.Serializer):
    version = serializers.IntegerField(source="rules.version")
    set_at = MomentField(source="rules.occurred_at")
    wagers = OfferedWager(many=True)

    def get_fields(self) -> dict[str, serializers.Field]:
        declared = super().get_fields()
        rules = {name.removesuffix("_minor"): _answer_field(name, rule) for name, rule in RULES.items()}
        shown = {name: field for name, field in rules.items() if field is not None}
        return {name: declared[name] for name in ("version", "set_at")} | shown | declared


class ChangedRules(TableRulesSerializer):
    warnings = serializers.ListField(child=serializers.CharField())


def rules_view(rules: Rules) -> dict[str, Any]:
    """Return what `TableRulesSerializer` reads for one version of a table's rules."""
    table_rules = rules.table_rules
    wagers = [
        {"wager": wager, "limits": table_rules.limits_for(name), "edge": table_rules.edges[name]}
        for name, wager in table_rules.wagers.items()
        if table_rules.house_edge is None
    ]
    return {"rules": rules, "table_rules": table_rules, "wagers": wagers}
