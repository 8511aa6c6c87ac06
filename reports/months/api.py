"""The API's routes for month-end."""

from datetime import date
from typing import Any

from django.http import HttpResponse
from rest_framework import serializers

from casino.api.fields import Body, DayField
from casino.api.operations import Done, FileAnswer, Routes, attachment
from casino.staff.models import User
from casino.staff.roles import May
from reports.api import HasRange
from reports.months import closing, files, report
from reports.months.closed import parse_month
from reports.months.sections import STATUSES, document_of

routes = Routes("Reports")


def _amount(help_text: str | None = None) -> serializers.CharField:
    return serializers.CharField(allow_null=True, help_text=help_text)


def _rows(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), help_text=help_text)


class MonthClose(serializers.Serializer):
    entry_id = serializers.IntegerField()
    by = serializers.CharField()
    at = serializers.CharField()


class MonthInBrief(serializers.Serializer):
    month = serializers.CharField()
    status = serializers.CharField(help_text=f"One of {', '.join(STATUSES)}.")
    closed = MonthClose(allow_null=True)
    counted_win = _amount("Null while a count is missing.")
    taxable_revenue = _amount()
    tax = _amount("Null too if no rate is set.")


class MonthList(serializers.Serializer):
    months = MonthInBrief(many=True, help_text="Newest first. Only a closed month has its figures here.")


@routes.get("reports/months", may=May.SEE_BOOKS, answers=MonthList)
def list_months(user: User) -> dict[str, Any]:
    """Every month since the first entry, and whether it is closed."""
    return {"months": report.list_months()}


class MonthQuery(Body):
    as_at = DayField(required=False, help_text="Age the debts as at the end of this day, and not of the month.")


class MonthEnd(HasRange, MonthInBrief):
    summary = serializers.ListField(child=serializers.CharField(), help_text="A few plain sentences.")
    format_version = serializers.IntegerField()
    casino = serializers.CharField(allow_blank=True)
    currency = serializers.CharField()
    simulated = serializers.BooleanField()
    provisional = serializers.BooleanField(help_text="A day has not ended or is not signed, or a count is missing.")
    ended = serializers.BooleanField()
    waits_for = serializers.CharField(allow_null=True, help_text="An earlier month that must be closed first.")
    not_counted = _rows("The table-days whose counted win is unknown.")
    so_far = serializers.DictField(allow_null=True, help_text="The result up to the last day before a missing count.")
    drop = _amount()
    prior_period_adjustments = _amount("What changes to closed months add to taxable revenue.")
    games = _rows("Drop and win by game.")
    win_brought_in = serializers.CharField(help_text="From an old system. It is in none of these figures.")
    tax_lines = serializers.ListField(child=serializers.CharField(), help_text="Those that are switched on.")
    worksheet = _rows("What each of those lines adds to counted win.")
    tax_tiers = _rows("The revenue and tax at each rate.")
    markers = serializers.DictField(child=serializers.CharField(), help_text="From opening to closing balance.")
    commission = serializers.DictField(child=serializers.CharField(), help_text="From opening to closing balance.")
    front_money = serializers.DictField(child=serializers.CharField(), allow_null=True, help_text="Rolled forward too.")
    adjustments = _rows("The change to each closed day since the last close.")
    bridge = _rows("The steps from the journal's game win to counted win.")
    gl_accounts = serializers.DictField(child=serializers.CharField())
    journal = _rows("The sum of the month's daily journals.")
    prior_period_journal = _rows("The lines that no daily journal has.")
    days = _rows("Each day's state, latest revision, drop and counted win.")
    debts_as_at = DayField()
    debts = _rows("Oldest first.")
    heads = _rows("Each book's last entry when the month was closed.")


@routes.get("reports/months/<str:month>", may=May.SEE_BOOKS, takes=MonthQuery, answers=MonthEnd)
def get_month(user: User, month: str, *, as_at: date | None = None) -> dict[str, Any]:
    """A month's win, tax worksheet, roll-forwards, aged debts and journal.

    The month is written like `2026-03`. An open one is from the books as they stand, and a closed one as it was closed.
    """
    return document_of(report.read_month(parse_month(month), as_at=as_at)).data


class MonthFileQuery(MonthQuery):
    format = serializers.ChoiceField(files.FORMS, default="pdf")


@routes.get("reports/months/<str:month>/file", may=May.SEE_BOOKS, takes=MonthFileQuery, answers=FileAnswer)
def get_month_file(user: User, month: str, *, format: str, as_at: date | None = None) -> HttpResponse:
    """A month's report, or its journal, as a file."""
    return attachment(*files.file_of(report.read_month(parse_month(month), as_at=as_at), format))


@routes.post("reports/months/<str:month>/close", may=May.CLOSE_MONTH, answers=MonthInBrief)
def close_month(user: User, month: str) -> Done:
    """Close a month that has ended, once its days are signed and counted and the month before is closed.

    Its worksheet and journal then never change. A refusal for days that are out of date asks for their revisions.
    """
    closed = closing.close_month(parse_month(month), actor=user)
    return Done(closed, closed.closed.entry_id if closed.closed else None)
