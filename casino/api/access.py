"""Who is asking, and whether their role allows it."""

from typing import Any

from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from casino.staff.accounts import user_for_token
from casino.staff.models import User
from casino.staff.sign_in import lacks_required_authenticator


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
    """Every operation names the permission that it needs; see `casino.api.operations`."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if not isinstance(request.user, User):
            return False
        if operation := view.operations.get(request.method):
            operation.may.require(request.user)
        return True
