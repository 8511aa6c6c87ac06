"""A log's amounts, which must all use the same decimal mark."""

from functools import lru_cache

from casino.core.errors import quoted
from casino.core.money import Currency
from casino.core.typed_numbers import DecimalMark, readings_of, require_currency
from tables.files.conventions import Convention
from tables.files.findings import unreadable
from tables.files.workbooks import NativeCell


class Amounts:
    """Reads a log's amounts. Pass every amount to `observe` first, which settles the decimal mark for `read`."""

    def __init__(self, money: Currency, decimal: DecimalMark | None) -> None:
        self._money = money
        self._convention = Convention[DecimalMark]("--decimal", decimal)
        self._read_text = lru_cache(maxsize=4096)(self._settle)

    def observe(self, text: str, line: int) -> None:
        if not isinstance(text, NativeCell):
            self._convention.observe(self._readings(text), line)

    def read(self, text: str) -> int:
        return self._money.parse(text) if isinstance(text, NativeCell) else self._read_text(text)

    def _readings(self, text: str) -> dict[DecimalMark, str]:
        readings = readings_of(text)[0]
        # Nobody writes three decimals of a currency that has none.
        if not self._money.digits and len(set(readings.values())) > 1:
            return {mark: plain for mark, plain in readings.items() if "." not in plain}
        return readings

    def _settle(self, text: str) -> int:
        readings = self._readings(text)
        if not readings:
            raise unreadable("The amount {text} is not a number.", text=quoted(text))
        for sign in readings_of(text)[1]:
            require_currency(sign, self._money)
        return self._money.parse(self._convention.choose(text, readings))
