"""What a magnetic card reader types."""

import pytest

from casino.core.errors import Malformed
from casino.pit.card_swipes import read_card, read_swipe


@pytest.mark.parametrize(
    ("typed", "card", "name"),
    [
        (";1234567?", "1234567", ""),
        (";0012345=2912101?", "0012345", ""),
        ("%B1234^CHAN/MEI  ^?", "1234", "CHAN MEI"),
        ("%B1234^CHAN/MEI^2912?;1234=2912?", "1234", "CHAN MEI"),
        ("%P1001?", "P1001", ""),
        ("%E?;777?+E?", "777", ""),
        ("%B88^LI^?;E?", "88", "LI"),
    ],
)
def test_a_swipe_gives_its_card_number_and_name(typed, card, name):
    assert read_swipe(typed) == (card, name)


@pytest.mark.parametrize("typed", ["P1001", "Mei Chan", ";12", "5% off?"])
def test_other_text_is_taken_as_typed(typed):
    assert (read_swipe(typed), read_card(typed)) == (None, typed)


@pytest.mark.parametrize("typed", [";E?", "%E?;E?", ";?"])
def test_a_failed_swipe_makes_no_card(typed):
    with pytest.raises(Malformed, match="Swipe it again"):
        read_card(typed)
