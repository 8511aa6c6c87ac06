"""The forms that add a card, merge and part patrons, and exclude them."""

from typing import Any

from django import forms
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from casino.core.days import Days
from casino.pit.forms.approvals import may_wait
from casino.pit.forms.base import Action
from casino.pit.forms.debts import PatronAction, find_patron_by_id
from casino.pit.forms.fields import CardField, DayField, ReasonField
from casino.pit.tags import card_and_name, money
from casino.staff.roles import May
from reports.models import StoredReport
from tables.credit import markers
from tables.models import Patron
from tables.patrons import exclusions, merging
from tables.patrons.cards import find_patron
from tables.patrons.restating import days_of
from tables.patrons.restrictions import restriction_now


def _credit_in_words(patron_id: int) -> str:
    person = find_patron_by_id(patron_id).person
    facts = {"who": person, "owed": money(markers.owed_minor(person)), "limit": money(person.credit_limit_minor)}
    return _("%(who)s then owes %(owed)s on markers, against a limit of %(limit)s.") % facts


def _reports_warning(card_ids: list[int]) -> list[str]:
    days = {day for _book, day in days_of(card_ids)}
    how_many = len(days & set(StoredReport.objects.values_list("day", flat=True)))
    text = ngettext(
        "The nightly report of %s day on which they played is revised, and must be signed afresh.",
        "The nightly reports of %s days on which they played are revised, and must be signed afresh.",
        how_many,
    )
    return [text % how_many] if how_many else []


def _barred_warning(patron: Patron) -> list[str]:
    return [_("%s may not play.") % patron] if restriction_now(patron.pk) else []


class AddCard(PatronAction):
    needs = (May.MERGE_PATRONS,)
    title = _("Add a card")
    confirms = False
    button = _("Add the card")

    card = CardField(label=_("New card"))

    def perform(self, **values: Any) -> str:
        made = merging.add_card(self.patron, values["card"], actor=self.user)
        return _("%(card)s is a card of %(who)s.") % {"card": values["card"], "who": made.into.name or made.into}


class MergePatron(PatronAction):
    needs = (May.MERGE_PATRONS,)
    title = _("Merge into another patron")
    shows_ledger = False
    button = _("Merge")
    advice = _("The other patron's main card, details and credit limit are kept. Keep the one who has played longer.")

    into = CardField(label=_("The other patron's card"))
    reason = ReasonField(label=_("How you know that they are one person"))

    def perform(self, **values: Any) -> str:
        warnings = _reports_warning(self.patron.card_ids())
        made = merging.merge(self.patron, find_patron(values["into"]), actor=self.user, reason=values["reason"])
        self.warnings = [*warnings, *_barred_warning(made.into)]
        facts = {"who": card_and_name(made.patron), "into": card_and_name(made.into)}
        return f"{_('%(who)s is merged into %(into)s.') % facts} {_credit_in_words(made.into_id)}"


class UndoMerge(PatronAction):
    needs = (May.MERGE_PATRONS,)
    title = _("Undo a merge")
    shows_ledger = False
    button = _("Undo the merge")

    reason = ReasonField()

    def require_ready(self) -> None:
        merging.standing_merge(self.patron)

    @may_wait
    def perform(self, **values: Any) -> str:
        made, main = merging.standing_merge(self.patron), self.patron.person
        crossed = _("Payment %(id)s, of %(amount)s on %(card)s, stays on the other patron's markers.")
        warnings = [
            *(
                crossed % {"id": each.pk, "amount": money(each.amount_minor), "card": each.patron}
                for each in merging.crossed_payments(made)
            ),
            *_reports_warning(merging.cards_brought_by(made)),
        ]
        merging.undo_merge(self.patron, actor=self.user, reason=values["reason"])
        self.warnings = [*warnings, *_barred_warning(self.patron), *_barred_warning(main)]
        parted = _("%(card)s is parted from %(main)s.") % {"card": self.patron, "main": main}
        return " ".join([parted, _credit_in_words(self.patron.pk), _credit_in_words(main.pk)])


class TellApart(PatronAction):
    needs = (May.LIFT_EXCLUSION,)
    title = _("Two different people")

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        self.other = find_patron_by_id(route["other"])

    def perform(self, **values: Any) -> str:
        merging.tell_apart(self.patron, self.other, actor=self.user)
        text = _("%(one)s and %(other)s are two people. Neither is held to the other's exclusions.")
        return text % {"one": card_and_name(self.patron), "other": card_and_name(self.other)}


class ExcludePatron(PatronAction):
    needs = (May.EXCLUDE_PATRONS,)
    title = _("Exclude a patron")
    button = _("Exclude")

    reason = ReasonField(help_text=_("Only pit bosses and the cage can read it."))
    since = DayField(label=_("First gaming day"), required=False, help_text=_("Left empty, it starts now."))
    until = DayField(
        label=_("Last gaming day"), required=False, help_text=_("Left empty, it lasts until it is lifted.")
    )

    def perform(self, **values: Any) -> str:
        made = exclusions.exclude(self.patron, actor=self.user, **values)
        facts = {"who": card_and_name(self.patron.person), "since": made.since, "until": made.until}
        if made.until:
            return _("%(who)s is excluded on every card from %(since)s to %(until)s.") % facts
        return _("%(who)s is excluded on every card from %(since)s, with no end.") % facts


class LiftExclusion(Action):
    needs = (May.LIFT_EXCLUSION,)
    title = _("Lift an exclusion")
    button = _("Lift it")

    reason = ReasonField()
    withdraw = forms.BooleanField(label=_("It was entered by mistake, and never applied"), required=False)

    def prepare(self, **route: Any) -> None:
        self.exclusion = exclusions.find_exclusion(route["id"])
        self.subject, self.back = self.exclusion.patron.card, reverse("patron", args=[self.exclusion.patron_id])

    def perform(self, **values: Any) -> str:
        lifted = exclusions.lift(self.exclusion.pk, actor=self.user, **values)
        self.warnings = _barred_warning(lifted.patron)
        facts = {"who": card_and_name(lifted.patron.person), "state": lifted.state(Days().today().day).label}
        return _("The exclusion of %(who)s is %(state)s.") % facts


class AnswerCall(Action):
    needs = (May.ANSWER_CALL,)
    title = _("Answer a call")
    button = _("I have dealt with it")

    def prepare(self, **route: Any) -> None:
        self.call_id = route["id"]

    def perform(self, **values: Any) -> str:
        patron = exclusions.find_call(self.call_id).patron
        exclusions.answer_call(self.call_id, actor=self.user)
        return _("The call about %s leaves the floor page, and the audit trail says that you answered it.") % patron
