"""The routes that describe the API itself: its schema, its documentation page, and who is calling."""

from functools import cache
from typing import Any

from csp.decorators import csp_update
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.views import SpectacularSwaggerSplitView
from rest_framework import serializers

from casino.api.fields import DayField
from casino.api.operations import Routes
from casino.core.days import Days
from casino.core.house import currency
from casino.staff.models import User
from casino.staff.roles import May

routes = Routes("Staff")


class Me(serializers.Serializer):
    name = serializers.CharField()
    role = serializers.CharField()
    table = serializers.CharField(required=False, help_text="Only for a device: the table whose play it sends.")
    currency = serializers.CharField()
    time_zone = serializers.CharField()
    gaming_day = DayField()


@routes.get("me", may=May.SEE_STATE, answers=Me)
def get_me(user: User) -> dict[str, Any]:
    """Whose token this is, and the casino's currency, zone and current gaming day."""
    today = Days().today()
    return {
        "name": user.username,
        "role": user.role,
        "currency": currency().code,
        "time_zone": today.time_zone,
        "gaming_day": today.day,
    } | ({"table": user.device_table} if user.is_device else {})


# Swagger UI styles itself inline.
api_docs = csp_update({"style-src": ["'self'", "'unsafe-inline'"]})(
    SpectacularSwaggerSplitView.as_view(title="Pitbook API")
)


@cache
def _openapi_json() -> bytes:
    """Build the schema only once, since that is slow and anyone may ask for it."""
    described = SchemaGenerator().get_schema(request=None, public=True)
    return bytes(OpenApiJsonRenderer().render(described, renderer_context={"indent": 1}))


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_openapi_json(), content_type="application/json")
