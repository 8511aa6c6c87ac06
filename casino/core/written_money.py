"""Amounts as people write them: `$1,250.00`, `1.250,00 €`, `1 250`."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import Literal

import iso4217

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
_AMOUNT = re.compile(
    r"(?P<minus>[-−(]?)\s*(?P<before>[^\d\s.,+−()-]*)\s*(?P<inner>[-−+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ’]*[0-9])?)(?:[.,]-{0,2})??(?:[eE](?P<power>[-+]?[0-9]{1,2}))?"
    r"\s*(?P<after>[^\d\s.,+−()-]*)\.?(?P<end>[-)]?)"
)
_MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_GROUPED = re.compile(r"[0-9]*|[1-9][0-9]{0,2}(?:_[0-9]{3})+|[1-9][0-9]?(?:_[0-9]{2})+_[0-9]{3}")
_LONGEST = 60


def is_currency(mark: str) -> bool:
    return mark.upper() in _SIGNS or mark.upper() in _CODES


def signs_of(money: Currency) -> list[str]:
    """The currency's code, and the signs that are written for it."""
    return [money.code, *(sign for sign, codes in _SIGNS.items() if money.code in codes.split())]


def require_currency(mark: str, money: Currency) -> None:
    """Refuse a sign or code that is not the house's: Pitbook converts nothing."""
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
    """The plain decimal that the text means under each decimal mark, and its currency signs."""
    match = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text).lstrip("'")) if len(text) <= _LONGEST else None
    if not match:
        return {}, ()
    signs = tuple(sign for sign in (match["before"], match["after"]) if sign)
    if not all(map(is_currency, signs)):
        return {}, ()
    minus = "-" if match["minus"] or match["inner"].strip("+") or match["end"] else ""
    readings: dict[DecimalMark, str] = {}
    for name, (decimal, thousands) in _MARKS.items():
        whole, _, fraction = match["digits"].partition(decimal)
        whole = re.sub(f"[{thousands}' ’]", "_", whole)
        if _GROUPED.fullmatch(whole) and (not fraction or fraction.isdigit()) and not (match["power"] and "_" in whole):
            number = Decimal(f"{minus}{whole.replace('_', '') or 0}.{fraction}E{match['power'] or 0}")
            readings[name] = format(number, "f")
    return readings, signs
