"""Reading a request's body: JSON, within limits, and with no floats."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import IO, Any

from django.conf import settings
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from casino.core.errors import Malformed, TooLarge, quoted

DEEPEST_NESTING = 8


class StrictJsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        raw = stream.read(limit + 1)
        if len(raw) > limit:
            raise TooLarge("body_too_large", "A request's body may be at most {limit:,} bytes.", limit=limit)
        try:
            body = json.loads(raw, parse_float=Decimal, parse_constant=Decimal, object_pairs_hook=_object)
        except RecursionError:
            raise _too_deep() from None
        except (ValueError, ArithmeticError) as error:
            raise Malformed("invalid_json", "The body is not JSON: {error}.", error=error) from error
        if not isinstance(body, dict):
            raise Malformed("invalid_json", "The body must be a JSON object.")
        _check_depth(body)
        return body


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    parsed = dict(pairs)
    if len(parsed) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise Malformed("invalid_json", "{name} is given twice.", name=quoted(name))
    return parsed


def _too_deep() -> Malformed:
    return Malformed(
        "invalid_json", "The body is nested more than {deepest_nesting} deep.", deepest_nesting=DEEPEST_NESTING
    )


def _check_depth(body: object) -> None:
    level = [body]
    for _ in range(DEEPEST_NESTING):
        children = (child for item in level if isinstance(item, dict | list) for child in _children(item))
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return
    raise _too_deep()


def _children(item: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return item.values() if isinstance(item, dict) else item


class AlwaysJson(DefaultContentNegotiation):
    """The API speaks only JSON, so `curl -d` works without a Content-Type, and Accept is ignored."""

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser:
        return next(iter(parsers))

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
