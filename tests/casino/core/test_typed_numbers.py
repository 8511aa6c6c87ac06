import pytest

from casino.core.typed_numbers import readings_of


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("1,250", {"point": "1250", "comma": "1.250"}),
        ("1 250", {"point": "1250", "comma": "1250"}),
        ("1,25,000.50", {"point": "125000.50"}),
        ("0,500", {"comma": "0.500"}),
        ("(1.250,00)", {"comma": "-1250.00"}),
        ("1,25E+03", {"comma": "1250"}),
        *((text, {}) for text in ("1_000", "NaN", "Infinity", "٥", "1,25,0", "1" + ",000" * 12)),
    ],
)
def test_a_files_amount_has_a_reading_for_each_decimal_mark_that_fits(text, readings):
    assert readings_of(text)[0] == readings
