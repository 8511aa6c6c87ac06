"""Declaring the API's routes. A route's checks and its OpenAPI description both follow from one declaration."""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path, register_converter
from django.urls.converters import IntConverter
from django.utils.functional import cached_property
from django.utils.http import content_disposition_header
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import IntegerField, Serializer
from rest_framework.views import APIView

from casino.api.fields import Body
from casino.api.policies import BearerTokenAuthentication
from casino.api.problems import MEDIA_TYPE, Problem
from casino.core.db.database import snapshot
from casino.staff import idempotency, rate_limits
from casino.staff.models import User
from casino.staff.roles import May

SerializerClass = type[Serializer]

_KEY_PARAMETER = {
    "in": "header",
    "name": "Idempotency-Key",
    "required": True,
    "description": "Your own name for this request, such as a UUID. A repeat changes nothing.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}


class _IdConverter(IntConverter):
    # Anything longer cannot be a 64-bit id, and would overflow the database's integers.
    regex = "[0-9]{1,18}"


register_converter(_IdConverter, "id")


class Done(NamedTuple):
    """What a POST handler returns: the result to serialize, and the id of the ledger entry that it made."""

    result: Any
    entry_id: int | None = None


class Waiting(NamedTuple):
    """What a POST handler returns instead if the action waits for a second person: the id of the request."""

    approval: int


class WaitingForApproval(Serializer):
    """Nothing is done until another pit boss or cage clerk approves the request."""

    approval = IntegerField(help_text="The request's id.")


@dataclass(frozen=True)
class Operation:
    """One method of one route: its handler, the permission that it needs, and its two serializers."""

    handler: Callable[..., Any]
    may: May
    takes: SerializerClass
    answers: SerializerClass
    status: int
    # Whether it can answer 202, and wait for a second person.
    may_wait: bool = False
    # A GET that puts itself in the audit trail cannot run on a read-only snapshot.
    is_audited: bool = False

    @cached_property
    def _serializers(self) -> tuple[Serializer, Serializer]:
        """The serializers are made once, because they keep no state and making one copies all its fields."""
        return self.takes(), self.answers()

    def read(self, data: Any) -> dict[str, Any]:
        return dict(self._serializers[0].run_validation(data))

    def write(self, result: Any) -> dict[str, Any]:
        return self._serializers[1].to_representation(result)


class EmptyBody(Body):
    pass


class FileAnswer(Serializer):
    """What a GET route answers with if its handler returns an `attachment`."""


def attachment(name: str, content: bytes, media_type: str) -> HttpResponse:
    """Answer with a file that a browser saves under this name."""
    disposition = content_disposition_header(True, name) or ""
    return HttpResponse(content, content_type=media_type, headers={"Content-Disposition": disposition})


class OperationView(APIView):
    """Runs a route's operations: a GET on one database snapshot, and a POST once per idempotency key."""

    operations: dict[str, Operation] = {}

    def perform_authentication(self, request: Request) -> None:
        user = None
        # A request with a wrong token counts too, against its address.
        try:
            user = request.user
        finally:
            rate_limits.admit(request._request, user)

    def run_get(self, request: Request, **route: Any) -> HttpResponseBase:
        operation = self.operations["GET"]
        # An empty parameter, as in `?from=&to=`, is one that was not given.
        query = {name: value for name, value in request.query_params.items() if value}
        with nullcontext() if operation.is_audited else snapshot():
            result = operation.handler(request.user, **route, **operation.read(query))
            return result if isinstance(result, HttpResponseBase) else Response(operation.write(result))

    def run_post(self, request: Request, **route: Any) -> HttpResponse:
        operation, user = self.operations["POST"], cast(User, request.user)
        key = idempotency.require_key(request.headers.get("Idempotency-Key"))
        body = dict(request.data)

        def act() -> idempotency.Answer:
            done: Done | Waiting = operation.handler(user, **route, **operation.read(body))
            if isinstance(done, Waiting):
                return idempotency.Answer(done._asdict(), done.approval, 202)
            return idempotency.Answer(operation.write(done.result), done.entry_id, operation.status)

        answer = idempotency.once(user=user, key=key, request=[request.path, body], act=act)
        headers = {"Idempotent-Replayed": "true"} if answer.replayed else None
        return HttpResponse(answer.text, "application/json", status=answer.status, headers=headers)


class Routes:
    """One group of the API's routes.

    A handler gets the member of staff, then the route's parts and the checked fields as keywords.
    Its docstring is its documentation: a summary line, then any description.
    """

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self._operations: dict[str, dict[str, Operation]] = {}

    def get(
        self,
        route: str,
        *,
        may: May,
        answers: SerializerClass,
        takes: SerializerClass = EmptyBody,
        is_audited: bool = False,
    ) -> Callable[[Callable[..., Any]], Operation]:
        return lambda handler: self._add(
            route, "GET", Operation(handler, may, takes, answers, 200, is_audited=is_audited)
        )

    def post(
        self,
        route: str,
        *,
        may: May,
        answers: SerializerClass,
        takes: SerializerClass = EmptyBody,
        status: int = 200,
        may_wait: bool = False,
    ) -> Callable[[Callable[..., Done | Waiting]], Operation]:
        return lambda handler: self._add(route, "POST", Operation(handler, may, takes, answers, status, may_wait))

    def _add(self, route: str, method: str, operation: Operation) -> Operation:
        self._operations.setdefault(route, {})[method] = operation
        return operation

    @property
    def urls(self) -> list[URLPattern]:
        patterns = []
        for route, operations in self._operations.items():
            methods = {method.lower(): self._view_method(method, each) for method, each in operations.items()}
            attributes = {**methods, "operations": operations, "http_method_names": list(methods)}
            view = cast(type[OperationView], type("View", (OperationView,), attributes))
            patterns.append(path(route, view.as_view()))
        return patterns

    def _view_method(self, method: str, operation: Operation) -> Callable[..., HttpResponseBase]:
        def handle(view: OperationView, request: Request, **route: Any) -> HttpResponseBase:
            return view.run_post(request, **route) if method == "POST" else view.run_get(request, **route)

        summary, _, description = (inspect.getdoc(operation.handler) or "").partition("\n\n")
        roles = ", ".join(str(role.label) for role in operation.may.roles)
        answer: dict[Any, Any] = {operation.status: operation.answers} | (
            {202: WaitingForApproval} if operation.may_wait else {}
        )
        return extend_schema(
            operation_id=operation.handler.__name__,
            tags=[self._tag],
            summary=summary.rstrip("."),
            description=f"{description}\n\nRoles: {roles}.".strip(),
            request=operation.takes if method == "POST" else None,
            parameters=[operation.takes] if method == "GET" and operation.takes is not EmptyBody else [],
            responses={(200, "*/*"): OpenApiTypes.BINARY} if operation.answers is FileAnswer else answer,
        )(handle)


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = BearerTokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class PitbookSchema(AutoSchema):
    """Adds to each operation's OpenAPI description the API token, idempotency key and error responses."""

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
