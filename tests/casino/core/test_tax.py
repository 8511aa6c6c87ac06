import pytest

from casino.core.errors import DomainError
from casino.core.tax import parse_tax_rate, tax_by_tier, tax_rate_text

pytestmark = pytest.mark.django_db
TIERS = "3.5%; 4.5% above 50,000.00; 6.75% above 134,000.00"


@pytest.mark.parametrize(
    ("rate", "revenue", "taxes"),
    [
        (TIERS, 200_000_00, [1_750_00, 3_780_00, 4_455_00]),
        (TIERS, 50_000_00, [1_750_00, 0, 0]),
        (TIERS, 60_000_00, [1_750_00, 450_00, 0]),
        (TIERS, -5_00, [0, 0, 0]),
        ("6.75%", 2_00, [14]),
        ("0%; 100% above 1", 3_00, [0, 2_00]),
        ("", 2_00, []),
    ],
)
def test_each_rate_takes_its_own_part_of_the_revenue(rate, revenue, taxes):
    assert [tax for _, _, tax in tax_by_tier(revenue, parse_tax_rate(rate))] == taxes


def test_a_rate_is_written_back_as_it_can_be_read():
    assert tax_rate_text(parse_tax_rate("3.50 % ;4.5% ABOVE 50000;6.75% above $134,000")) == TIERS
    assert tax_rate_text(parse_tax_rate("10%")) == "10%"


@pytest.mark.parametrize(
    "text", ["0.0675", "6,75%", "101%", "-1%", "5% above 100", "5%; 6%", "5%; 6% above 9; 7% above 9", "5%; 6% above x"]
)
def test_a_rate_that_is_unclear_is_refused(text):
    with pytest.raises(DomainError):
        parse_tax_rate(text)
