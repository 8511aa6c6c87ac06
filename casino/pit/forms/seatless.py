"""The forms for cash and commission at a rated table, where a patron is named by a card and not by a seat."""

from typing import Any

from django import forms
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.text import lookup_key
from casino.pit.forms.base import TableAction
from casino.pit.forms.fields import CardField, MoneyField
from casino.pit.tags import card_and_name, money
from casino.staff.roles import May
from tables import dealer_scope
from tables.credit import debts
from tables.models import Patron
from tables.patrons.cards import patron_with_card
from tables.ratings import actions
from tables.ratings.play import open_ratings


def new_card_warning(card: str | None) -> list[str]:
    """Say that a card will make a new patron, since it may only be mistyped. Call it before the service."""
    if not card or Patron.objects.filter(key=lookup_key(card)).exists():
        return []
    return [_("No patron has the card %s yet, so it makes a new one.") % card]


class NamesPatron(TableAction):
    """A form whose cleaned `card` is that of a patron at the table, or one typed or swiped."""

    # Whether the patron may be one who shows no card.
    allows_unknown = False

    def add_patron_fields(self) -> None:
        rated = Patron.objects.filter(pk__in=open_ratings().filter(table=self.table).values("patron"))
        seated = Patron.objects.filter(pk__in=self.table.occupancies.values("position__patron"))
        present = sorted({*rated, *seated}, key=str) if dealer_scope.sees_table(self.user, self.table) else []
        if present:
            choices = [*((each.card, card_and_name(each)) for each in present), ("", _("Someone else"))]
            self.fields["present"] = forms.ChoiceField(
                label=_("Patron"), choices=choices, required=False, widget=forms.RadioSelect
            )
        hint = _("Leave it empty for a patron who shows no card.") if self.allows_unknown else ""
        label = _("Someone else's card") if present else _("Patron's card")
        self.fields["card"] = CardField(label=label, required=False, help_text=hint)
        self.order_fields(["present", "card"])

    def clean(self) -> None:
        values = self.cleaned_data
        if "card" not in values:
            return
        chosen, typed = values.pop("present", ""), values["card"]
        if chosen and typed and lookup_key(chosen) != lookup_key(typed):
            self.add_error("card", _("Choose a patron above or give a card, but not both."))
        elif not (chosen or typed or self.allows_unknown):
            self.add_error("card", _("Say who the patron is."))
        else:
            values["card"] = chosen or typed


class DealersAction(NamesPatron):
    """A form that a rated table's dealer opens from the console, or a pit boss from the table's page."""

    needs = (May.DEAL,)
    shows_ledger = False
    trial = {"card": "?", "amount": 1}

    amount = MoneyField(label=_("Amount"))

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.add_patron_fields()
        if not May.SEE_BOOKS.allows(self.user):
            self.back = reverse("console", args=[self.table.code])


class RecordBuyIn(DealersAction):
    title = _("Record a buy-in")
    allows_unknown = True

    def perform(self, **values: Any) -> str:
        warning = new_card_warning(values["card"])
        with self.tx() as tx:
            bought = actions.buy_in(tx, values["amount"], card=values["card"])
        facts = {"who": bought.patron or _("An unknown patron"), "amount": money(bought.amount_minor)}
        return " ".join([_("%(who)s buys %(amount)s in chips, and the cash goes into the box.") % facts, *warning])


class EnterUnpaidCommission(DealersAction):
    title = _("Enter unpaid commission")

    def perform(self, **values: Any) -> str:
        warning = new_card_warning(values["card"])
        with self.tx() as tx:
            patron = patron_with_card(values["card"], tx.journal)
            debts.enter_unpaid_commission(tx, patron, values["amount"])
        facts = {"who": patron, "amount": money(values["amount"])}
        return " ".join([_("A debt opens: %(who)s owes %(amount)s in commission.") % facts, *warning])
