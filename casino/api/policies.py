"""DRF's policy classes: who is calling, whether their role allows it, and how a request's body is read."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import IO, Any

from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser, JSONParser
from rest_framework.permissions import BasePermission
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from casino.core.errors import Malformed, quoted
from casino.staff.accounts import user_for_token
from casino.staff.models import User
from casino.staff.sign_in import lacks_required_authenticator

DEEPEST_NESTING = 8


class BearerTokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        user = user_for_token(token.strip())
        if user is None:
            raise AuthenticationFailed("This token is unknown or revoked, or its account is disabled.")
        return user, None

    def authenticate_header(self, request: Request) -> str:
        return 'Bearer realm="Pitbook"'


class TwoStepRequired(AuthenticationFailed):
    default_code = "two_step_required"
    default_detail = "Your role must use two-step sign-in. Set it up at /authenticator."


class PageSessionAuthentication(SessionAuthentication):
    """Lets the dealer console use the API as whoever is signed in to the pages."""

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        signed_in = super().authenticate(request)
        if signed_in and lacks_required_authenticator(signed_in[0]):
            raise TwoStepRequired
        return signed_in


class HasRole(BasePermission):
    """Requires the permission that the route's `Operation` names, and keeps a device to its own table."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if not isinstance(request.user, User):
            return False
        if operation := view.operations.get(request.method):
            operation.may.require(request.user)
        if "code" in view.kwargs:
            request.user.require_own_table(view.kwargs["code"])
        return True


class StrictJsonParser(JSONParser):
    """Reads a JSON object. DRF's own parser would make floats, and take a repeated key or any depth of nesting."""

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        too_deep = Malformed("invalid_json", "The body is nested more than {depth} deep.", depth=DEEPEST_NESTING)
        try:
            body = json.load(stream, parse_float=Decimal, parse_constant=Decimal, object_pairs_hook=_without_repeats)
        except RecursionError:
            raise too_deep from None
        except (ValueError, ArithmeticError) as error:
            raise Malformed("invalid_json", "The body is not JSON: {error}.", error=error) from error
        if not isinstance(body, dict):
            raise Malformed("invalid_json", "The body must be a JSON object.")
        if _is_deeper_than(body, DEEPEST_NESTING):
            raise too_deep
        return body


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    parsed = dict(pairs)
    if len(parsed) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise Malformed("invalid_json", "{name} is given twice.", name=quoted(name))
    return parsed


def _is_deeper_than(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_is_deeper_than(child, depth - 1) for child in children)


class AlwaysJson(DefaultContentNegotiation):
    """The API speaks only JSON, so `curl -d` works without a Content-Type, and Accept is ignored."""

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser:
        return next(iter(parsers))

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
