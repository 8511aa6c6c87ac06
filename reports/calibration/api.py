"""The API's routes for calibrations and spot checks."""

from datetime import date
from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, DayField, MomentField, MoneyField
from casino.api.operations import Done, Routes
from casino.staff.models import User
from casino.staff.roles import May
from reports.api import HasRange
from reports.calibration import services
from reports.calibration.spot_checks import by_supervisor, spot_checks

routes = Routes("Reports")


class RangeQuery(HasRange, Body):
    pass


class CalibrationValue(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    measured = serializers.FloatField(allow_null=True, help_text="Null if these days have too little to show it.")
    current = serializers.FloatField()
    default = serializers.FloatField()


class MeasuredCalibration(HasRange):
    table_days = serializers.IntegerField()
    hands = serializers.IntegerField()
    visits_with_card = serializers.IntegerField()
    visits_without_card = serializers.IntegerField()
    spot_checks = serializers.IntegerField()
    values = CalibrationValue(many=True)
    measurement = serializers.CharField(help_text="Send this to `POST /calibrations` to adopt these values.")


@routes.get("calibrations/measured", may=May.SEE_BOOKS, takes=RangeQuery, answers=MeasuredCalibration)
def measure_calibration(user: User, **days: date) -> dict[str, Any]:
    """Measure what ratings hide, on the keyed tables. Nothing is stored.

    By default, over the 30 days up to the latest with play. Too little play is refused as `too_little_play`.
    """
    scope = services.range_of(days.get("from"), days.get("to"))
    measurement = services.measure_days(scope)
    shown = {"values": services.compared(measurement), "measurement": services.signed(scope, measurement)}
    return measurement._asdict() | {"from": scope.first, "to": scope.last} | shown


class StoredCalibration(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    applies_from = DayField()
    measured_from = DayField(source="first")
    measured_to = DayField(source="last")
    adopted_at = MomentField(source="occurred_at")
    adopted_by = serializers.CharField(source="entry.actor", allow_null=True)
    values = serializers.DictField(child=serializers.FloatField(), allow_null=True, help_text="Null if damaged.")


class CalibrationList(serializers.Serializer):
    current = serializers.DictField(child=serializers.FloatField(), help_text="The values in force for baccarat today.")
    calibrations = StoredCalibration(many=True, help_text="Newest first.")


@routes.get("calibrations", may=May.SEE_BOOKS, answers=CalibrationList)
def list_calibrations(user: User) -> dict[str, Any]:
    """The calibration in force, and every one that has been adopted."""
    return {"current": services.current()._asdict(), "calibrations": services.history()}


class NewCalibration(Body):
    measurement = serializers.CharField(max_length=2000, help_text="As `GET /calibrations/measured` gave it.")
    applies_from = DayField(required=False, help_text="Today's gaming day, which is the default, or a later one.")


@routes.post("calibrations", may=May.ADOPT_CALIBRATION, takes=NewCalibration, answers=StoredCalibration, status=201)
def adopt_calibration(user: User, *, measurement: str, applies_from: date | None = None) -> Done:
    """Estimate rated baccarat with the measured values, from a gaming day on."""
    record = services.adopt(measurement, applies_from=applies_from, actor=user)
    return Done(record, record.pk)


def _range_field() -> serializers.ListField:
    words = "The true value is between these two, 19 times in 20. Null with one check."
    return serializers.ListField(child=serializers.FloatField(), allow_null=True, help_text=words)


class SupervisorError(serializers.Serializer):
    supervisor = serializers.CharField(allow_blank=True)
    checks = serializers.IntegerField()
    bias = serializers.FloatField(help_text="The mean error, as a share of the real average bet. Above 0 is too high.")
    bias_range = _range_field()
    spread = serializers.FloatField(allow_null=True, help_text="The standard deviation of the errors.")
    spread_range = _range_field()


class SpotCheck(serializers.Serializer):
    rating = serializers.IntegerField(source="rating.pk")
    supervisor = serializers.CharField(allow_blank=True)
    day = DayField()
    table = serializers.CharField(source="rating.table.code")
    patron = serializers.CharField(source="rating.patron.card", allow_null=True)
    started_at = MomentField(source="rating.started_at")
    ended_at = MomentField(source="rating.ended_at")
    hands_dealt = serializers.IntegerField()
    hands_bet = serializers.IntegerField(allow_null=True)
    rated_average = MoneyField(source="rated_average_minor")
    real_average = MoneyField(source="real_average_minor", allow_null=True)
    error = serializers.FloatField(allow_null=True, help_text="Null for an unknown patron, or one with under 5 bets.")


class SpotCheckList(HasRange):
    supervisors = SupervisorError(many=True)
    checks = SpotCheck(many=True, help_text="Newest first.")


@routes.get("spot-checks", may=May.SEE_BOOKS, takes=RangeQuery, answers=SpotCheckList)
def list_spot_checks(user: User, **days: date) -> dict[str, Any]:
    """Ratings at keyed tables beside the real bets, and each supervisor's error.

    By default, for the 30 days up to the latest with play.
    """
    scope = services.range_of(days.get("from"), days.get("to"))
    checks = spot_checks(scope.first, scope.last)
    supervisors = [error._asdict() | {"supervisor": name} for name, error in by_supervisor(checks).items()]
    return {"from": scope.first, "to": scope.last, "supervisors": supervisors, "checks": checks}
