"""Patrons, their markers, and all else that they owe or are owed."""

from dataclasses import replace
from datetime import date
from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, DayField, MoneyField
from casino.api.operations import Done, Routes, Waiting
from casino.staff.models import User
from casino.staff.roles import May
from tables import dealer_scope, models
from tables.api.approvals import or_wait
from tables.api.fields import MarkerField, PatronField, ReasonField
from tables.api.seats import AtSeat
from tables.api.shapes import Because, Debt
from tables.credit import debts, markers, write_offs
from tables.dealers import require_dealer
from tables.patrons import details
from tables.patrons.cards import clean_card, find_patron, patron_with_card
from tables.patrons.identity import parse_birth_date
from tables.patrons.people import cards_of
from tables.play.seats import patron_at_seat
from tables.premium import front_money
from tables.transaction import find_table, house_transaction, table_transaction

routes = Routes("Patrons and debts")


class PatronAccount(serializers.Serializer):
    patron = serializers.CharField(source="patron.card", help_text="Their main card, whichever one was given.")
    cards = serializers.ListField(child=serializers.CharField(), help_text="All their cards.")
    name = serializers.CharField(source="patron.name")
    credit_limit = MoneyField(source="patron.credit_limit_minor")
    markers_owed = MoneyField()
    credit_left = MoneyField(help_text="A marker that was written off uses the limit until the limit is next set.")
    front_money = MoneyField(help_text="What the cage holds for them, on which a marker draws first.")
    debts = Debt(many=True)


def account_of(patron: models.Patron) -> dict[str, Any]:
    return {
        "patron": patron.person,
        "cards": [card.card for card in cards_of([patron.pk]) if card.has_card],
        "markers_owed": markers.owed_minor(patron),
        "credit_left": markers.credit_left_minor(patron),
        "front_money": front_money.held_minor(patron),
        "debts": debts.of_patron(patron.pk),
    }


class BirthDateField(DayField):
    def parse(self, text: str) -> date:
        return parse_birth_date(text)


class PatronDetails(Body):
    patron = PatronField(source="card")
    name = serializers.CharField(required=False, allow_blank=True, max_length=200)
    date_of_birth = BirthDateField(source="born_on", required=False, allow_null=True)
    document = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, help_text="Such as a passport's number."
    )
    credit_limit = MoneyField(source="credit_limit_minor", required=False, allow_zero=True)


@routes.post("patrons", may=May.EDIT_PATRONS, takes=PatronDetails, answers=PatronAccount, may_wait=True)
def save_patron(user: User, **given: Any) -> Done | Waiting:
    """Add a patron, or change their details or credit limit.

    A limit that is raised above the casino's approval limit waits for a second person, and the rest is saved at once.
    """
    patron, approval = details.save_patron(actor=user, **given)
    return Waiting(approval.pk) if approval else Done(account_of(patron))


@routes.get("patrons/<path:card>", may=May.LOOK_UP, answers=PatronAccount)
def get_patron(user: User, card: str) -> dict[str, Any]:
    """A patron's credit limit and debts.

    A dealer can read only those of a patron at their table.
    """
    dealer_scope.require_seen(dealer_scope.sees_patron(user, clean_card(card)))
    return account_of(find_patron(card))


class NewMarker(AtSeat):
    amount = MoneyField()


class IssuedMarker(PatronAccount):
    number = serializers.IntegerField()


@routes.post(
    "tables/<str:code>/seats/<str:seat>/marker", may=May.ISSUE_MARKER, takes=NewMarker, answers=IssuedMarker, status=201
)
def issue_marker(user: User, code: str, seat: str, *, amount: int, position: int | None = None) -> Done:
    """Give a known patron chips, against their front money and then on credit within their limit."""
    with table_transaction(code, user) as tx:
        tx.require_open()
        marker = markers.issue_marker(tx, patron_at_seat(tx, seat, position), amount)
    return Done(account_of(marker.patron) | {"number": marker.number}, marker.pk)


class AmountOfPatron(Body):
    patron = PatronField()
    amount = MoneyField()


@routes.post("tables/<str:code>/markers", may=May.ISSUE_MARKER, takes=AmountOfPatron, answers=IssuedMarker, status=201)
def issue_marker_with_no_seat(user: User, code: str, *, patron: str, amount: int) -> Done:
    """Give a patron chips on credit at a rated table, with no seat."""
    with table_transaction(code, user) as tx:
        marker = markers.issue_marker_with_no_seat(tx, find_patron(patron), amount)
    return Done(account_of(marker.patron) | {"number": marker.number}, marker.pk)


@routes.post("tables/<str:code>/unpaid-commission", may=May.DEAL, takes=AmountOfPatron, answers=Debt, status=201)
def enter_unpaid_commission(user: User, code: str, *, patron: str, amount: int) -> Done:
    """Enter commission that a patron left a rated table without paying, as a debt."""
    with table_transaction(code, user) as tx:
        debt_id = debts.enter_unpaid_commission(tx, patron_with_card(patron, tx.journal), amount)
    return Done(_debt(debt_id), tx.last_entry_id)


class MarkerPayment(Body):
    patron = PatronField()
    amount = MoneyField()
    marker = MarkerField(source="number", required=False, help_text="By default the oldest is paid first.")


class MarkerPaymentAtTable(MarkerPayment):
    means = serializers.ChoiceField(["chips", "cash"])


class AccountAtTable(PatronAccount):
    """If the patron is not at the dealer's table, it has only their card."""

    cards = serializers.ListField(child=serializers.CharField(), allow_null=True)
    name = serializers.CharField(source="patron.name", allow_null=True)
    credit_limit = MoneyField(source="patron.credit_limit_minor", allow_null=True)
    markers_owed = MoneyField(allow_null=True)
    credit_left = MoneyField(allow_null=True)
    front_money = MoneyField(allow_null=True)
    debts = Debt(many=True, allow_null=True)


@routes.post(
    "tables/<str:code>/marker-payments", may=May.TAKE_TABLE_PAYMENT, takes=MarkerPaymentAtTable, answers=AccountAtTable
)
def repay_at_table(
    user: User, code: str, *, patron: str, amount: int, means: str, number: int | str | None = None
) -> Done:
    """Take a marker payment at a table, in chips or cash."""
    with table_transaction(code, user) as tx:
        # Asked before an unattended table is taken, since a refusal gives the table up again and leaves no entry.
        seen = dealer_scope.sees_patron(user, clean_card(patron))
        require_dealer(tx)
        with dealer_scope.refusals_hidden_unless(seen):
            payment = markers.repay_at_table(
                tx, find_patron(patron), amount, means=models.MarkerPayment.Means(means), number=number
            )
    seen = dealer_scope.sees_patron(user, payment.patron.card)
    return Done(account_of(payment.patron) if seen else {"patron": {"card": payment.patron.card}}, payment.pk)


class MarkerPaymentAtCage(MarkerPayment):
    means = serializers.ChoiceField(models.CageMeans.values, default="cash")


@routes.post("cage/marker-payments", may=May.TAKE_CAGE_PAYMENT, takes=MarkerPaymentAtCage, answers=PatronAccount)
def repay_at_cage(user: User, *, patron: str, amount: int, means: str, number: int | str | None = None) -> Done:
    """Take a marker payment at the cage."""
    with house_transaction(user) as tx:
        payment = markers.repay_at_cage(tx, find_patron(patron), amount, means=means, number=number)
    return Done(account_of(payment.patron), payment.pk)


def _debt(debt_id: int) -> debts.Debt:
    return debts.describe(debts.debt_accounts().filter(pk=debt_id))[0]


class OpeningBalance(Body):
    patron = PatronField()
    amount = MoneyField()
    since = DayField(required=False, help_text="When the debt arose; by default today.")
    note = ReasonField(default="")


class OpeningMarker(OpeningBalance):
    number = serializers.CharField(
        source="old_number",
        default="",
        max_length=32,
        help_text="Its number in the old system. The same marker sent again adds nothing.",
    )


@routes.post("cage/opening-markers", may=May.BRING_IN_BALANCE, takes=OpeningMarker, answers=Debt, status=201)
def bring_in_marker(user: User, *, patron: str, amount: int, **details: Any) -> Done:
    """Enter a marker from before Pitbook."""
    with house_transaction(user) as tx:
        debt_id = markers.bring_in_marker(tx, patron_with_card(patron, tx.journal), amount, **details)
    return Done(_debt(debt_id), tx.last_entry_id)


@routes.post("tables/<str:code>/opening-ious", may=May.BRING_IN_BALANCE, takes=OpeningBalance, answers=Debt, status=201)
def bring_in_iou(user: User, code: str, *, patron: str, amount: int, note: str, since: date | None = None) -> Done:
    """Enter commission that a patron owed at this table before Pitbook."""
    with table_transaction(code, user) as tx:
        debt_id = debts.bring_in_iou(tx, patron_with_card(patron, tx.journal), amount, since=since, note=note)
    return Done(_debt(debt_id), tx.last_entry_id)


class DebtQuery(Body):
    kind = serializers.ChoiceField(list(debts.KIND_NAMES.values()), required=False)
    table = serializers.CharField(required=False)
    patron = PatronField(required=False)
    written_off = serializers.BooleanField(default=False, help_text="List those that can be recovered instead.")


class DebtList(serializers.Serializer):
    debts = Debt(many=True, help_text="Oldest first.")
    owed_by_age = serializers.DictField(child=MoneyField())


@routes.get("debts", may=May.LOOK_UP, takes=DebtQuery, answers=DebtList)
def list_debts(
    user: User, *, written_off: bool, kind: str | None = None, table: str | None = None, patron: str | None = None
) -> dict[str, Any]:
    """What is owed, by age.

    A dealer gets the debts of the patrons at their table, and those left there by patrons with no card.
    """
    accounts = debts.open_debts_of(kind=kind, table=find_table(table) if table else None, written_off=written_off)
    accounts = dealer_scope.debts_seen(user, accounts)
    if patron:
        dealer_scope.require_seen(dealer_scope.sees_patron(user, clean_card(patron)))
        accounts = accounts.filter(party__in=find_patron(patron).card_ids())
    found = debts.describe(accounts)
    return {"debts": found, "owed_by_age": debts.by_age(found)}


class SettleDebt(Body):
    table = serializers.CharField(help_text="Whose tray the chips go into, or come from.")
    amount = MoneyField(required=False, help_text="By default, all of it.")


@routes.post("debts/<id:id>/settle", may=May.TAKE_TABLE_PAYMENT, takes=SettleDebt, answers=Debt)
def settle_debt(user: User, id: int, *, table: str, amount: int | None = None) -> Done:
    """Collect a debt in chips, or pay a patron what the house owes, at any table.

    Chips for a debt that was written off are a recovery. A dealer is not told whose debt it is, or where it arose,
    unless the patron is at their table.
    """
    with table_transaction(table, user) as tx:
        seen = dealer_scope.sees_debt(user, id)
        require_dealer(tx)
        with dealer_scope.refusals_hidden_unless(seen):
            debts.settle(tx, id, amount)
    debt = _debt(id) if seen else replace(_debt(id), patron=None, table=None, seat=None, marker=None, old_number=None)
    return Done(debt, tx.last_entry_id)


class WriteOff(Because):
    amount = MoneyField(required=False, help_text="By default, all of it.")


@routes.post("debts/<id:id>/write-off", may=May.WRITE_OFF, takes=WriteOff, answers=Debt, may_wait=True)
@or_wait
def write_off_debt(user: User, id: int, *, reason: str, amount: int | None = None) -> Done:
    """Write off commission, a marker, or chips that cannot be taken back.

    It waits for a second person if it takes the day's sum, for you or for the patron, above the approval limit.
    """
    entry_id = write_offs.write_off(id, user, reason=reason, amount_minor=amount)
    return Done(_debt(id), entry_id)
