"""The form with which an auditor closes a month."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.pit.forms.base import Action
from casino.pit.hold_view import written
from casino.staff.roles import May
from reports.months.closed import parse_month
from reports.months.closing import close_month


class CloseMonth(Action):
    needs = (May.CLOSE_MONTH,)
    title = _("Close the month")
    button = _("Close the month")

    def prepare(self, **route: Any) -> None:
        self.month = parse_month(route["month"])
        self.subject, self.back = str(self.month), reverse("month", args=[self.month])

    def perform(self, **values: Any) -> str:
        report = close_month(self.month, actor=self.user)
        facts = {"month": report.month, "revenue": written(report.taxable_revenue), "tax": written(report.tax)}
        if report.tax is None:
            self.warnings = [str(_("No tax rate is set, so this month's tax will stay unknown for good."))]
            return _("%(month)s is closed for good, with taxable revenue of %(revenue)s.") % facts
        return _("%(month)s is closed for good, with taxable revenue of %(revenue)s and tax of %(tax)s.") % facts
