from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casino.core.errors import DomainError
from casino.core.money import MAX_AMOUNT_MINOR, Currency, round_half_away


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.sampled_from(["USD", "JPY", "KWD"]), st.integers(1, MAX_AMOUNT_MINOR))
def test_an_amount_survives_being_written_and_read(code, minor):
    money = Currency.named(code)
    assert money.parse(money.text(minor)) == minor


def test_minor_units_follow_iso_4217():
    assert [Currency.named(code).grouped(-125_000) for code in ("usd", "JPY", "KWD")] == [
        "-1,250.00",
        "-125,000",
        "-125.000",
    ]
    assert Currency.named("USD").text(-5) == "-0.05"
    with pytest.raises(DomainError, match="finer than JPY"):
        Currency.named("JPY").parse("10.5")


@pytest.mark.parametrize("code", ["ZZZ", "XAU", ""])
def test_a_code_with_no_minor_unit_is_not_a_currency(code):
    with pytest.raises(DomainError, match="not an ISO 4217"):
        Currency.named(code)


def test_halves_round_away_from_zero():
    assert [round_half_away(Fraction(n, 4)) for n in (-6, -5, 1, 2, 10)] == [-2, -1, 0, 1, 3]
