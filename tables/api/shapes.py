"""Parts that several routes' answers share."""

from rest_framework import serializers

from casino.api.fields import Body, DayField, MoneyField
from tables.api.fields import ReasonField, SeatField
from tables.credit.debts import KIND_NAMES


class Whereabouts(serializers.Serializer):
    seat = SeatField(source="seated.seat")
    position = serializers.IntegerField(source="seated.position_id")


class Seat(Whereabouts):
    behind = serializers.BooleanField(source="seated.behind")
    patron = serializers.CharField(source="seated.card", allow_null=True)
    commission_owed = MoneyField(source="commission_owed_minor", help_text="Debts from earlier seats included.")
    refund_owed = MoneyField(source="refund_owed_minor", help_text="Commission paid on a hand since voided.")
    chips = MoneyField(source="chips_minor", allow_null=True, help_text="Cash chips, estimated; null if unknown.")


class LowChipsWarning(serializers.Serializer):
    code = serializers.CharField()
    seat = SeatField()
    position = serializers.IntegerField()
    message = serializers.CharField()


class Debt(serializers.Serializer):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(list(KIND_NAMES.values()))
    amount = MoneyField(source="amount_minor", help_text="Negative when the house owes it.")
    table = serializers.CharField(allow_null=True, help_text="Where it arose.")
    seat = SeatField(allow_null=True)
    patron = serializers.CharField(allow_null=True)
    marker = serializers.IntegerField(allow_null=True)
    old_number = serializers.CharField(allow_null=True, help_text="Of a marker that was brought in.")
    at_table = serializers.BooleanField(help_text="The stay in which it arose is still going on.")
    since = DayField(allow_null=True)
    age_days = serializers.IntegerField()
    written_off = MoneyField(source="written_off_minor", help_text="And not recovered. It can still be paid.")


class Because(Body):
    reason = ReasonField()
