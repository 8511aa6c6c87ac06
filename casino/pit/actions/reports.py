from typing import Any

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.days import parse_day
from casino.pit.actions.base import Action
from casino.pit.fields import ReasonField
from casino.staff.models import Role
from reports.nightly import sign_off


class SignOffDay(Action):
    title = _("Sign the day off")
    roles = (Role.AUDITOR,)
    button = _("Sign")
    note = ReasonField(label=_("Note"), required=False)

    def prepare(self, **route: Any) -> None:
        self.report = sign_off.find_report(parse_day(route["day"]), route["revision"])
        self.subject = _("%(day)s, revision %(revision)s") % {"day": self.report.day, "revision": self.report.revision}
        self.back = reverse("night", args=[self.report.day])

    def perform(self, **values: Any) -> str:
        sign_off.sign_off(day=self.report.day, revision=self.report.revision, actor=self.user, **values)
        return _("%s is signed off. From now on only a pit boss can post into it.") % self.report.day
