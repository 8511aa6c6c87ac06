"""Reading a cell as a label, a whole number or an amount. Where it has two readings, the rest of the file decides."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Generic, TypeVar

from casino.core.errors import quoted
from casino.core.money import Currency
from casino.core.typed_numbers import DecimalMark, readings_of, require_currency
from tables.files.sheets.findings import unreadable
from tables.files.sheets.workbooks import NativeCell

Way = TypeVar("Way", bound=str)
Value = TypeVar("Value")

# Up to one value in this many may be a typo, without casting doubt on the others.
_TYPO_RATIO = 10
_WHOLE = re.compile(r"#?\s*([0-9]{1,18})(?:[.,]0{1,2})?|([1-9][0-9]{0,2}(?:[, ][0-9]{3}){1,5})")
# What spreadsheets add to text that looks like a number: `12.0`, `="012"` and `'012`.
_DRESSED_NUMBER = re.compile(r"([0-9]+)[.,]0{1,2}|=\"(.*)\"|'([0-9]+)")
# Zero as a spreadsheet's accounting format shows it.
_DASH_FOR_ZERO = re.compile(r"[A-Z]{0,3}[$€£¥]\s*[-–]|[-–]\s*[$€£¥]")
_ROUNDED_BY_A_SPREADSHEET = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]+")


def label(text: str) -> str:
    """Return a name or an identifier, with the digits that a spreadsheet would show."""
    if _ROUNDED_BY_A_SPREADSHEET.fullmatch(text):
        cause = "{text} is a long number that a spreadsheet has rounded; export it as text."
        raise unreadable(cause, text=quoted(text))
    plain = _DRESSED_NUMBER.fullmatch(text)
    return "".join(filter(None, plain.groups())) if plain else text.replace("\xa0", " ")


def keyword(text: str) -> str:
    """Return a word or number in its plain form, without wide letters or a final stop."""
    return unicodedata.normalize("NFKC", text).removesuffix(".") or text


def whole_number(text: str, what: str) -> int:
    if not text:
        raise unreadable("The {what} is empty.", what=what)
    match = _WHOLE.fullmatch(keyword(text))
    if not match:
        raise unreadable("The {what} {text} is not a whole number.", what=what, text=quoted(text))
    return int(match[1] or re.sub("[, ]", "", match[2]))


@lru_cache(maxsize=4096)
def is_zero(text: str) -> bool:
    """Return whether a cell for an amount is empty, or is zero however it is written."""
    readings = readings_of(text)[0].values()
    return not any(map(float, readings)) if readings else not text or bool(_DASH_FOR_ZERO.fullmatch(text))


def are_round_sums(texts: Collection[str]) -> bool:
    """Return whether these cells look like chips or credit: all multiples of five, and not all zero."""
    return not all(map(is_zero, texts)) and all(
        is_zero(text) or any(float(plain) % 5 == 0 for plain in readings_of(text)[0].values()) for text in texts
    )


class Convention(Generic[Way]):
    """Works out which convention a file follows, such as its date order. `option` is the flag that overrides it."""

    def __init__(self, option: str, chosen: Way | None) -> None:
        self._option = option
        self._chosen = chosen
        self._votes: Counter[Way] = Counter()
        self._first_lines: dict[Way, int] = {}

    def observe(self, ways: Collection[Way], line: int) -> None:
        """Count a value that can be read in only one way as evidence for that way."""
        if len(ways) == 1:
            (way,) = ways
            self._votes[way] += 1
            self._first_lines.setdefault(way, line)

    def choose(self, text: str, readings: Mapping[Way, Value]) -> Value:
        """Return the reading that fits the file, or raise a refusal that names the option."""
        if self._chosen:
            if self._chosen not in readings:
                raise unreadable(
                    "{text} does not fit {option} {way}.", text=quoted(text), option=self._option, way=self._chosen
                )
            return readings[self._chosen]
        values = set(readings.values())
        ranked = self._votes.most_common()
        if len(readings) == 1 and len(ranked) > 1:
            (way,) = readings
            rival, votes = next(entry for entry in ranked if entry[0] != way)
            if votes >= self._votes[way]:
                raise unreadable(
                    "{text} needs {option} {way}, but line {line} needs {option} {rival}; write them alike.",
                    text=quoted(text),
                    option=self._option,
                    way=way,
                    line=self._first_lines[rival],
                    rival=rival,
                )
        if len(values) == 1:
            return values.pop()
        if ranked and ranked[0][0] in readings and (self._votes.total() - ranked[0][1]) * _TYPO_RATIO <= ranked[0][1]:
            return readings[ranked[0][0]]
        choices = " or ".join(f"{value} ({self._option} {way})" for way, value in readings.items())
        raise unreadable("{text} could be {choices}; say which.", text=quoted(text), choices=choices)


class Amounts:
    """Reads a file's amounts. Pass every amount to `observe` first, which settles the decimal mark for `read`."""

    def __init__(self, money: Currency, decimal: DecimalMark | None) -> None:
        self._money = money
        self._convention = Convention[DecimalMark]("--decimal", decimal)
        self.read = lru_cache(maxsize=4096, typed=True)(self._read)
        self._readings = lru_cache(maxsize=4096)(self._find_readings)

    def observe(self, text: str, line: int) -> None:
        if text and not isinstance(text, NativeCell):
            self._convention.observe(self._readings(text), line)

    def _read(self, text: str, *, allow_zero: bool = False, allow_negative: bool = False) -> int:
        plain = text if isinstance(text, NativeCell) else self._settle(text)
        if allow_negative and plain.startswith("-"):
            return -self._money.parse(plain[1:], allow_zero=allow_zero)
        return self._money.parse(plain, allow_zero=allow_zero)

    def _find_readings(self, text: str) -> dict[DecimalMark, str]:
        readings, signs = readings_of("0" if _DASH_FOR_ZERO.fullmatch(text) else text)
        # Nobody writes three decimals of a currency that has none, or means `$5,000` or `5.000 €` as five.
        is_in_thousands = self._money.digits < 3 and signs and ("." if "€" in signs else ",") in text
        if (is_in_thousands or not self._money.digits) and len(set(readings.values())) > 1:
            return {mark: plain for mark, plain in readings.items() if "." not in plain}
        return readings

    def _settle(self, text: str) -> str:
        readings = self._readings(text)
        if not readings:
            raise unreadable("The amount {text} is not a number.", text=quoted(text))
        for sign in readings_of(text)[1]:
            require_currency(sign, self._money)
        return self._convention.choose(text, readings)
