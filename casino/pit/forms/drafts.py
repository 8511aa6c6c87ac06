"""Drafts: what was typed into an action's form, saved in the session while its user signs in again."""

from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

_LONGEST = 20_000


def save(request: HttpRequest) -> bool:
    """Save a posted action, and return whether there was one. It will be shown again, and not carried out."""
    typed = request.POST.copy()
    for name in ("csrfmiddlewaretoken", "promised"):
        typed.pop(name, None)
    if "typed_by" not in typed or len(text := typed.urlencode()) > _LONGEST:
        return False
    request.session["draft"] = [request.path, text]
    return True


def pop(request: HttpRequest) -> QueryDict | None:
    """Remove this page's draft from the session, and return it if this user typed it."""
    path, text = request.session.get("draft", ("", ""))
    if path != request.path:
        return None
    del request.session["draft"]
    typed = QueryDict(text)
    return typed if typed["typed_by"] == str(request.user.pk) else None


def csrf_failure(request: HttpRequest, reason: Any = "") -> HttpResponse:
    """Save the form as a draft, since signing in again in another tab puts its CSRF token out of date."""
    kept = request.user.is_authenticated and save(request)
    return render(request, "403_csrf.html", {"kept": kept}, status=403)
