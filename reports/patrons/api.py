"""The API's routes for a patron's statement, export and erasure."""

from datetime import date
from typing import Any, get_args

from django.http import FileResponse
from rest_framework import serializers

from casino.api.fields import Body, DayField, Paging, newest_first
from casino.api.operations import Done, FileAnswer, Routes
from casino.staff.models import User
from casino.staff.roles import May
from reports.api import HasRange
from reports.patrons import erasure, retention
from reports.patrons.export import export_to_send
from reports.patrons.statement import statement_of, statement_range
from reports.schema import Basis, as_json
from tables.api.fields import ReasonField
from tables.patrons.cards import find_patron

routes = Routes("A patron's own papers")


class StatementQuery(HasRange, Body):
    pass


class WinLoss(serializers.Serializer):
    basis = serializers.ChoiceField(get_args(Basis), help_text="Unless it is `exact`, the totals are estimates.")
    win_loss = serializers.CharField(
        allow_null=True, help_text="Positive if the patron won. Null if a part is unknown."
    )
    known_win_loss = serializers.CharField(help_text="Without the visits that have no result.")
    hands = serializers.IntegerField(help_text="Those with keyed bets, as for the next three.")
    staked = serializers.CharField()
    commission = serializers.CharField()
    keyed_win_loss = serializers.CharField(help_text="Exact, and after commission.")
    rated_visits = serializers.IntegerField()
    rated_win_loss = serializers.CharField(allow_null=True, help_text="An estimate, of the visits that have a result.")
    visits_without_result = serializers.IntegerField()


class StatementRow(WinLoss):
    key = serializers.CharField(help_text="The gaming day, or the month.")


class PatronStatement(HasRange, WinLoss):
    patron = serializers.CharField(help_text="The main card.")
    name = serializers.CharField(allow_blank=True)
    cards = serializers.ListField(child=serializers.CharField())
    casino = serializers.CharField(allow_blank=True)
    currency = serializers.CharField()
    made_at = serializers.CharField()
    day_open = serializers.BooleanField()
    simulated = serializers.BooleanField()
    by = serializers.CharField(help_text="`day`, or `month` for a long range.")
    rows = StatementRow(many=True)
    rolling_commission = serializers.CharField(help_text="Paid on trips settled on these days, and not in `win_loss`.")
    rebates = serializers.CharField(help_text="Likewise.")
    front_money = serializers.CharField(help_text="Held as the last day ended.")
    open_trip = serializers.IntegerField(allow_null=True)


@routes.get("patrons/<path:card>/statement", may=May.SEE_BOOKS, takes=StatementQuery, answers=PatronStatement)
def get_patron_statement(user: User, card: str, **days: date) -> Any:
    """What a person won or lost, over all their cards.

    By default, for this year so far.
    """
    return as_json(statement_of(find_patron(card), statement_range(days.get("from"), days.get("to"))))


@routes.get("patrons/<path:card>/export", may=May.SEE_BOOKS, answers=FileAnswer, is_audited=True)
def export_patron(user: User, card: str) -> FileResponse:
    """All that is held about a person, as a ZIP of CSV files.

    Each export is put in the audit trail.
    """
    name, file = export_to_send(find_patron(card), user)
    return FileResponse(file, as_attachment=True, filename=name)


class DuePatron(serializers.Serializer):
    id = serializers.IntegerField()
    patron = serializers.CharField(source="card")
    name = serializers.CharField(allow_blank=True)
    last_active_on = DayField()


class DueList(serializers.Serializer):
    patrons = DuePatron(many=True, help_text="The latest added first.")


@routes.get("erasures/due", may=May.SEE_BOOKS, takes=Paging, answers=DueList)
def list_due_for_erasure(user: User, **paging: Any) -> dict[str, Any]:
    """The people who may be erased today."""
    return {"patrons": retention.with_last_activity(newest_first(retention.due_for_erasure(), **paging))}


class ErasureRequest(Body):
    reason = ReasonField(default="", help_text="It is kept for good, so it must not name them.")


class NotReached(serializers.Serializer):
    entries = serializers.IntegerField(help_text="Of release 0.1.0, or with a typed reason that names them.")
    reports = serializers.IntegerField(help_text="Stored reports with such text, whose files have it too.")
    other_files = serializers.IntegerField(help_text="In the data folder.")
    mails_sent = serializers.IntegerField(help_text="Of reports that they are in.")
    exports = serializers.IntegerField()


class Erased(serializers.Serializer):
    patron = serializers.CharField(help_text="The stand-in under which their records now appear.")
    cards = serializers.IntegerField()
    reports_rewritten = serializers.IntegerField(help_text="Their files are deleted, and a worker writes them again.")
    not_reached = NotReached(help_text="What may still name them.")


@routes.post("patrons/<path:card>/erase", may=May.ERASE_PATRONS, takes=ErasureRequest, answers=Erased)
def erase_patron(user: User, card: str, *, reason: str) -> Done:
    """Erase a person's names, cards and documents for good, and leave their money in the books.

    A refusal lists all that stands in the way, as `obstacles`.
    """
    done = erasure.erase_patron(patron=find_patron(card), actor=user, reason=reason)
    return Done(done, done.entry_id)
