"""The `page` decorator, through which every page states who may open it."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import Any
from zoneinfo import ZoneInfo

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext as _

from casino.core.days import Days
from casino.core.db.database import snapshot
from casino.core.errors import DomainError
from casino.core.models import GamingDay
from casino.ops.views import refusal_page
from casino.staff.models import User
from casino.staff.roles import May
from casino.staff.sign_in import lacks_required_authenticator


class PageRequest(HttpRequest):
    """The request that a page receives, with its user and the current gaming day."""

    user: User
    today: GamingDay


View = Callable[..., HttpResponseBase]


def page(*needs: May, writes: bool = False, before_two_steps: bool = False) -> Callable[[View], View]:
    """Open a page to whoever has one of the permissions in `needs`; with none, it needs no sign-in.

    Times are shown in the casino's zone. Unless the page `writes`, it takes only GET and reads one database snapshot.
    `before_two_steps` opens it to someone who has yet to set up the authenticator that their role requires.
    """
    roles = tuple(dict.fromkeys(role for may in needs for role in may.roles))

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: PageRequest, **route: Any) -> HttpResponseBase:
            if roles and not request.user.is_authenticated:
                return _redirect_whole_page(request, redirect_to_login(request.get_full_path()))
            if roles and not before_two_steps and lacks_required_authenticator(request.user):
                return _redirect_whole_page(request, redirect("authenticator"))
            if roles and request.user.role not in roles:
                allowed = ", ".join(str(role.label) for role in roles)
                return refusal_page(request, _("This page is for these roles: %s.") % allowed, 403)
            methods = ["GET", "HEAD", "POST"] if writes else ["GET", "HEAD"]
            if request.method not in methods:
                return HttpResponseNotAllowed(methods)
            request.today = Days().today()
            try:
                with timezone.override(ZoneInfo(request.today.time_zone)), nullcontext() if writes else snapshot():
                    response = view(request, **route)
            except DomainError as error:
                response = refusal_page(request, error.message, error.status)
            add_never_cache_headers(response)
            return response

        guarded.roles = roles  # type: ignore[attr-defined]
        return guarded

    return decorate


def _redirect_whole_page(request: HttpRequest, redirection: HttpResponse) -> HttpResponseBase:
    if request.headers.get("HX-Request"):
        # A page that refreshes itself must go to the other page, not swap it in.
        return HttpResponse(headers={"HX-Redirect": redirection["Location"]})
    return redirection
