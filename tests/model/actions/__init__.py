"""All that can happen. Each action picks its details, says which refusals apply, and then changes the model."""

from tests.model.actions import corrections, custody, debts, hands, seats, tables
from tests.model.driver import ACTIONS

__all__ = ["ACTIONS", "corrections", "custody", "debts", "hands", "seats", "tables"]
