from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _


class SetUpSite(admin.AdminSite):
    """Django's admin, for those who manage staff and set-up. It has no sign-in page of its own."""

    site_header = site_title = _("Pitbook set-up")
    index_title = _("Staff, settings and records")

    def has_permission(self, request: HttpRequest) -> bool:
        return bool(request.user.is_active and getattr(request.user, "is_admin", False))

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        from casino.pit.access import refusal_page

        if request.user.is_authenticated:
            return refusal_page(request, str(_("This page is for those who manage staff.")), 403)
        return redirect_to_login("/admin/")

    def password_change(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return redirect("password")
