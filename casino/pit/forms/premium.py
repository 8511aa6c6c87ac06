"""The cage's forms for front money, and for opening, rolling and settling a trip."""

from typing import Any

from django import forms
from django.urls import reverse
from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from casino.core.errors import AgainstRules
from casino.pit.forms.approvals import may_wait
from casino.pit.forms.base import Action
from casino.pit.forms.debts import PatronAction
from casino.pit.forms.fields import MoneyField, ParsedField
from casino.pit.labels import MEANS_AT_CAGE
from casino.pit.tags import card_and_name, money
from casino.staff.roles import May
from tables.credit import debts
from tables.models import CageMeans, Patron
from tables.premium import front_money, trips
from tables.premium.play import TripPlay
from tables.premium.terms import Terms, patron_edge
from tables.premium.turnover import find_trip, turnover_minor
from tables.transaction import house_transaction


class MeansField(forms.ChoiceField):
    def __init__(self) -> None:
        choices = [(means.value, capfirst(means.label)) for means in CageMeans]
        super().__init__(label=_("Paid"), choices=choices, widget=forms.RadioSelect, initial=CageMeans.CASH)


def edge_field() -> forms.BooleanField:
    return forms.BooleanField(label=_("I mean these terms even if they favour the patron"), required=False)


def require_edge_confirmed(terms: Terms, *, is_ticked: bool) -> None:
    """Refuse terms that favour the patron. The service does too, but names the API's field and not the tick box."""
    if not is_ticked and (favours := patron_edge(terms)):
        raise AgainstRules("patron_edge", "{favours} If that is meant, tick the box.", favours=favours)


def _debt_warnings(patron: Patron) -> list[str]:
    """Say what a patron owes, for the cage to read before it pays them."""
    theirs = debts.of_patron(patron.pk)
    sentences = {
        "marker": _("This patron owes %s on markers."),
        "commission": _("This patron owes %s in Banker commission."),
        "adjustment": _("This patron owes %s from corrected hands."),
    }
    owed_minor = {kind: sum(debt.amount_minor for debt in theirs if debt.kind == kind) for kind in sentences}
    return [sentences[kind] % money(amount_minor) for kind, amount_minor in owed_minor.items() if amount_minor > 0]


class Deposit(PatronAction):
    needs = (May.KEEP_FRONT_MONEY,)
    title = _("Take front money")
    shows_ledger = False
    service = staticmethod(front_money.deposit)
    sentence = _("%(who)s deposits %(amount)s %(how)s, and then has %(held)s in front money.")

    amount = MoneyField(label=_("Amount"))
    means = MeansField()

    def perform(self, **values: Any) -> str:
        with house_transaction(self.user) as tx:
            slip = self.service(tx, self.patron, values["amount"], means=values["means"])
        self.back = reverse("front-money-slip", args=[slip.pk])
        facts = {"who": card_and_name(self.patron), "amount": money(values["amount"]), "how": MEANS_AT_CAGE[slip.means]}
        return self.sentence % (facts | {"held": money(front_money.held_minor(self.patron))})


class Withdraw(Deposit):
    title = _("Return front money")
    service = staticmethod(front_money.withdraw)
    sentence = _("%(who)s is paid %(amount)s %(how)s, and then has %(held)s in front money.")

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.initial["amount"] = max(0, front_money.held_minor(self.patron)) or None
        self.warnings = _debt_warnings(self.patron)


class BringInFrontMoney(PatronAction):
    needs = (May.BRING_IN_BALANCE,)
    title = _("Enter front money from before Pitbook")
    shows_ledger = False

    amount = MoneyField(label=_("Amount still held"))

    @may_wait
    def perform(self, **values: Any) -> str:
        front_money.bring_in(self.patron.pk, values["amount"], self.user)
        facts = {"who": card_and_name(self.patron), "held": money(front_money.held_minor(self.patron))}
        return _("No money changes hands, and %(who)s then has %(held)s in front money.") % facts


class OpenTrip(PatronAction):
    needs = (May.OPEN_TRIP,)
    title = _("Open a trip")
    advice = _("Give either a rolling commission or a loss rebate.")

    rolling_commission = ParsedField(
        str, label=_("Rolling commission"), required=False, help_text=_("A share of turnover, like 1.1%.")
    )
    loss_rebate = ParsedField(
        str,
        label=_("Loss rebate"),
        required=False,
        max_length=500,
        help_text=_("Like 10%, or in tiers like 10%; 15% from 100000. The tier that is reached covers the whole loss."),
    )
    confirm_patron_edge = edge_field()

    def perform(self, **values: Any) -> str:
        is_ticked = values.pop("confirm_patron_edge")
        require_edge_confirmed(terms := Terms.parse(**values), is_ticked=is_ticked)
        with house_transaction(self.user) as tx:
            trip = trips.open_trip(tx, self.patron, terms, confirm_patron_edge=is_ticked)
        self.back, self.warnings = reverse("trip-slip", args=[trip.pk]), [*filter(None, [patron_edge(terms)])]
        return _("%(who)s begins a trip on a %(terms)s.") % {
            "who": card_and_name(self.patron),
            "terms": terms.in_words(),
        }


class TripAction(Action):
    needs = (May.RUN_TRIP,)
    shows_ledger = False

    def prepare(self, **route: Any) -> None:
        self.trip = find_trip(route["id"])
        self.subject = _("Trip %(id)s, %(card)s") % {"id": self.trip.pk, "card": self.trip.patron}
        self.back = reverse("trip", args=[self.trip.pk])

    def require_ready(self) -> None:
        trips.require_open(self.trip)


class RollChips(TripAction):
    title = _("Sell rolling chips")
    service = staticmethod(trips.roll)
    sentence = _("%(who)s gets %(amount)s in rolling chips for cash chips. The turnover is then %(turnover)s.")

    amount = MoneyField(label=_("Amount"))

    def perform(self, **values: Any) -> str:
        with house_transaction(self.user) as tx:
            roll = self.service(tx, self.trip.pk, values["amount"])
        self.back = reverse("roll-slip", args=[roll.pk])
        facts = {"amount": money(values["amount"]), "turnover": money(turnover_minor(self.trip))}
        return self.sentence % (facts | {"who": card_and_name(self.trip.patron)})


class ReturnChips(RollChips):
    title = _("Take rolling chips back")
    service = staticmethod(trips.return_chips)
    sentence = _("%(who)s hands back %(amount)s in rolling chips for cash chips. The turnover is then %(turnover)s.")


class SettleTrip(TripAction):
    title = _("Settle a trip")
    advice = _("Take back the patron's rolling chips first, since any that they keep count as turnover.")

    actual_win = MoneyField(
        label=_("Agreed win for the house"),
        required=False,
        allow_zero=True,
        allow_negative=True,
        help_text=_("What the patron lost on the whole trip, with a minus sign if they won. A rebate needs it."),
    )
    means = MeansField()

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        play = TripPlay(self.trip, timezone.now(), is_over=True)
        self.warnings = _debt_warnings(self.trip.patron)
        if play.is_exact:
            del self.fields["actual_win"]
        if play.is_exact and (missing_minor := play.unkeyed_turnover_minor):
            kept = _("%s of rolling chips were neither lost in a keyed bet nor handed back, and count as turnover.")
            self.warnings = [kept % money(missing_minor), *self.warnings]

    @may_wait
    def perform(self, **values: Any) -> str:
        with house_transaction(self.user) as tx:
            settled = trips.settle(tx, self.trip.pk, actual_win_minor=values.get("actual_win"), means=values["means"])
        self.back = reverse("settlement-sheet", args=[settled.pk])
        facts = {
            "who": card_and_name(self.trip.patron),
            "paid": money(settled.paid_minor),
            "how": MEANS_AT_CAGE[settled.means],
            "terms": Terms.of(self.trip).in_words(),
        }
        if self.trip.rolling_rate:
            basis = _("The turnover is %s.") % money(settled.turnover_minor)
        else:
            won = settled.actual_win_minor or 0
            basis = (_("The patron lost %s.") if won >= 0 else _("The patron won %s.")) % money(abs(won))
        return f"{basis} " + _("The trip ends, and %(who)s is paid %(paid)s %(how)s, on a %(terms)s.") % facts
