"""Turning two-step sign-in on and off."""

import time
from base64 import b32encode
from textwrap import wrap

import segno
from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _
from django_otp.util import random_hex

from casino.core.errors import DomainError
from casino.pit.access import PageRequest, page
from casino.pit.forms.fields import CodeField, PlainForm
from casino.staff import sign_in
from casino.staff.roles import May

_SEED = "authenticator_seed"
_KEY_BYTES = 20
_KEY_KEPT_FOR_SECONDS = 15 * 60


class AuthenticatorForm(PlainForm):
    """The password keeps a passer-by at an unattended tablet from changing this."""

    code = CodeField(help_text=_("The six digits that the app shows now."))
    password = forms.CharField(
        label=_("Your password"), strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )
    turn = forms.CharField(required=False, widget=forms.HiddenInput)


def _key_to_show(request: PageRequest) -> str:
    """The key survives a reload, since the app may have it already, but not for long: a passer-by may have seen it.

    Sessions are stored in the database, so this one holds only a seed, which is of no use without the secret key.
    """
    seed, made_at = request.session.get(_SEED, ("", 0))
    if not seed or (request.method != "POST" and abs(time.time() - made_at) > _KEY_KEPT_FOR_SECONDS):
        seed = random_hex()
        request.session[_SEED] = seed, time.time()
    return salted_hmac(__name__, seed, algorithm="sha256").digest()[:_KEY_BYTES].hex()


def _switch(request: PageRequest, form: AuthenticatorForm, *, is_on: bool) -> None:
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
        _switch(request, form, is_on=is_on)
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
