"""Numbers typed into a form. Each has one reading, or is refused. The console is given the same patterns."""

import re
import unicodedata
from functools import cache

from casino.core.errors import Malformed, quoted
from casino.core.money import Currency
from casino.core.written_money import readings_of, require_currency, signs_of

# `500.000` is five hundred to some people, and half a million to others.
_ONE_MARK_THEN_THREE = re.compile(r"([1-9][0-9]{0,2})[.,]([0-9]{3})")
_LAKHS = "[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"


def _whole(marks: str) -> str:
    return "|".join(["[0-9]{1,20}", *(f"[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}}){{1,6}}" for mark in marks)])


def _numbers(digits: int) -> list[str]:
    """The ways to write a number with up to this many decimals. Group 1 is its whole part, and group 2 its decimals.

    Pitbook's own format comes first. A point marks thousands only where it cannot be a decimal point.
    """
    own, other = _whole(", '’"), _whole(". '’")
    ways = [rf"(?=\.?[0-9])({own}|{_LAKHS}|)(?:\.([0-9]{{0,{digits}}}))?"]
    if not digits:
        return [*ways, f"({other})()"]
    return [*ways, r"([1-9][0-9]{0,2}(?:\.[0-9]{3}){2,6})()", f"({other}|),([0-9]{{1,{digits}}})"]


@cache
def amount_patterns(money: Currency) -> list[str]:
    """Regular expressions, valid in JavaScript too, for an amount in capitals with or without the currency's sign."""
    sign = "|".join(map(re.escape, signs_of(money)))
    return [f"^(?:(?:{sign}) ?)?{number}(?: ?(?:{sign}))?$" for number in _numbers(money.digits)]


def _readings(text: str, patterns: list[str], digits: int) -> set[int]:
    # Normalising would turn 10² into 102.
    if any(unicodedata.category(character) == "No" for character in text):
        return set()
    plain = unicodedata.normalize("NFKC", text).strip().upper()
    matches = filter(None, (re.fullmatch(pattern, plain) for pattern in patterns))
    return {int(re.sub("[^0-9]", "", match[1]) + (match[2] or "").ljust(digits, "0")) for match in matches}


def parse_amount(text: str, money: Currency, *, allow_zero: bool = False) -> int:
    """Read `1,250.00`, `$1250`, `1 250` or `1.250,00`, in minor units."""
    readings = _readings(text, amount_patterns(money), money.digits)
    if len(readings) != 1:
        raise _not_an_amount(text, money)
    money.check(minor := readings.pop(), allow_zero=allow_zero)
    return minor


def _not_an_amount(text: str, money: Currency) -> Malformed:
    loosely, signs = readings_of(text.strip())
    for sign in signs:
        require_currency(sign, money)
    if any(reading.startswith("-") for reading in loosely.values()):
        cause = "is negative, which an amount cannot be"
    elif len(set(loosely.values())) > 1 and (match := _ONE_MARK_THEN_THREE.search(text)):
        small = f"{match[1]}.{match[2]}".rstrip("0").removesuffix(".")
        cause = f"could be {small} or {match[1]}{match[2]}; write the one that you mean"
    elif loosely and all(len(reading.partition(".")[2]) > money.digits for reading in loosely.values()):
        cause = f"is finer than {money.code} allows; its smallest unit is {money.text(1)}"
    else:
        cause = f"is not a number; write it like {money.grouped(1250 * money.unit_minor)}"
    return Malformed("invalid_amount", "{text} {cause}.", text=quoted(text), cause=cause)


def parse_count(text: str) -> int:
    """Read `1200`, `1,200` or `1 200`."""
    for count in _readings(text, _numbers(0)[:1], 0):
        return count
    raise Malformed("invalid_number", "Enter a whole number, like 20 or 1,200, and not {text}.", text=quoted(text))
