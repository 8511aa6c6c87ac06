"""Signing in, and an empty installation's first account."""

from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import authenticate, login, logout, update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.forms.widgets import Script
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from casino.core import house
from casino.core.days import Days
from casino.core.errors import DomainError, WrongState
from casino.core.models import House
from casino.ops import environment
from casino.pit.access import PageRequest, page
from casino.pit.forms.fields import CodeField, MoneyField, ParsedField, PlainForm
from casino.pit.forms.house_settings import CASH_THRESHOLDS, check_cash_thresholds
from casino.staff import accounts, house_settings
from casino.staff.models import User
from casino.staff.roles import May, Role
from casino.staff.sign_in import is_own_password
from ledger.journal import lock_house_book

_HOMES = {Role.PIT_BOSS: "floor", Role.AUDITOR: "nights", Role.CAGE: "cage", Role.DEALER: "choose-table"}


@page(May.USE_OWN_ACCOUNT)
def home(request: PageRequest) -> HttpResponseBase:
    return redirect(_HOMES[Role(request.user.role)])


class SignInForm(AuthenticationForm):
    code = CodeField(required=False, help_text=_("Only if you have set up two-step sign-in."))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            self.user_cache = authenticate(self.request, **self.cleaned_data)
            if self.user_cache is None:
                raise forms.ValidationError(_("That name, password or code is not right."))
        return self.cleaned_data


def locked_out(request: HttpRequest, *details: Any) -> HttpResponse:
    minutes = int(settings.AXES_COOLOFF_TIME.total_seconds()) // 60
    message = _("Too many wrong tries have locked that name for %s minutes. Whoever manages staff can unlock it.")
    context = {"message": message % minutes, "title": _("Locked out"), "way_out": _("Back to sign-in")}
    return render(request, "pit/refused.html", context, status=429)


def _nobody_works_here() -> bool:
    return not User.objects.filter(is_active=True).exists()


def _is_at_the_server(request: PageRequest) -> bool:
    """Otherwise whoever found a new installation first could make it theirs."""
    proxied = any(header in request.headers for header in ("X-Forwarded-For", "Forwarded", "X-Real-IP"))
    local_name = request.get_host().rpartition(":")[0] or request.get_host()
    return (
        request.META.get("REMOTE_ADDR") in ("127.0.0.1", "::1")
        and local_name in environment.LOOPBACK_HOSTS
        and not proxied
    )


@page(writes=True)
def sign_in(request: PageRequest) -> HttpResponseBase:
    can_sign_in = User.objects.filter(is_active=True).exclude(password__startswith="!").exists()
    extra = {"first_run": _nobody_works_here() and _is_at_the_server(request), "can_sign_in": can_sign_in}
    view = LoginView.as_view(template_name="pit/sign_in.html", authentication_form=SignInForm, extra_context=extra)
    return view(request)


@page(May.USE_OWN_ACCOUNT, writes=True, before_two_steps=True)
def sign_out(request: PageRequest) -> HttpResponseBase:
    if request.method == "POST":
        logout(request)
    return redirect("home")


class NewPasswordForm(PasswordChangeForm):
    def __init__(self, request: PageRequest) -> None:
        super().__init__(request.user, request.POST or None, label_suffix="")
        self._request = request

    def clean_old_password(self) -> str:
        if not is_own_password(self._request, self._request.user, self.cleaned_data["old_password"]):
            raise forms.ValidationError(_("That is not your password."))
        return ""


@page(May.USE_OWN_ACCOUNT, writes=True)
def password(request: PageRequest) -> HttpResponse:
    form = NewPasswordForm(request)
    form.fields["new_password1"].help_text = _("At least 10 characters.")
    if form.is_valid():
        accounts.set_password(user=request.user, password=form.cleaned_data["new_password1"], actor=request.user)
        update_session_auth_hash(request, request.user)
        messages.success(request, _("Your password has been changed."))
        return redirect("home")
    return render(
        request, "pit/form_page.html", {"form": form, "title": _("Change your password"), "button": _("Save")}
    )


class FirstAccountForm(PlainForm):
    name = ParsedField(
        accounts.clean_name,
        label=_("Your name"),
        help_text=_("You will sign in with it, as a pit boss who also manages staff."),
    )
    password = forms.CharField(
        label=_("Password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
        help_text=_("At least 10 characters."),
    )
    again = forms.CharField(
        label=_("Password again"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
    )
    casino = forms.CharField(label=_("The casino's name"), required=False, max_length=100)
    time_zone = forms.ChoiceField(label=_("Time zone"))
    day_starts = ParsedField(house.parse_clock, label=_("The gaming day starts at"))
    cash_listed_from_minor = MoneyField(
        label=_("List a patron's cash for the day from"),
        required=False,
        allow_zero=True,
        help_text=_("Cash in, or chips taken away, for the nightly report. Left empty, there is no threshold."),
    )
    cash_flagged_above_minor = MoneyField(
        label=_("Flag it above"),
        required=False,
        allow_zero=True,
        help_text=_("The amount above which your regulator wants a report."),
    )

    class Media:
        js = [Script("pit/first_run.js", defer=True)]

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        calendar = Days().calendar(Days().today().day)
        self.initial.update(time_zone=calendar.time_zone, day_starts=calendar.shifts[0]["starts"])
        self.initial.update(House.objects.values(*CASH_THRESHOLDS).get())
        zones: Any = self.fields["time_zone"]
        zones.choices = [(zone, zone) for zone in sorted(available_timezones() - {"localtime"})]
        self.fields["time_zone"].disabled = bool(settings.PITBOOK_TIME_ZONE)
        self.fields["day_starts"].disabled = bool(settings.PITBOOK_DAY_STARTS)
        if not self.is_bound and not settings.PITBOOK_TIME_ZONE:
            zones.widget.attrs["data-browser-zone"] = True
        if not house.calendar_is_unused():
            del self.fields["time_zone"], self.fields["day_starts"]

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.cleaned_data.get("password"):
            raise forms.ValidationError(_("The two passwords differ."))

    def clean(self) -> None:
        check_cash_thresholds(self)

    @transaction.atomic
    def save(self) -> User:
        values = self.cleaned_data
        lock_house_book()
        if not _nobody_works_here():
            raise WrongState("already_set_up", "Someone else has just set Pitbook up.")
        if "time_zone" in values:
            house.replace_calendar(time_zone=values["time_zone"], day_starts=values["day_starts"])
        user = accounts.add_staff(name=values["name"], role=Role.PIT_BOSS, is_admin=True)
        accounts.set_password(user=user, password=values["password"], actor=user)
        if values["casino"]:
            house_settings.rename(values["casino"], actor=user)
        thresholds = [values[name] for name in CASH_THRESHOLDS]
        if thresholds != [self.initial[name] for name in CASH_THRESHOLDS]:
            house_settings.set_cash_thresholds(*thresholds, actor=user)
        return user


@page(writes=True)
def first_account(request: PageRequest) -> HttpResponse:
    if not (_nobody_works_here() and _is_at_the_server(request)):
        return redirect("sign-in")
    form = FirstAccountForm(request.POST or None)
    if form.is_valid():
        try:
            login(request, form.save(), backend=settings.AUTHENTICATION_BACKENDS[-1])
            return redirect("home")
        except DomainError as error:
            form.add_error("password" if error.code == "weak_password" else None, error.message)
    note = (
        _(
            "The books will be kept in %s. For another currency, stop Pitbook, and start it with PITBOOK_CURRENCY set "
            "and a new data folder or database."
        )
        % house.currency().code
    )
    return render(
        request,
        "pit/form_page.html",
        {"form": form, "title": _("Welcome to Pitbook"), "button": _("Start"), "note": note},
    )
