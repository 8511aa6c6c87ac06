"""Turning two-step sign-in on and off."""

from base64 import b32encode
from textwrap import wrap

import segno
from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from casino.core.errors import DomainError
from casino.pit.access import PageRequest, page
from casino.pit.fields import CodeField, PlainForm
from casino.staff import sign_in
from casino.staff.api.access import EVERYONE


class AuthenticatorForm(PlainForm):
    """The password keeps a passer-by at an unattended tablet from changing this."""

    code = CodeField(help_text=_("The six digits that the app shows now."))
    password = forms.CharField(
        label=_("Your password"), strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )


def _switch(request: PageRequest, form: AuthenticatorForm, *, is_on: bool) -> None:
    user, code = request.user, form.cleaned_data["code"]
    if not sign_in.is_own_password(request, user, form.cleaned_data["password"]):
        form.add_error("password", _("That is not your password."))
    elif not is_on:
        try:
            sign_in.confirm_authenticator(user=user, code=code)
        except DomainError as error:
            form.add_error("code", error.message)
    elif sign_in.accepts_code(user, code):
        sign_in.forget_authenticator(user=user, actor=user)
    else:
        form.add_error("code", _("That code is wrong, or has been used. Wait for the next."))


@page(EVERYONE, writes=True)
def authenticator(request: PageRequest) -> HttpResponse:
    is_on, form = sign_in.has_authenticator(request.user), AuthenticatorForm(request.POST or None)
    if form.is_valid():
        _switch(request, form, is_on=is_on)
        if not form.errors:
            messages.success(request, _("Two-step sign-in is off.") if is_on else _("Two-step sign-in is on."))
            return redirect("home")
    context = {"form": form, "is_on": is_on}
    if not is_on:
        device = sign_in.authenticator_to_confirm(request.user, afresh=not form.is_bound)
        context["picture"] = segno.make(device.config_url).svg_data_uri(scale=4, light="white")
        context["secret"] = " ".join(wrap(b32encode(device.bin_key).decode(), 4))
    return render(request, "pit/authenticator.html", context)
