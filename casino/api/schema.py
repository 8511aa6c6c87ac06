"""What every operation shares in the OpenAPI schema: the token, the idempotency key and the problems."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from rest_framework import serializers

from casino.api.access import BearerTokenAuthentication
from casino.api.problems import MEDIA_TYPE

_KEY_PARAMETER = {
    "in": "header",
    "name": "Idempotency-Key",
    "required": True,
    "description": "Your own name for this request, such as a UUID. A repeat changes nothing.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}


class FieldError(serializers.Serializer):
    field = serializers.CharField()
    message = serializers.CharField()


class Problem(serializers.Serializer):
    """An RFC 9457 problem. A refused request has changed nothing."""

    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.CharField(help_text="Stable, for programs.")
    detail = serializers.CharField(help_text="The cause, for people.")
    errors = FieldError(many=True, required=False)  # type: ignore[assignment]
    result_id = serializers.IntegerField(required=False, allow_null=True)


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = "casino.api.access.BearerTokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class PitbookSchema(AutoSchema):
    def get_auth(self) -> list[dict[str, list[Any]]]:
        # The pages' cookie is no part of the API that other programs use.
        self.view.authentication_classes = [BearerTokenAuthentication]
        return super().get_auth()

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation is None:
            return None
        if self.method == "POST":
            operation.setdefault("parameters", []).append(_KEY_PARAMETER)
        content = {MEDIA_TYPE: {"schema": self.resolve_serializer(Problem, "response").ref}}
        operation["responses"]["4XX"] = {"description": "Refused; nothing changed.", "content": content}
        operation["responses"]["503"] = {"description": "Safe to send again.", "content": content}
        return operation
