"""The denominations of the casino's chips."""

from casino.core.errors import AgainstRules
from casino.core.house import currency, house
from casino.core.money import Currency

MOST_DENOMINATIONS = 50

_USUAL = {
    "EUR GBP CHF": "10000 5000 1000 500 100 50 25 20 10 5 1 0.25",
    "HKD MOP CNY PHP TWD MXN ZAR": "100000 10000 5000 1000 500 100 50 25 10 5 1",
    "JPY": "1000000 500000 100000 50000 10000 5000 1000 500 100 25",
    "KRW": "10000000 1000000 100000 10000 5000 1000 500 100",
    "VND IDR": "100000000 10000000 1000000 500000 100000 50000 10000",
}
_DOLLARS = "5000 1000 500 100 25 5 1 0.25"


def usual_denominations_minor(money: Currency) -> list[int]:
    """The denominations offered in this currency until the casino sets its own, largest first."""
    otherwise = _DOLLARS if money.digits else _USUAL["JPY"]
    values = next((values for codes, values in _USUAL.items() if money.code in codes.split()), otherwise)
    return [money.parse(value) for value in values.split()]


def denominations_minor() -> list[int]:
    """The casino's denominations, largest first."""
    return list(house().chip_denominations_minor) or usual_denominations_minor(currency())


def parse_denominations(text: str) -> list[int]:
    """Read `1000 100 0.25`. A comma inside a number is refused, since `2,500` could be one chip or two."""
    values = {currency().parse(word.removesuffix(",")) for word in text.split()}
    if len(values) > MOST_DENOMINATIONS:
        raise AgainstRules(
            "invalid_setting",
            "Give at most {most_denominations} denominations, not {count}.",
            most_denominations=MOST_DENOMINATIONS,
            count=len(values),
        )
    return sorted(values, reverse=True)


def denominations_text(values_minor: list[int]) -> str:
    """The text that `parse_denominations` reads."""
    money = currency()
    return " ".join(money.text(v) if v % money.unit_minor else str(v // money.unit_minor) for v in values_minor)
