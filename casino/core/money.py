"""Money is an `int` of minor units. This module turns it into text and back."""

import re
from dataclasses import dataclass
from fractions import Fraction

import iso4217

from casino.core.errors import AgainstRules, Malformed, quoted

MAX_AMOUNT_MINOR = 10**13

_DECIMAL = re.compile(r"(-?)([0-9]{1,30})(?:\.([0-9]{1,30}))?")


@dataclass(frozen=True)
class Currency:
    code: str
    digits: int

    @classmethod
    def named(cls, code: str) -> "Currency":
        """Return the ISO 4217 currency with this code."""
        code = code.strip().upper()
        try:
            digits = iso4217.Currency(code).exponent
        except ValueError:
            digits = None
        if digits is None:
            raise AgainstRules("unknown_currency", "{code} is not an ISO 4217 currency code.", code=quoted(code))
        return cls(code, digits)

    @property
    def unit_minor(self) -> int:
        """The minor units in one dollar, euro or yen."""
        return int(10**self.digits)

    def parse(self, text: str, *, allow_zero: bool = False) -> int:
        """Read a plain decimal such as `1250.00`, exactly."""
        match = _DECIMAL.fullmatch(text.strip())
        if not match:
            example = self.text(1250 * self.unit_minor)
            raise Malformed(
                "invalid_amount", "{text} is not a number; write it like {example}.", text=quoted(text), example=example
            )
        sign, whole, fraction = match[1], match[2], (match[3] or "").rstrip("0")
        if len(fraction) > self.digits:
            raise AgainstRules(
                "invalid_amount",
                "{text} is finer than {code} allows; its smallest unit is {unit}.",
                text=quoted(text),
                code=self.code,
                unit=self.text(1),
            )
        minor = int(sign + whole + fraction.ljust(self.digits, "0"))
        self.check(minor, allow_zero=allow_zero)
        return minor

    def check(self, minor: int, *, allow_zero: bool = False) -> None:
        """Refuse an amount that no action accepts."""
        if minor < 0:
            raise AgainstRules("invalid_amount", "An amount cannot be negative: {amount}.", amount=self.grouped(minor))
        if minor == 0 and not allow_zero:
            raise AgainstRules("invalid_amount", "The amount must be more than zero.")
        if minor > MAX_AMOUNT_MINOR:
            raise AgainstRules(
                "invalid_amount",
                "{amount} is above the largest amount, {max_amount}.",
                amount=self.grouped(minor),
                max_amount=self.grouped(MAX_AMOUNT_MINOR),
            )

    def text(self, minor: int) -> str:
        """Write an amount for programs, such as `-1250.00`."""
        digits = str(abs(minor)).zfill(self.digits + 1)
        return "-" * (minor < 0) + (f"{digits[: -self.digits]}.{digits[-self.digits :]}" if self.digits else digits)

    def grouped(self, minor: int) -> str:
        """Write an amount for people, such as `-1,250.00`."""
        whole, fraction = divmod(abs(minor), self.unit_minor)
        decimals = f".{fraction:0{self.digits}d}" if self.digits else ""
        return f"{'-' if minor < 0 else ''}{whole:,}{decimals}"


def round_half_away(value: Fraction) -> int:
    """Round to a whole number. Halves go away from zero, so that a win and an equal loss round alike."""
    magnitude = int(abs(value) + Fraction(1, 2))
    return -magnitude if value < 0 else magnitude
