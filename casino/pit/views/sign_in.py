"""Signing in and out, a user's own password and authenticator, and a new installation's first account."""

import time
from base64 import b32encode
from textwrap import wrap
from typing import Any
from zoneinfo import available_timezones

import segno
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
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _
from django_otp.util import random_hex

from casino.core import house
from casino.core.days import Days
from casino.core.errors import DomainError, WrongState
from casino.core.models import House
from casino.ops import environment
from casino.pit.access import PageRequest, page
from casino.pit.forms.fields import CodeField, MoneyField, ParsedField, PlainForm
from casino.pit.forms.house_settings import CASH_THRESHOLDS, check_cash_thresholds
from casino.staff import accounts, house_settings, sign_in
from casino.staff.models import User
from casino.staff.roles import May, Role
from ledger.journal import lock_house_book
from tables.approvals.approval_limit import set_approval_limit

_HOMES = {Role.PIT_BOSS: "floor", Role.AUDITOR: "nights", Role.CAGE: "cage", Role.DEALER: "choose-table"}
_SEED = "authenticator_seed"
_KEY_BYTES = 20
_KEY_KEPT_FOR_SECONDS = 15 * 60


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


def _has_no_staff() -> bool:
    return not User.objects.filter(is_active=True).exists()


def _is_at_the_server(request: PageRequest) -> bool:
    """Return whether the browser is on the server itself, so that no stranger can claim a new installation."""
    proxied = any(header in request.headers for header in ("X-Forwarded-For", "Forwarded", "X-Real-IP"))
    local_name = request.get_host().rpartition(":")[0] or request.get_host()
    return (
        request.META.get("REMOTE_ADDR") in ("127.0.0.1", "::1")
        and local_name in environment.LOOPBACK_HOSTS
        and not proxied
    )


@page(writes=True)
def sign_in_page(request: PageRequest) -> HttpResponseBase:
    can_sign_in = User.objects.filter(is_active=True).exclude(password__startswith="!").exists()
    extra = {"first_run": _has_no_staff() and _is_at_the_server(request), "can_sign_in": can_sign_in}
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
        if not sign_in.is_own_password(self._request, self._request.user, self.cleaned_data["old_password"]):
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
    approval_above_minor = MoneyField(
        label=_("Need a second person above"),
        required=False,
        allow_zero=True,
        help_text=_(
            "For a credit limit or a write-off. Left empty, one person alone can grant or write off any sum. If you "
            "will import larger credit limits today, leave it empty, and Pitbook asks again after that."
        ),
    )

    class Media:
        js = [Script("pit/first_run.js", defer=True)]

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        calendar = Days().calendar(Days().today().day)
        self.initial.update(time_zone=calendar.time_zone, day_starts=calendar.shifts[0]["starts"])
        self.initial.update(House.objects.values(*CASH_THRESHOLDS, "approval_above_minor").get())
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
        if not _has_no_staff():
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
        if values["approval_above_minor"] != self.initial["approval_above_minor"]:
            # There is no second person yet, and this page opens only at the server, like a command.
            set_approval_limit(values["approval_above_minor"], actor=None)
        return user


@page(writes=True)
def first_account(request: PageRequest) -> HttpResponse:
    if not (_has_no_staff() and _is_at_the_server(request)):
        return redirect("sign-in")
    form = FirstAccountForm(request.POST or None)
    if form.is_valid():
        try:
            login(request, form.save(), backend=settings.AUTHENTICATION_BACKENDS[-1])
            return redirect("move-in")
        except DomainError as error:
            form.add_error("password" if error.code == "weak_password" else None, error.message)
    note = _(
        "The books will be kept in %s. For another currency, stop Pitbook, and start it with PITBOOK_CURRENCY set "
        "and a new data folder or database."
    )
    context = {"form": form, "title": _("Welcome to Pitbook"), "button": _("Start")}
    return render(request, "pit/form_page.html", context | {"note": note % house.currency().code})


class AuthenticatorForm(PlainForm):
    """Turns two-step sign-in on or off. It asks for the password, to stop a passer-by at an unattended tablet."""

    code = CodeField(help_text=_("The six digits that the app shows now."))
    password = forms.CharField(
        label=_("Your password"), strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )
    turn = forms.CharField(required=False, widget=forms.HiddenInput)


def _key_to_show(request: PageRequest) -> str:
    """Return the key for a new authenticator app.

    It survives a reload, since the app may have it already, but not for long, since a passer-by may have seen it.
    Sessions are stored in the database, so this one holds only a seed, which is of no use without the secret key.
    """
    seed, made_at = request.session.get(_SEED, ("", 0))
    if not seed or (request.method != "POST" and abs(time.time() - made_at) > _KEY_KEPT_FOR_SECONDS):
        seed = random_hex()
        request.session[_SEED] = seed, time.time()
    return salted_hmac(_SEED, seed, algorithm="sha256").digest()[:_KEY_BYTES].hex()


def _switch_two_steps(request: PageRequest, form: AuthenticatorForm, *, is_on: bool) -> None:
    user, code = request.user, form.cleaned_data["code"]
    if not sign_in.is_own_password(request, user, form.cleaned_data["password"]):
        form.add_error("password", _("That is not your password."))
    elif not is_on:
        try:
            sign_in.confirm_authenticator(user=user, key=_key_to_show(request), code=code)
            update_session_auth_hash(request, user)
        except DomainError as error:
            form.add_error("code", error.message)
    elif sign_in.accepts_code(user, code):
        sign_in.forget_authenticator(user=user, actor=user)
    else:
        form.add_error("code", _("That code is wrong, or has been used. Wait for the next."))


@page(May.USE_OWN_ACCOUNT, writes=True, before_two_steps=True)
def authenticator(request: PageRequest) -> HttpResponse:
    is_on = sign_in.has_authenticator(request.user)
    turn = "off" if is_on else "on"
    if request.POST.get("turn", turn) != turn:
        # A form from before the switch, or a second press of its button, must not switch it back.
        messages.success(request, _("Two-step sign-in is on.") if is_on else _("Two-step sign-in is off."))
        return redirect("home")
    form = AuthenticatorForm(request.POST or None, initial={"turn": turn})
    if form.is_valid():
        _switch_two_steps(request, form, is_on=is_on)
        if not form.errors:
            request.session.pop(_SEED, None)
            messages.success(request, _("Two-step sign-in is off.") if is_on else _("Two-step sign-in is on."))
            return redirect("home")
    context = {"form": form, "is_on": is_on, "is_required": sign_in.two_steps_are_required(request.user)}
    if not is_on:
        device = sign_in.new_authenticator(request.user, _key_to_show(request))
        context["picture"] = segno.make(device.config_url).svg_data_uri(scale=4, light="white")
        context["secret"] = " ".join(wrap(b32encode(device.bin_key).decode(), 4))
    return render(request, "pit/authenticator.html", context)
