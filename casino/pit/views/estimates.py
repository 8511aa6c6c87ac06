"""The pages for supervisors' spot checks, and for calibrating the estimates of rated play."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.errors import DomainError
from casino.pit import tags
from casino.pit.access import PageRequest, page
from casino.pit.forms.fields import DayField, PlainForm
from casino.pit.lists import Column, Listing, computed_column, money_column, paginated
from casino.staff.roles import May
from reports.calibration import services
from reports.calibration.errors import RatingError
from reports.calibration.spot_checks import FEWEST_HANDS, SpotCheck, by_supervisor, spot_checks


class DaysForm(PlainForm):
    first = DayField(label=_("From"), required=False)
    last = DayField(label=_("To"), required=False)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        try:
            return values if self.errors else values | {"scope": services.range_of(values["first"], values["last"])}
        except DomainError as error:
            raise forms.ValidationError(error.message) from error

    def filled_in(self) -> "DaysForm":
        """Return the form with the days that it came to, in place of any that were left blank."""
        scope = self.cleaned_data["scope"]
        return DaysForm(initial={"first": scope.first, "last": scope.last})


def _share(share: float, sign: str = "+") -> str:
    return f"{share:{sign}.1%}".replace("-", "−")


def _between(limits: tuple[float, float] | None, sign: str) -> str:
    if limits is None:
        return tags.UNKNOWN
    return _("%(low)s to %(high)s") % {"low": _share(limits[0], sign), "high": _share(limits[1], sign)}


def _supervisor_row(name: str, error: RatingError) -> dict[str, Any]:
    return {
        "name": name,
        "error": error,
        "bias": _share(error.bias),
        "bias_range": _between(error.bias_range, "+"),
        "spread": tags.UNKNOWN if error.spread is None else _share(error.spread, ""),
        "spread_range": _between(error.spread_range, ""),
    }


def _value_row(row: services.Comparison) -> dict[str, Any]:
    values = {"measured": row.measured, "current": row.current, "default": row.default}
    shown = {name: f"{value:.3f}".replace("-", "−") for name, value in values.items() if value is not None}
    return shown | {"title": row.title}


class SpotCheckListing(Listing):
    rating__started_at = Column(
        _("Started"), tags.moment, linkify=lambda record: reverse("rating", args=[record.rating.pk])
    )
    supervisor = Column(_("Supervisor"), tags.name)
    rating__table__code = Column(_("Table"), tags.name)
    rating__patron__card = Column(_("Patron"), tags.name)
    hands_dealt = Column(_("Hands dealt"), tags.figure, numeric=True)
    hands_bet = Column(_("Hands bet on"), tags.figure, numeric=True)
    rated_average_minor = money_column(_("Rated average"))
    real_average_minor = money_column(_("Real average"))
    error = computed_column(_("Error"), style="num")

    def render_error(self, record: SpotCheck) -> str:
        if record.error is not None:
            return _share(record.error)
        return str(_("Unknown patron") if record.hands_bet is None else _("Under %s bets") % FEWEST_HANDS)


@page(May.SEE_BOOKS)
def spot_check_list(request: PageRequest) -> HttpResponse:
    form = DaysForm(request.GET)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        scope = form.cleaned_data["scope"]
        checks = spot_checks(scope.first, scope.last)
        context = {
            "form": form.filled_in(),
            "supervisors": [_supervisor_row(*each) for each in by_supervisor(checks).items()],
            "table": paginated(
                request, SpotCheckListing, checks, empty_text=_("There is no spot check on these days.")
            ),
        }
    return render(request, "pit/spot_checks.html", context)


@page(May.SEE_BOOKS)
def calibration(request: PageRequest) -> HttpResponse:
    """Show the values in force. Measuring reads every bet, so it waits until the form is sent."""
    form, measurement = DaysForm(request.GET), None
    context: dict[str, Any] = {"form": form, "history": services.history()}
    if form.is_valid():
        context["form"], scope = form.filled_in(), form.cleaned_data["scope"]
        try:
            if request.GET:
                measurement = services.measure_days(scope)
                query = {"measurement": services.signed(scope, measurement)}
                context["adopt_url"] = reverse("adopt-calibration", query=query)
        except DomainError as error:
            context["refusal"] = error.message
    return render(
        request,
        "pit/calibration.html",
        context | {"measured": measurement, "rows": list(map(_value_row, services.compared(measurement)))},
    )
