"""Reading numbers as people write them, in a form or in a file: `$1,250.00`, `1.250,00 €`, `1 250`."""

import re
import unicodedata
from contextlib import suppress
from decimal import InvalidOperation
from functools import cache, lru_cache, partial
from typing import Literal

import iso4217
from babel import Locale
from babel.numbers import NumberFormatError, get_group_symbol, parse_decimal

from casino.core.errors import Malformed, quoted
from casino.core.money import Currency

DecimalMark = Literal["point", "comma"]

_SIGNS = {
    "$": "USD HKD MOP SGD AUD NZD CAD TWD MXN ARS CLP COP UYU DOP BSD BBD BZD BMD BND FJD JMD NAD TTD XCD",
    "US$": "USD",
    "HK$": "HKD",
    "MOP$": "MOP",
    "S$": "SGD",
    "A$": "AUD",
    "AU$": "AUD",
    "NZ$": "NZD",
    "C$": "CAD",
    "CA$": "CAD",
    "NT$": "TWD",
    "R$": "BRL",
    "€": "EUR",
    "£": "GBP EGP GIP",
    "¥": "JPY CNY",
    "元": "CNY HKD MOP TWD",
    "RMB": "CNY",
    "円": "JPY",
    "₩": "KRW",
    "원": "KRW",
    "₱": "PHP",
    "₫": "VND",
    "₹": "INR",
    "₽": "RUB",
    "฿": "THB",
    "RM": "MYR",
    "R": "ZAR",
    "FR": "CHF",
    "KR": "SEK NOK DKK ISK",
    "ZŁ": "PLN",
    "KČ": "CZK",
}
_CODES = frozenset(money.code for money in iso4217.Currency)
# This splits off what Babel does not read: a currency's sign, an accountant's brackets, and the dash in `1250,-`.
_AMOUNT = re.compile(
    r"(?P<minus>[-−–(]?)\s*(?P<before>[^\d\s.,+−()-]*)\s*(?P<inner>[-−+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ’]*[0-9])?)(?:[.,]-{0,2})??(?P<power>[eE][-+]?[0-9]{1,2})?"
    r"\s*(?P<after>[^\d\s.,+−()-]*)\.?(?P<end>[-)]?)"
)
# India groups digits as 1,25,000.
_LOCALES: list[tuple[DecimalMark, Locale]] = [
    ("point", Locale("en")),
    ("point", Locale("en", "IN")),
    ("comma", Locale("de")),
]
_LONGEST = 60
# Most amounts in a file are like this, and Babel is slow.
_PLAIN_WHOLE = re.compile("[1-9][0-9]{0,14}")
# `500.000` is five hundred to some people, and half a million to others.
_ONE_MARK_THEN_THREE = re.compile(r"([1-9][0-9]{0,2})[.,]([0-9]{3})")
_LAKHS = "[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"


def require_currency(mark: str, money: Currency) -> None:
    """Refuse a sign or code that is not of the casino's currency, since Pitbook converts nothing."""
    mark = unicodedata.normalize("NFKC", mark)
    if money.code not in _SIGNS.get(mark.upper(), mark.upper()).split():
        raise Malformed(
            "invalid_amount",
            "The amount is in {mark}, but the books are kept in {code}.",
            mark=quoted(mark),
            code=money.code,
        )


@lru_cache(maxsize=4096)
def readings_of(text: str) -> tuple[dict[DecimalMark, str], tuple[str, ...]]:
    """Return the plain decimal that a text means under each decimal mark that fits it, and its currency signs."""
    if _PLAIN_WHOLE.fullmatch(text):
        return {"point": text, "comma": text}, ()
    match = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text).lstrip("'")) if len(text) <= _LONGEST else None
    if not match:
        return {}, ()
    signs = tuple(sign for sign in (match["before"], match["after"]) if sign)
    if not all(sign.upper() in _SIGNS or sign.upper() in _CODES for sign in signs):
        return {}, ()
    minus = "-" if match["minus"] or match["inner"].strip("+") or match["end"] else ""
    readings: dict[DecimalMark, str] = {}
    for mark, locale in _LOCALES:
        number = re.sub("[' ’]", get_group_symbol(locale), match["digits"]) + (match["power"] or "")
        with suppress(NumberFormatError, InvalidOperation):
            readings[mark] = f"{minus}{parse_decimal(number, locale, strict=True):f}"
    return readings, signs


def _whole_number_pattern(marks: str) -> str:
    return "|".join(["[0-9]{1,20}", *(f"[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}}){{1,6}}" for mark in marks)])


def _number_patterns(digits: int) -> list[str]:
    """Return a pattern for each way to type a number with up to this many decimals.

    Group 1 is the whole part, and group 2 the decimals. Pitbook's own format comes first. A point marks thousands
    only where it cannot be a decimal point.
    """
    own, other = _whole_number_pattern(", '’"), _whole_number_pattern(". '’")
    ways = [rf"(?=\.?[0-9])({own}|{_LAKHS}|)(?:\.([0-9]{{0,{digits}}}))?"]
    if not digits:
        return [*ways, f"({other})()"]
    return [*ways, r"([1-9][0-9]{0,2}(?:\.[0-9]{3}){2,6})()", f"({other}|),([0-9]{{1,{digits}}})"]


@cache
def amount_patterns(money: Currency) -> list[str]:
    """Return the patterns for an amount typed into a form, in capitals, with or without the currency's sign.

    They are regular expressions, and not Babel's rules, because the console runs them too, in JavaScript.
    """
    signs = [money.code, *(sign for sign, codes in _SIGNS.items() if money.code in codes.split())]
    sign = "|".join(map(re.escape, signs))
    return [f"^(?:(?:{sign}) ?)?{number}(?: ?(?:{sign}))?$" for number in _number_patterns(money.digits)]


def _values_matching(text: str, patterns: list[str], digits: int) -> set[int]:
    # Normalising would turn 10² into 102.
    if any(unicodedata.category(character) == "No" for character in text):
        return set()
    plain = unicodedata.normalize("NFKC", text).strip().upper()
    matches = filter(None, (re.fullmatch(pattern, plain) for pattern in patterns))
    return {int(re.sub("[^0-9]", "", match[1]) + (match[2] or "").ljust(digits, "0")) for match in matches}


def parse_amount(text: str, money: Currency, *, allow_zero: bool = False) -> int:
    """Read a form's amount, such as `$1,250.00` or `1 250`, in minor units. One with two readings is refused."""
    readings = _values_matching(text, amount_patterns(money), money.digits)
    if len(readings) != 1:
        raise _why_refused(text, money)
    money.check(minor := readings.pop(), allow_zero=allow_zero)
    return minor


def _why_refused(text: str, money: Currency) -> Malformed:
    readings, signs = readings_of(text.strip())
    for sign in signs:
        require_currency(sign, money)
    refusal = partial(Malformed, "invalid_amount", text=quoted(text))
    if any(reading.startswith("-") for reading in readings.values()):
        return refusal("{text} is negative, which an amount cannot be.")
    if len(set(readings.values())) > 1 and (match := _ONE_MARK_THEN_THREE.search(text)):
        small, large = f"{match[1]}.{match[2]}".rstrip("0").removesuffix("."), match[1] + match[2]
        return refusal("{text} could be {small} or {large}; write the one that you mean.", small=small, large=large)
    if readings and all(len(reading.partition(".")[2]) > money.digits for reading in readings.values()):
        template = "{text} is finer than {code} allows; its smallest unit is {unit}."
        return refusal(template, code=money.code, unit=money.text(1))
    return refusal("{text} is not a number; write it like {example}.", example=money.grouped(1250 * money.unit_minor))


def parse_count(text: str) -> int:
    """Read `1200`, `1,200` or `1 200`."""
    for count in _values_matching(text, _number_patterns(0)[:1], 0):
        return count
    raise Malformed("invalid_number", "Enter a whole number, like 20 or 1,200, and not {text}.", text=quoted(text))
