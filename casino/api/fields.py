"""The serializers and fields from which the API's requests and answers are declared."""

from collections.abc import Callable, Mapping
from datetime import date, datetime
from operator import attrgetter
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.utils.dateparse import parse_datetime
from django.utils.functional import cached_property
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from casino.core.days import Days, parse_day
from casino.core.errors import DomainError, quoted
from casino.core.house import currency

LARGEST_ID = 2**63 - 1

Row = TypeVar("Row", bound=Model)


class Body(serializers.Serializer):
    """Refuses a field that it does not know: a mistyped `paid` must not collect in full."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            known = ", ".join(self.fields) or "none"
            message = f"{quoted(unknown[0])} is not a field here; the fields are: {known}."
            raise serializers.ValidationError({"non_field_errors": [message]})
        return super().to_internal_value(data)


class PlainObjects(serializers.ListSerializer):
    """`many=True` for a list in every hand's answer. It is twice as fast, since it reads only plain attributes."""

    child: serializers.Serializer

    @cached_property
    def _columns(self) -> list[tuple[str, Callable[[Any], Any], Callable[[Any], Any]]]:
        fields = self.child.fields.items()
        return [(name, attrgetter(str(field.source)), field.to_representation) for name, field in fields]

    def to_representation(self, data: Any) -> list[Any]:
        return [
            {name: None if (value := read(each)) is None else write(value) for name, read, write in self._columns}
            for each in data
        ]


class ParsedField(serializers.Field):
    """A string field that one of Pitbook's parsers reads. A refusal keeps its code, and gains the field's name."""

    expects: str

    def parse(self, text: str) -> Any:
        raise NotImplementedError

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str):
            raise serializers.ValidationError(f"This must be {self.expects}.")
        try:
            return self.parse(data)
        except DomainError as error:
            if name := self.field_name or self.parent.field_name:
                raise type(error)(error.code, "{field}: {cause}", field=name, cause=error.sentence) from error
            raise

    def to_representation(self, value: Any) -> Any:
        return str(value)


@extend_schema_field({"type": "string", "pattern": r"^-?[0-9]+(\.[0-9]+)?$", "example": "200.00"})
class MoneyField(ParsedField):
    """An amount, which is a decimal string in JSON and whole minor units in Python."""

    expects = 'a decimal string, such as "200.00"'

    def __init__(self, *, allow_zero: bool = False, allow_negative: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.allow_zero, self.allow_negative = allow_zero, allow_negative

    def parse(self, text: str) -> int:
        if self.allow_negative and text.startswith("-"):
            return -currency().parse(text[1:], allow_zero=self.allow_zero)
        return currency().parse(text, allow_zero=self.allow_zero)

    def to_representation(self, value: int) -> str:
        return currency().text(value)


@extend_schema_field({"type": "string", "format": "date"})
class DayField(ParsedField):
    expects = 'a date, such as "2026-03-14"'

    def parse(self, text: str) -> date:
        return parse_day(text)


@extend_schema_field({"type": "string", "format": "date-time"})
class MomentField(ParsedField):
    """A date and time. One that names no zone is read in the casino's zone."""

    expects = 'a date and time, such as "2026-03-14T20:01:10Z"'

    def parse(self, text: str) -> datetime:
        try:
            moment = parse_datetime(text) if ":" in text else None
        except ValueError:
            moment = None
        if moment is None:
            raise serializers.ValidationError(f"This must be {self.expects}.")
        return Days().from_clock(moment)

    def to_representation(self, value: datetime) -> str:
        return value.isoformat()


class IdField(serializers.IntegerField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=1, max_value=LARGEST_ID, **kwargs)


class Paging(Body):
    before = IdField(required=False, help_text="The last id of the previous page.")
    limit = serializers.IntegerField(default=100, min_value=1, max_value=1000)


def newest_first(rows: QuerySet[Row], *, limit: int, before: int | None = None) -> list[Row]:
    """Return the page of rows that the `Paging` parameters ask for, newest first."""
    return list((rows if before is None else rows.filter(pk__lt=before)).order_by("-pk")[:limit])
