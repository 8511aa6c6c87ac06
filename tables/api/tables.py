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
from tables.api.fields import SeatField, ShoeHolderField, TextOrNullField
from tables.api.rules import ChangedRules, RulesChange, TableRulesSerializer, amend, rules_view
from tables.api.shapes import Seat
from tables.dealer_scope import sees_table
from tables.kinds import ChipSet
from tables.models import BACCARAT, Shoe, Table
from tables.rules import TableRules, Tracking
from tables.state import ShoeState
from tables.transaction import find_table, table_transaction

routes = Routes("Tables")


class TableSummary(serializers.Serializer):
    code = serializers.CharField(source="table.code")
    game = serializers.CharField(source="table.game")
    pit = TextOrNullField(source="table.pit")
    kind = TextOrNullField(source="table.kind", help_text="Null unless the game is baccarat.")
    tracking = serializers.ChoiceField(
        list(map(str, Tracking)), source="table.tracking", help_text="Of the box on the table, or else of the next."
    )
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
    has_all_cards = state.cards and not shoe.hands.filter(void__hand=None, player_cards="").exists()
    return {
        "number": shoe.number,
        "hands": shoe.hands.filter(void__hand=None).count(),
        "rules_version": shoe.rules.version,
        "next_hand": state.next_number,
        "cards_left": state.cards.cards_left if state.cards and has_all_cards else None,
        "hands_left": state.hands_left,
    }


class TableState(TableSummary):
    seat_labels = serializers.ListField(source="table.seats", child=SeatField())
    rules_version = serializers.IntegerField(source="table.rules.version", help_text="For the next shoe.")
    tray = MoneyField(
        allow_null=True, help_text="Null at a rated table, to the cage or a device, and to a dealer at another table."
    )
    rolling_tray = MoneyField(allow_null=True, help_text="The part of `tray` that is rolling chips.")
    box = serializers.IntegerField(allow_null=True)
    shoe = ShoeSummary(allow_null=True)
    shoe_holder = ShoeHolderField(source="table.shoe_holder")
    seats = Seat(many=True, help_text="Occupied seats only. Empty to a device, and to a dealer at another table.")


def table_state(table: Table, user: User) -> dict[str, Any]:
    shoe, seen = table.shoe, sees_table(user, table)
    seats = overview.seat_views(table) if seen else []
    if not May.SEE_PLAY.allows(user):
        # Estimated chips give away buy-ins, and the cage counts the drop blind.
        seats = [replace(seat, seated=replace(seat.seated, chips_minor=None)) for seat in seats]
    tray = overview.tray_by_set(table) if seen and May.SEE_PLAY.allows(user) and not table.rated else None
    return {
        "table": table,
        "tray": tray and sum(tray.values()),
        "rolling_tray": tray and tray[ChipSet.ROLLING],
        "box": table.box.number if table.box else None,
        "shoe": shoe and shoe_summary(shoe),
        "seats": seats,
    }


@routes.get("tables", may=May.LOOK_UP, answers=TableList)
def list_tables(user: User) -> dict[str, Any]:
    """List the tables."""
    tables = Table.objects.filter(withdrawn=False).select_related("dealer", "rules").order_by("key")
    return {"tables": [{"table": table} for table in tables]}


class NewTable(RulesChange):
    code = serializers.CharField(max_length=32)
    game = serializers.CharField(default=BACCARAT, max_length=24)
    kind = serializers.ChoiceField(Table.Kind.values, required=False)
    seats = serializers.ListField(child=SeatField(), required=False, min_length=1, help_text="Labels, in order.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        is_baccarat = setup.clean_game(attrs["game"]) == BACCARAT
        needed = ("kind", "min_bet", "max_bet") if is_baccarat else ("house_edge", "hands_per_hour", "std_dev")
        wrong = {name: "This field is required." for name in needed if self.fields[name].source not in attrs}
        if "kind" in attrs and not is_baccarat:
            wrong["kind"] = "Only a baccarat table has a kind."
        if wrong:
            raise serializers.ValidationError(wrong)
        return attrs if is_baccarat else {"tracking": Tracking.RATINGS} | attrs


@routes.post("tables", may=May.SET_UP_TABLES, takes=NewTable, answers=TableState, status=201)
def create_table(
    user: User,
    *,
    code: str,
    game: str,
    confirm_patron_edge: bool,
    kind: str = Table.Kind.MINI,
    pit: str = "",
    seats: list[str] | None = None,
    **rules: Any,
) -> Done:
    """Create a table.

    Baccarat needs kind, min_bet and max_bet, and the limits cover every wager that has none of its own. Any other
    game is rated, and needs house_edge, hands_per_hour and std_dev.
    """
    table = setup.create_table(
        code=code,
        actor=user,
        table_rules=amend(TableRules(), **rules),
        kind=Table.Kind(kind),
        game=game,
        pit=pit,
        seats=seats or (),
        confirm_patron_edge=confirm_patron_edge,
    )
    return Done(table_state(table, user), table.rules_id)


@routes.get("tables/<str:code>", may=May.SEE_STATE, answers=TableState)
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
def change_rules(user: User, code: str, *, confirm_patron_edge: bool, pit: str | None = None, **changes: Any) -> Done:
    """Change a table's rules.

    Send only what changes. The new version applies from the next shoe, and its tracking from the next box.
    """
    with table_transaction(code, user) as tx:
        if pit is not None:
            setup.move_to_pit(tx, pit)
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
