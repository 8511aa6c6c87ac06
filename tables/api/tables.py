"""The API's routes for tables, their rules and their dealers."""

from dataclasses import replace
from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, MomentField, MoneyField, Paging, newest_first
from casino.api.operations import Done, Routes
from casino.staff.accounts import find_staff
from casino.staff.models import User
from casino.staff.roles import May
from tables import dealers, overview, setup
from tables.api.fields import SeatField, ShoeHolderField
from tables.api.rules import ChangedRules, RulesChange, TableRulesSerializer, amend, rules_view
from tables.api.shapes import Seat
from tables.dealer_scope import sees_table
from tables.models import Shoe, Table
from tables.rules import TableRules
from tables.state import ShoeState
from tables.transaction import find_table, table_transaction

routes = Routes("Tables")


class TableSummary(serializers.Serializer):
    code = serializers.CharField(source="table.code")
    kind = serializers.CharField(source="table.kind")
    open = serializers.BooleanField(source="table.is_open")
    dealer = serializers.CharField(source="table.dealer", allow_null=True)
    simulated = serializers.BooleanField(source="table.simulated")


class TableList(serializers.Serializer):
    tables = TableSummary(many=True)


class ShoeSummary(serializers.Serializer):
    number = serializers.IntegerField()
    hands = serializers.IntegerField()
    rules_version = serializers.IntegerField()
    next_hand = serializers.IntegerField(help_text="The number that the next hand will have.")
    cards_left = serializers.IntegerField(allow_null=True, help_text="As far as burns and misdeals were recorded.")
    hands_left = serializers.IntegerField(allow_null=True, help_text="Null until the cut card shows.")


def shoe_summary(shoe: Shoe) -> dict[str, Any]:
    state = ShoeState.load(shoe)
    return {
        "number": shoe.number,
        "hands": shoe.hands.filter(void__hand=None).count(),
        "rules_version": shoe.rules.version,
        "next_hand": state.next_number,
        "cards_left": state.cards.cards_left if state.cards else None,
        "hands_left": state.hands_left,
    }


class TableState(TableSummary):
    seat_labels = serializers.ListField(source="table.seats", child=SeatField())
    rules_version = serializers.IntegerField(source="table.rules.version", help_text="For the next shoe.")
    tray = MoneyField(allow_null=True, help_text="Null to the cage, and to a dealer who is not at this table.")
    box = serializers.IntegerField(allow_null=True)
    shoe = ShoeSummary(allow_null=True)
    shoe_holder = ShoeHolderField(source="table.shoe_holder")
    seats = Seat(many=True, help_text="Occupied seats only. Empty to a dealer who is not at this table.")


def table_state(table: Table, user: User) -> dict[str, Any]:
    shoe, seen = table.shoe, sees_table(user, table)
    seats = overview.seat_views(table) if seen else []
    if not May.SEE_PLAY.allows(user):
        # Estimated chips give away buy-ins, and the cage counts the drop blind.
        seats = [replace(seat, seated=replace(seat.seated, chips_minor=None)) for seat in seats]
    return {
        "table": table,
        "tray": overview.tray_minor(table) if seen and May.SEE_PLAY.allows(user) else None,
        "box": table.box.number if table.box else None,
        "shoe": shoe and shoe_summary(shoe),
        "seats": seats,
    }


@routes.get("tables", may=May.LOOK_UP, answers=TableList)
def list_tables(user: User) -> dict[str, Any]:
    """List the tables."""
    return {"tables": [{"table": table} for table in Table.objects.select_related("dealer").order_by("key")]}


class NewTable(RulesChange):
    code = serializers.CharField(max_length=32)
    kind = serializers.ChoiceField(Table.Kind.values)
    min_bet = MoneyField(source="min_bet_minor")
    max_bet = MoneyField(source="max_bet_minor")
    seats = serializers.ListField(child=SeatField(), required=False, min_length=1, help_text="Labels, in order.")


@routes.post("tables", may=May.SET_UP_TABLES, takes=NewTable, answers=TableState, status=201)
def create_table(
    user: User, *, code: str, kind: str, confirm_patron_edge: bool, seats: list[str] | None = None, **rules: Any
) -> Done:
    """Create a table.

    The limits cover every wager that has none of its own.
    """
    table = setup.create_table(
        code=code,
        actor=user,
        table_rules=amend(TableRules(), **rules),
        kind=Table.Kind(kind),
        seats=seats or (),
        confirm_patron_edge=confirm_patron_edge,
    )
    return Done(table_state(table, user), table.rules_id)


@routes.get("tables/<str:code>", may=May.LOOK_UP, answers=TableState)
def get_table(user: User, code: str) -> dict[str, Any]:
    """A table's tray, shoe and seats."""
    return table_state(find_table(code), user)


class RulesHistory(serializers.Serializer):
    versions = TableRulesSerializer(many=True, help_text="Newest first.")


@routes.get("tables/<str:code>/rules", may=May.LOOK_UP, answers=RulesHistory)
def list_rules(user: User, code: str) -> dict[str, Any]:
    """Every version of a table's rules, with pay tables and edges."""
    versions = find_table(code).rule_versions.select_related("entry").order_by("-version")
    return {"versions": [rules_view(rules) for rules in versions]}


@routes.post("tables/<str:code>/rules", may=May.SET_UP_TABLES, takes=RulesChange, answers=ChangedRules)
def change_rules(user: User, code: str, *, confirm_patron_edge: bool, **changes: Any) -> Done:
    """Change a table's rules.

    Send only what changes. The new version applies from the next shoe.
    """
    with table_transaction(code, user) as tx:
        table_rules = amend(tx.table.rules.table_rules, **changes)
        rules = setup.change_rules(tx, table_rules, confirm_patron_edge=confirm_patron_edge)
        return Done(rules_view(rules) | {"warnings": setup.step_warnings(tx)}, rules.pk)


class TakeTable(Body):
    dealer = serializers.CharField(required=False, max_length=64, help_text="A pit boss may name anyone.")


@routes.post("tables/<str:code>/dealer", may=May.DEAL, takes=TakeTable, answers=TableState)
def take_table(user: User, code: str, *, dealer: str | None = None) -> Done:
    """Take a table, relieving its dealer."""
    table = dealers.assign_dealer(code=code, dealer=find_staff(dealer) if dealer else user, actor=user)
    return Done(table_state(table, user))


@routes.post("tables/<str:code>/dealer/release", may=May.DEAL, answers=TableState)
def release_table(user: User, code: str) -> Done:
    """Leave a table unattended."""
    with table_transaction(code, user) as tx:
        dealers.release_dealer(tx)
    return Done(table_state(tx.table, user), tx.last_entry_id)


class DealerTurn(serializers.Serializer):
    id = serializers.IntegerField(source="pk")
    dealer = serializers.CharField(allow_null=True)
    since = MomentField(source="entry.occurred_at")
    changed_by = serializers.CharField(source="entry.actor", allow_null=True)


class DealerHistory(serializers.Serializer):
    changes = DealerTurn(many=True, help_text="Newest first.")


@routes.get("tables/<str:code>/dealer", may=May.LOOK_UP, takes=Paging, answers=DealerHistory)
def list_dealer_changes(user: User, code: str, **paging: Any) -> dict[str, Any]:
    """Who has dealt at a table."""
    return {"changes": newest_first(find_table(code).dealer_changes.select_related("dealer", "entry__actor"), **paging)}
