"""The forms that issue and repay markers, and that enter, settle and write off debts."""

from typing import Any

from django import forms
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from casino.core.db.queries import first_or_404
from casino.core.errors import WrongState
from casino.pit.forms.approvals import may_wait
from casino.pit.forms.base import Action
from casino.pit.forms.fields import DayField, MarkerField, MoneyField, ReasonField, TableField
from casino.pit.forms.seatless import NamesPatron
from casino.pit.labels import MEANS_AT_CAGE, seats_of_visits
from casino.pit.tags import card_and_name, money, who, word
from casino.staff.roles import May
from tables import dealer_scope
from tables.credit import debts, marker_history, markers, write_offs
from tables.credit.repayment import written_off_minor
from tables.models import BACCARAT, CageMeans, MarkerPayment, Patron, Position, Table
from tables.patrons.cards import find_patron
from tables.play.seats import patron_at_seat
from tables.premium import front_money
from tables.premium.draws import drawn_minor
from tables.ratings.play import open_ratings
from tables.transaction import house_transaction, table_transaction


def find_patron_by_id(patron_id: int) -> Patron:
    found = Patron.objects.filter(pk=patron_id)
    return first_or_404(found, "unknown_patron", "There is no patron {patron_id}.", patron_id=patron_id)


def find_marker(marker_id: int) -> Any:
    markers_found = marker_history.markers_with_balances().filter(pk=marker_id).select_related("patron", "entry")
    return first_or_404(markers_found, "unknown_marker", "There is no such marker.")


def means_in_words(payment: MarkerPayment) -> str:
    return str(MEANS_AT_CAGE.get(payment.cage_means) or payment.get_means_display())


class OpenTableField(TableField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=True, empty_label="–", **kwargs)
        self.queryset = Table.objects.exclude(box=None).order_by("key")


def _marker_balance_in_words(patron: Patron) -> str:
    facts = {
        "card": patron,
        "owed": money(markers.owed_minor(patron)),
        "limit": money(patron.person.credit_limit_minor),
    }
    owes = _("%(card)s then owes %(owed)s on markers, against a limit of %(limit)s.") % facts
    if lost_minor := written_off_minor(list(markers.accounts_of(patron).values_list("pk", flat=True))).total():
        return f"{owes} {_('Another %s is written off, and can still be paid.') % money(lost_minor)}"
    return owes


def _may_draw(patron: Patron) -> str:
    left, held_minor = _("%s of credit left") % money(markers.credit_left_minor(patron)), front_money.held_minor(patron)
    return (
        _("%(held)s in front money, and %(left)s") % {"held": money(held_minor), "left": left} if held_minor else left
    )


class IssueMarker(NamesPatron):
    needs = (May.ISSUE_MARKER,)
    title = _("Issue a marker")
    position = forms.TypedChoiceField(label=_("Patron"), coerce=int)
    amount = MoneyField(label=_("Amount"))

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        if self.table.rated:
            del self.fields["position"]
            self.add_patron_fields()
            return
        known = self.table.positions.filter(occupancy__isnull=False, patron__isnull=False).select_related("patron")
        self.seats = {position.pk: position.seat for position in known}
        field: Any = self.fields["position"]
        # With several to choose from, none is chosen: a hurried press must not lend to the wrong patron.
        field.choices = [("", "–")] * (len(known) != 1) + [
            (p.pk, f"{who(p)}: {_may_draw(p.patron)}") for p in known if p.patron
        ]

    def require_ready(self) -> None:
        if not self.table.rated and not self.seats:
            raise WrongState("patron_unknown", "Nobody at this table has shown a card, and credit needs a name.")

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            if "card" in values:
                marker = markers.issue_marker_with_no_seat(tx, find_patron(values["card"]), values["amount"])
                patron = card_and_name(marker.patron)
            else:
                seated = patron_at_seat(tx, self.seats[values["position"]], values["position"])
                marker, patron = markers.issue_marker(tx, seated, values["amount"]), who(seated)
        self.back = reverse("marker", args=[marker.pk])
        given = _("%(who)s gets %(amount)s in chips.") % {"who": patron, "amount": money(marker.amount_minor)}
        if drawn := drawn_minor(marker):
            given += " " + _("%s of that is paid at once from their front money.") % money(drawn)
        return f"{given} {_marker_balance_in_words(marker.patron)}"


class PatronAction(Action):
    def prepare(self, **route: Any) -> None:
        self.patron = find_patron_by_id(route["id"])
        dealer_scope.require_seen(dealer_scope.sees_patron(self.user, self.patron.card))
        self.subject = self.patron.card
        if May.SEE_ALL_PATRONS.allows(self.user):
            self.back = reverse("patron", args=[self.patron.pk])


class RepayMarkers(PatronAction):
    needs = (May.TAKE_TABLE_PAYMENT, May.TAKE_CAGE_PAYMENT)
    title = _("Take a marker payment")
    shows_ledger = False
    # The one marker to pay.
    number: int | None = None

    amount = MoneyField(label=_("Amount"), help_text=_("The oldest marker is paid first."))
    table = OpenTableField(label=_("At table"))
    means = forms.TypedChoiceField(
        label=_("Paid"),
        coerce=MarkerPayment.Means,
        choices=MarkerPayment.Means.choices[:2],
        widget=forms.RadioSelect,
        initial="chips",
    )

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        cards = self.patron.card_ids()
        payable = markers.accounts_of(self.patron, self.number).filter(balance_minor__gte=0)
        owed = dict(payable.values_list("pk", "balance_minor"))
        self.initial["amount"] = sum(owed.values()) or written_off_minor(owed).total() or None
        seated = Position.objects.filter(patron__in=cards, occupancy__isnull=False)
        rated = open_ratings().filter(patron__in=cards).values_list("table__code", flat=True)
        self.initial["table"] = seated.values_list("table__code", flat=True).first() or rated.first()
        if not May.TAKE_TABLE_PAYMENT.allows(self.user):
            del self.fields["table"]
            self.fields["means"] = forms.ChoiceField(
                label=_("Paid"),
                choices=[(means.value, capfirst(means.label)) for means in CageMeans],
                widget=forms.RadioSelect,
                initial=CageMeans.CASH,
            )

    def perform(self, **values: Any) -> str:
        amount_minor, how = values["amount"], {"means": values["means"], "number": self.number}
        if "table" in values:
            with table_transaction(values["table"], self.user) as tx:
                payment = markers.repay_at_table(tx, self.patron, amount_minor, **how)
        else:
            with house_transaction(self.user) as tx:
                payment = markers.repay_at_cage(tx, self.patron, amount_minor, **how)
        self.back = reverse("receipt", args=[payment.pk])
        paid = _("%(amount)s is paid %(how)s: %(shares)s.") % {
            "amount": money(amount_minor),
            "how": means_in_words(payment),
            "shares": ", ".join(map(_share_in_words, marker_history.shares_of([payment])[payment.pk])),
        }
        return f"{paid} {_marker_balance_in_words(self.patron)}"


def _share_in_words(share: marker_history.Share) -> str:
    facts = {"amount": money(share.paid_minor), "number": share.label, "recovered": money(share.recovered_minor)}
    if share.recovered_minor:
        return _("%(amount)s to marker %(number)s (%(recovered)s of it had been written off)") % facts
    return _("%(amount)s to marker %(number)s") % facts


class RepayMarker(RepayMarkers):
    amount = MoneyField(label=_("Amount"))

    def prepare(self, **route: Any) -> None:
        marker = find_marker(route["id"])
        if marker.voided:
            raise WrongState("already_void", "This marker is void, or has been replaced by a correction.")
        self.number = marker.number
        super().prepare(id=marker.patron_id)
        self.subject = _("Marker %(number)s, %(card)s") % {"number": marker.label, "card": self.patron}
        if May.SEE_ALL_PATRONS.allows(self.user):
            self.back = reverse("marker", args=[marker.pk])


class BringInBalance(PatronAction):
    needs = (May.BRING_IN_BALANCE,)
    title = _("Enter a debt from before Pitbook")

    amount = MoneyField(label=_("Amount"))
    table = TableField(label=_("Owed as"), empty_label=_("A marker"))
    number = MarkerField(
        label=_("The marker's old number"), required=False, help_text=_("It keeps the marker from being entered twice.")
    )
    since = DayField(label=_("Owed since"), required=False)
    note = ReasonField(label=_("Note"), required=False)

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        field: Any = self.fields["table"]
        field.queryset = field.queryset.filter(game=BACCARAT)
        field.label_from_instance = lambda table: _("Commission at %s") % table

    def clean(self) -> None:
        if self.cleaned_data.get("table") and self.cleaned_data.get("number"):
            self.add_error("number", _("Only a marker has a number."))

    def perform(self, **values: Any) -> str:
        details = {"since": values["since"], "note": values["note"]}
        if values["table"] is None:
            with house_transaction(self.user) as tx:
                markers.bring_in_marker(tx, self.patron, values["amount"], old_number=values["number"] or "", **details)
            again = "" if tx.last_entry_id else _("That marker is already stored, so nothing is added.")
            return f"{again} {_marker_balance_in_words(self.patron)}".strip()
        with table_transaction(values["table"], self.user) as tx:
            debts.bring_in_iou(tx, self.patron, values["amount"], **details)
        return _("%(card)s owes %(amount)s more in commission.") % {
            "card": self.patron,
            "amount": money(values["amount"]),
        }


class DebtAction(Action):
    amount = MoneyField(label=_("Amount"))

    def prepare(self, **route: Any) -> None:
        dealer_scope.require_seen(dealer_scope.sees_debt(self.user, route["id"]))
        self.account = debts.find_debt(route["id"])
        (self.debt,) = debts.describe(debts.debt_accounts().filter(pk=self.account.pk))
        place = seats_of_visits([self.account.holder]).get(self.account.holder)
        self.who = self.debt.patron or _("The unknown patron (%s)") % place
        what = _("Marker %s") % self.debt.marker_label if self.debt.marker else word(self.debt.kind, "debts")
        self.subject = ", ".join(filter(None, (what, self.debt.table, self.debt.patron or place)))
        if May.SEE_ALL_PATRONS.allows(self.user):
            self.back = reverse("debts")
        self.initial["amount"] = abs(self.debt.amount_minor)


class SettleDebt(DebtAction):
    needs = (May.TAKE_TABLE_PAYMENT,)
    title = _("Settle in chips")
    table = OpenTableField(label=_("At table"))

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.initial["table"] = self.debt.table
        self.initial["amount"] = abs(self.debt.amount_minor) or self.debt.written_off_minor

    def perform(self, **values: Any) -> str:
        with table_transaction(values["table"], self.user) as tx:
            debts.settle(tx, self.debt.id, values["amount"])
        facts = {"who": self.who, "amount": money(values["amount"]), "table": values["table"]}
        if self.debt.amount_minor < 0:
            return _("%(who)s is paid %(amount)s from the tray of %(table)s.") % facts
        paid = _("%(who)s pays %(amount)s into the tray of %(table)s.") % facts
        if (recovered_minor := values["amount"] - self.debt.amount_minor) > 0:
            return f"{paid} {_('%s of it had been written off, and is a recovery.') % money(recovered_minor)}"
        return paid


class WriteOffDebt(DebtAction):
    needs = (May.WRITE_OFF,)
    title = _("Write off a debt")
    reason = ReasonField()

    @may_wait
    def perform(self, **values: Any) -> str:
        # A write-off of the whole debt follows the debt, should that be corrected.
        part_minor = None if values["amount"] == self.debt.amount_minor else values["amount"]
        write_offs.write_off(self.debt.id, self.user, reason=values["reason"], amount_minor=part_minor)
        return _("%(who)s has %(amount)s written off. It can still be recovered.") % {
            "who": self.who,
            "amount": money(values["amount"]),
        }
