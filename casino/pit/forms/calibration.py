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
    first = DayField(label=_("Measured from"))
    last = DayField(label=_("To"))
    applies_from = DayField(
        label=_("Applies from"), help_text=_("Today or a later gaming day. Earlier reports never change.")
    )

    def prepare(self, **route: Any) -> None:
        self.back, self.initial["applies_from"] = reverse("calibration"), self.request.today.day

    def perform(self, **values: Any) -> str:
        scope = services.range_of(values["first"], values["last"])
        record = services.adopt(
            scope, services.measure_days(scope), applies_from=values["applies_from"], actor=self.user
        )
        return _("Rated baccarat is estimated with the measured values from %s.") % record.applies_from
