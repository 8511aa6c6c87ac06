"""Serializer fields for seats, patrons, cards, wagers, ratios and chips."""

from fractions import Fraction
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from casino.api.fields import IdField, ParsedField
from casino.core.errors import Malformed, quoted
from casino.core.house import MOST_DENOMINATIONS, currency
from tables import baccarat
from tables.credit.marker_numbers import clean_old_number
from tables.patrons.cards import clean_card
from tables.rules import parse_ratio
from tables.setup import clean_seat


class NumberOrTextField(ParsedField):
    """A field that reads a JSON integer as its digits."""

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(str(data) if type(data) is int and abs(data) < 10**18 else data)


@extend_schema_field({"oneOf": [{"type": "integer"}, {"type": "string"}], "example": 1})
class SeatField(NumberOrTextField):
    """A seat's label. One that is all digits is written as a JSON number."""

    expects = "a seat's number or label"

    def parse(self, text: str) -> str:
        return clean_seat(text)

    def to_representation(self, value: str) -> int | str:
        return int(value) if value.isdecimal() else value


class ShoeHolderField(SeatField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(allow_null=True, help_text="At a full table, the seat that holds the shoe now.", **kwargs)

    def get_attribute(self, instance: Any) -> Any:
        return super().get_attribute(instance) or None


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "integer"}], "example": "P1001"})
class PatronField(NumberOrTextField):
    expects = "a patron's card number"

    def parse(self, text: str) -> str:
        return clean_card(text)


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "integer"}], "example": "Kh"})
class CardField(NumberOrTextField):
    expects = 'a card, such as "K" or "10h"'

    def parse(self, text: str) -> baccarat.Card:
        return baccarat.parse_card(text)


_CARD_LIST = {"type": "array", "items": {"oneOf": [{"type": "string"}, {"type": "integer"}]}}


@extend_schema_field({"oneOf": [_CARD_LIST, {"type": "string"}], "example": ["K", "6"]})
class CardsField(ParsedField):
    """A list of cards, or one string of them."""

    expects = 'a list of cards, such as ["K", "6h"]'

    def bind(self, field_name: str, parent: Any) -> None:
        super().bind(field_name, parent)
        self._card = CardField()
        self._card.bind(field_name, parent)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, list):
            return tuple(map(self._card.to_internal_value, data))
        return super().to_internal_value(data)

    def parse(self, text: str) -> tuple[baccarat.Card, ...]:
        return baccarat.parse_cards(text)

    def to_representation(self, value: tuple[baccarat.Card, ...]) -> list[str]:
        return [str(card) for card in value]


@extend_schema_field({"type": "string", "example": "banker"})
class WagerField(ParsedField):
    expects = 'a bet\'s name, such as "banker"'

    def parse(self, text: str) -> str:
        return baccarat.parse_wager(text)


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "integer"}], "example": "1/20"})
class RatioField(NumberOrTextField):
    expects = 'an exact ratio, such as "12", "3:2" or "5%"'

    def parse(self, text: str) -> Fraction:
        return parse_ratio(text)


@extend_schema_field(
    {"type": "object", "additionalProperties": {"type": "integer", "minimum": 0}, "example": {"100": 200, "25": 400}}
)
class ChipsField(serializers.Field):
    """How many chips of each denomination."""

    def to_internal_value(self, data: Any) -> dict[int, int]:
        if not isinstance(data, dict) or len(data) > MOST_DENOMINATIONS:
            raise serializers.ValidationError(
                f'This must give a count for each of up to {MOST_DENOMINATIONS} denominations, like {{"100": 200}}.'
            )
        chips = {}
        for text, how_many in data.items():
            denomination = currency().parse(text)
            if type(how_many) is not int or not 0 <= how_many < 10**13:
                raise Malformed(
                    "invalid_chips", "The count of {text} chips must be a whole number from 0.", text=quoted(text)
                )
            if denomination in chips:
                raise Malformed("invalid_chips", "The denomination {text} is given twice.", text=quoted(text))
            chips[denomination] = how_many
        return chips

    def to_representation(self, value: list[list[int]]) -> dict[str, int]:
        return {currency().text(denomination): how_many for denomination, how_many in value}


class TextOrNullField(serializers.CharField):
    """Text in an answer, which is null where it is stored as empty."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(allow_null=True, **kwargs)

    def get_attribute(self, instance: Any) -> Any:
        return super().get_attribute(instance) or None


class WinnerField(serializers.ChoiceField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__([winner.value for winner in baccarat.Winner], **kwargs)

    def to_internal_value(self, data: Any) -> baccarat.Winner:
        return baccarat.Winner(super().to_internal_value(data))


class ReasonField(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=500, **kwargs)


@extend_schema_field({"oneOf": [{"type": "integer", "minimum": 1}, {"type": "string", "maxLength": 32}]})
class MarkerField(IdField):
    """A marker's number, or the old number of one that was brought in."""

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return clean_old_number(data) if isinstance(data, str) else super().run_validation(data)
