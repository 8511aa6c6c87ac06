"""The amounts that a supervisor can give as an average bet with one tap."""

from itertools import count, islice, takewhile

from casino.core.house import currency
from tables.rules import TableRules

_OFFERED = 8
# In whole units, for a table that has no minimum.
_USUAL_MINIMUM = 5


def usual_bets_minor(table_rules: TableRules) -> list[int]:
    """Return one, two and three times the table's minimum, and then round amounts up to its maximum."""
    low = table_rules.min_bet_minor or _USUAL_MINIMUM * currency().unit_minor
    high = table_rules.max_bet_minor or 1000 * low
    round_amounts = (step * 10**power for power in count() for step in (1, 2, 3, 5))
    larger = islice((amount for amount in round_amounts if amount > 3 * low), _OFFERED - 3)
    return list(takewhile(lambda amount: amount <= high, (low, 2 * low, 3 * low, *larger)))
