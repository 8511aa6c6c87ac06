"""A table's rules, as they are sent and shown."""

from fractions import Fraction
from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, MomentField, MoneyField
from casino.core.errors import Malformed
from tables.api.fields import RatioField
from tables.baccarat import BANKER_VARIANTS, SIDE_BETS, Rounding
from tables.models import Rules
from tables.rules import Burn, Limits, TableRules, Timing


class OwnLimits(Body):
    min_bet = MoneyField(source="min_minor", required=False, allow_null=True)
    max_bet = MoneyField(source="max_minor", required=False, allow_null=True)


class RulesChange(Body):
    min_bet = MoneyField(source="min_bet_minor", required=False)
    max_bet = MoneyField(source="max_bet_minor", required=False)
    max_difference = MoneyField(source="max_difference_minor", required=False, allow_null=True, allow_zero=True)
    decks = serializers.IntegerField(required=False)
    tie_pays = serializers.ChoiceField([8, 9], required=False)
    banker_variant = serializers.ChoiceField(list(BANKER_VARIANTS), required=False)
    commission_rate = RatioField(required=False)
    commission_step = MoneyField(source="commission_step_minor", required=False)
    commission_rounding = serializers.ChoiceField([each.value for each in Rounding], required=False)
    commission_timing = serializers.ChoiceField([each.value for each in Timing], required=False)
    side_bets = serializers.ListField(child=serializers.ChoiceField(list(SIDE_BETS)), required=False)
    pay_tables = serializers.DictField(
        child=serializers.DictField(child=RatioField()), required=False, help_text="By wager, then by pay line."
    )
    limits = serializers.DictField(child=OwnLimits(), required=False, help_text="By wager.")
    burn = serializers.ChoiceField([each.value for each in Burn], required=False)
    cut_card = serializers.IntegerField(required=False, help_text="How many cards lie behind it.")
    confirm_patron_edge = serializers.BooleanField(default=False)


def amend(table_rules: TableRules, *, tie_pays: int | None = None, **changes: Any) -> TableRules:
    if tie_pays:
        if "tie" in changes.setdefault("pay_tables", {}):
            raise Malformed("invalid_request", "Give tie_pays or a pay table for tie, not both.")
        changes["pay_tables"]["tie"] = {"win": Fraction(tie_pays)}
    readers: dict[str, Any] = {
        "commission_rounding": Rounding,
        "commission_timing": Timing,
        "burn": Burn,
        "side_bets": lambda names: tuple(name for name in SIDE_BETS if name in names),
        "limits": lambda limits: {name: Limits(**own) for name, own in limits.items()},
    }
    return table_rules.amended(
        **changes | {name: read(changes[name]) for name, read in readers.items() if name in changes}
    )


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
    decks = serializers.IntegerField(source="table_rules.decks")
    min_bet = MoneyField(source="table_rules.min_bet_minor", allow_null=True)
    max_bet = MoneyField(source="table_rules.max_bet_minor", allow_null=True)
    max_difference = MoneyField(source="table_rules.max_difference_minor", allow_null=True)
    banker_variant = serializers.CharField(source="table_rules.banker_variant")
    commission_rate = serializers.CharField(source="table_rules.commission_rate")
    commission_step = MoneyField(source="table_rules.commission_step_minor")
    commission_rounding = serializers.CharField(source="table_rules.commission_rounding")
    commission_timing = serializers.CharField(source="table_rules.commission_timing")
    side_bets = serializers.ListField(source="table_rules.side_bets", child=serializers.CharField())
    burn = serializers.CharField(source="table_rules.burn")
    cut_card = serializers.IntegerField(source="table_rules.cut_card")
    wagers = OfferedWager(many=True)


class ChangedRules(TableRulesSerializer):
    warnings = serializers.ListField(child=serializers.CharField())


def rules_view(rules: Rules) -> dict[str, Any]:
    table_rules = rules.table_rules
    wagers = [
        {"wager": wager, "limits": table_rules.limits_for(name), "edge": table_rules.edges[name]}
        for name, wager in table_rules.wagers.items()
    ]
    return {"rules": rules, "table_rules": table_rules, "wagers": wagers}
