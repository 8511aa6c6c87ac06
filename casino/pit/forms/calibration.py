"""The form with which a pit boss adopts a calibration of the estimates."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.pit.forms.base import Action
from casino.pit.forms.fields import DayField
from casino.staff.roles import May
from reports.calibration import services


class AdoptCalibration(Action):
    needs = (May.ADOPT_CALIBRATION,)
    title = _("Adopt a calibration")
    confirms = False
    button = _("Adopt")
    applies_from = DayField(
        label=_("Applies from"), help_text=_("Today or a later gaming day. Earlier reports never change.")
    )

    def prepare(self, **route: Any) -> None:
        self.back, self.initial["applies_from"] = reverse("calibration"), self.request.today.day
        self.measurement = self.request.GET.get("measurement", "")

    def require_ready(self) -> None:
        first, last, _values = services.opened(self.measurement)
        self.subject = _("measured from %(first)s to %(last)s") % {"first": first, "last": last}

    def perform(self, **values: Any) -> str:
        record = services.adopt(self.measurement, actor=self.user, **values)
        return _("Rated baccarat is estimated with the measured values from %s.") % record.applies_from
