"""The API's routes for hold reports, nightly reports and alerts."""

from datetime import date
from decimal import Decimal
from typing import Any, get_args

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from casino.api.fields import Body, DayField, MomentField, Paging, newest_first
from casino.api.operations import Done, Routes
from casino.core.days import parse_day
from casino.staff.models import User
from casino.staff.roles import May
from reports import schema
from reports.hold.report import hold_report
from reports.hold.scope import By, scope_of
from reports.models import Alert, Review, StoredReport
from reports.nightly import review, sign_off
from reports.nightly.staleness import staleness_of
from tables.api.fields import ReasonField
from tables.transaction import find_table

routes = Routes("Reports")

_JSON_TYPES: dict[object, str] = {int: "integer", Decimal: "string", float: "number"}
_FIGURES = {
    name: {"type": _JSON_TYPES.get(get_args(annotation)[0], "string"), "nullable": True}
    for name, annotation in schema.Figures.__annotations__.items()
} | {
    "basis": {
        "type": "string",
        "enum": [*get_args(schema.Basis), None],
        "nullable": True,
        "description": "If it is `rated` or `mixed`, handle, theoretical win, luck and what follows from them are "
        "estimates, and `over_short` covers a rated box only if it is short of its recorded cash. "
        "If it is `brought_in`, the row has only the old system's drop and win.",
    }
}
_ROW = {"type": "object", "properties": {"key": {"type": "string", "nullable": True}} | _FIGURES}


@extend_schema_field({"type": "object", "properties": _FIGURES})
class TotalsField(serializers.JSONField):
    pass


@extend_schema_field({"type": "array", "items": _ROW})
class RowsField(serializers.JSONField):
    pass


class HasRange(serializers.Serializer):
    """`from` is a keyword, so it cannot be declared as the others are."""

    def get_fields(self) -> dict[str, serializers.Field]:
        return {"from": DayField(required=False), "to": DayField(required=False)} | super().get_fields()


class HoldQuery(HasRange, Body):
    by = serializers.ChoiceField([by.value for by in By], default=By.TABLE.value)
    table = serializers.CharField(required=False)


class LuckTest(serializers.Serializer):
    chance = serializers.FloatField(allow_null=True, help_text="Of a gap this large either way, in fair play.")
    method = serializers.ChoiceField(get_args(schema.LuckTest.__annotations__["method"]))


class PreviousPeriod(HasRange):
    totals = TotalsField()


class HoldReport(HasRange):
    summary = serializers.ListField(child=serializers.CharField(), help_text="A few plain sentences.")
    by = serializers.CharField()
    casino = serializers.CharField(allow_blank=True)
    table = serializers.CharField(allow_null=True, help_text="Set if the report covers only one.")
    currency = serializers.CharField()
    provisional = serializers.BooleanField(help_text="A count is missing, or damaged records are left out.")
    left_out = serializers.ListField(child=serializers.DictField(), help_text="Table-days too damaged to add up.")
    day_open = serializers.BooleanField()
    simulated = serializers.BooleanField()
    totals = TotalsField()
    rows = RowsField()
    luck_test = LuckTest()
    previous = PreviousPeriod()
    build_up = RowsField(help_text="Running totals after each day or, for one day, each hour.")
    edges = serializers.ListField(child=serializers.DictField(), help_text="Of the wagers offered, as fractions.")
    game_edges = serializers.ListField(child=serializers.DictField(), help_text="Of the games other than baccarat.")


@routes.get("reports/hold", may=May.SEE_BOOKS, takes=HoldQuery, answers=HoldReport)
def get_hold_report(user: User, *, by: str, table: str | None = None, **days: date) -> dict[str, Any]:
    """Theoretical, actual and counted win, from the books as they stand.

    By default, for the latest day with play. A figure that is unknown is null.
    """
    return hold_report(scope_of(days.get("from"), days.get("to"), find_table(table).pk if table else None), By(by))


class Revision(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    day = DayField()
    revision = serializers.IntegerField()
    built_at = MomentField(source="occurred_at")
    signed_off_by = serializers.CharField(source="sign_off.entry.actor", allow_null=True)


class RevisionList(serializers.Serializer):
    reports = Revision(many=True, help_text="Newest first.")


@routes.get("reports/nightly", may=May.SEE_BOOKS, takes=Paging, answers=RevisionList)
def list_nightly_reports(user: User, **paging: Any) -> dict[str, Any]:
    """Every stored revision of every nightly report."""
    return {"reports": newest_first(sign_off.stored_reports().defer("text"), **paging)}


class WhichRevision(Body):
    revision = serializers.IntegerField(
        required=False, min_value=1, max_value=10**6, help_text="By default the latest."
    )


class NightlyReport(Revision):
    report = serializers.JSONField(source="body", help_text="A hold report by table, with findings and chain heads.")
    reviews = serializers.SerializerMethodField(help_text="What auditors have said, by the id of the item.")
    open_items = serializers.SerializerMethodField(help_text="The ids that need a review before the day is signed.")
    out_of_date = serializers.SerializerMethodField(
        help_text="True while the books disagree with this revision, which then cannot be signed."
    )

    def get_out_of_date(self, stored: StoredReport) -> bool:
        return bool(staleness_of(stored))

    def get_reviews(self, stored: StoredReport) -> dict[str, Any]:
        return dict(schema.as_json(review.reviews_of(schema.NightlyReport.from_json(stored.body))))

    def get_open_items(self, stored: StoredReport) -> list[str]:
        return review.still_open(stored)


@routes.get("reports/nightly/<str:day>", may=May.SEE_BOOKS, takes=WhichRevision, answers=NightlyReport)
def get_nightly_report(user: User, day: str, *, revision: int | None = None) -> object:
    """A day's stored report."""
    return sign_off.find_report(parse_day(day), revision)


class NewReview(Body):
    items = serializers.ListField(
        child=serializers.CharField(max_length=32), max_length=2000, help_text="Ids of findings, alerts or months."
    )
    verdict = serializers.ChoiceField(Review.Verdict.values)
    note = ReasonField()


class OpenItems(serializers.Serializer):
    open_items = serializers.ListField(child=serializers.CharField())


@routes.post("reports/nightly/<str:day>/reviews", may=May.SIGN_OFF, takes=NewReview, answers=OpenItems)
def review_items(user: User, day: str, *, items: list[str], verdict: str, note: str) -> Done:
    """Explain or clear items of a day's latest report."""
    report = sign_off.find_report(parse_day(day))
    entry_id = review.review(report=report, items=items, verdict=Review.Verdict(verdict), note=note, actor=user)
    return Done({"open_items": review.still_open(report)}, entry_id)


class AlertQuery(Paging):
    open = serializers.BooleanField(default=False, help_text="Only those that no auditor has reviewed.")


class AlertList(serializers.Serializer):
    alerts = serializers.ListField(child=serializers.DictField(), help_text="Newest first.")


@routes.get("alerts", may=May.SEE_BOOKS, takes=AlertQuery, answers=AlertList)
def list_alerts(user: User, *, open: bool, **paging: Any) -> dict[str, Any]:
    """Alerts, each with its evidence and its chance in fair play. Page by `entry_id`."""
    found = newest_first(review.open_alerts() if open else Alert.objects.all(), **paging)
    return {"alerts": [alert.body | {"entry_id": alert.pk, "withdrawn": alert.withdrawn} for alert in found]}


class RevisionRead(Body):
    revision = serializers.IntegerField(min_value=1, max_value=10**6, help_text="The one that was read.")


@routes.post(
    "reports/nightly/<str:day>/revise", may=May.REVISE_REPORT, takes=RevisionRead, answers=Revision, status=202
)
def request_revision(user: User, day: str, *, revision: int) -> Done:
    """Ask for an out-of-date revision to be replaced.

    It answers with that revision. A worker stores the next within a minute or two.
    """
    return Done(sign_off.request_revision(day=parse_day(day), revision=revision))


class SignOff(RevisionRead):
    note = ReasonField(default="")


@routes.post("reports/nightly/<str:day>/sign-off", may=May.SIGN_OFF, takes=SignOff, answers=Revision)
def sign_day_off(user: User, day: str, *, revision: int, note: str) -> Done:
    """Sign a day off, once each of its findings and alerts has been reviewed.

    After this only a pit boss can post into the day, and the revision that follows needs signing again.
    An out-of-date revision is refused, and the attempt counts as asking for a new one.
    """
    signature = sign_off.sign_off(day=parse_day(day), revision=revision, actor=user, note=note)
    return Done(sign_off.find_report(parse_day(day), revision), signature.pk)
