"""The admin site's class. It is apart from `admin.py`, because Django loads it before the models are registered."""

from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import SimpleTemplateResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

_SET_UP_APPS = ("staff", "core")


class SetUpSite(admin.AdminSite):
    """Django's admin, for those who manage staff and set-up. It has no sign-in page of its own."""

    site_header = site_title = _("Pitbook set-up")
    index_title = _("Staff, settings and records")
    enable_nav_sidebar = False

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        @wraps(view)
        def in_casino_time(request: Any, *args: Any, **kwargs: Any) -> Any:
            from casino.core.days import Days
            from casino.staff.sign_in import lacks_required_authenticator

            if lacks_required_authenticator(request.user):
                return redirect("authenticator")
            with timezone.override(Days().today().time_zone):
                response = view(request, *args, **kwargs)
                return response.render() if isinstance(response, SimpleTemplateResponse) else response

        return super().admin_view(in_casino_time, cacheable)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """List staff and settings before the read-only records."""
        return sorted(super().get_app_list(request, app_label), key=lambda app: app["app_label"] not in _SET_UP_APPS)

    def has_permission(self, request: HttpRequest) -> bool:
        return bool(request.user.is_active and getattr(request.user, "is_admin", False))

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        from casino.ops.views import refusal_page

        if request.user.is_authenticated:
            return refusal_page(request, str(_("This page is for those who manage staff.")), 403)
        return redirect_to_login("/admin/")

    def password_change(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return redirect("password")
