"""The form that erases a patron."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from casino.core.errors import DomainError
from casino.core.text import clean_reason
from casino.pit import tags
from casino.pit.forms.base import Action
from casino.pit.forms.debts import find_patron_by_id
from casino.pit.forms.fields import ParsedField
from casino.staff.roles import May
from reports.patrons.erasure import erase_patron, require_erasable
from tables.credit import debts


class ErasePatron(Action):
    title = _("Erase a patron")
    needs = (May.ERASE_PATRONS,)
    button = _("Erase for good")
    shows_ledger = False

    reason = ParsedField(
        clean_reason,
        label=_("Reason"),
        required=False,
        help_text=_("It is kept for good, so it must not have their name or card."),
    )

    def prepare(self, **route: Any) -> None:
        self.patron = find_patron_by_id(route["id"]).person
        self.subject, self.back = tags.card_and_name(self.patron), reverse("patron", args=[self.patron.pk])

    def require_ready(self) -> None:
        try:
            require_erasable(self.patron)
        except DomainError:
            self.fields.clear()  # No reason would help, so the page offers only the way back.
            raise

    def perform(self, **values: Any) -> str:
        done = erase_patron(patron=self.patron, actor=self.user, reason=values["reason"] or "")
        self.warnings = [gettext("This cannot be undone.")]
        if debts.written_off_debts().filter(party__in=self.patron.card_ids()).exists():
            self.warnings.append(gettext("A debt of theirs was written off, and nothing will say whose it was."))
        return f"{done.in_words()} {done.not_reached.in_words()}"
