"""Amounts that simulated staff key wrongly, and the pit boss corrects when the boxes are next counted."""

from random import Random
from typing import Any

from casino.staff.models import User
from tables.corrections import entries
from tables.custody import signatures
from tables.kinds import EntryKind
from tables.transaction import TableTransaction

MISKEYED_COUNTS = 0.1
MISKEYED_BUY_INS = 0.01


class Miskeys:
    """It draws from a `Random` of its own, so that a seed's play does not depend on them."""

    def __init__(self, random: Random) -> None:
        self.random = random
        # Off where no morning follows on which they would be found.
        self.enabled = False
        self._to_correct: list[tuple[int, dict[str, Any]]] = []

    def slips_up(self, chance: float) -> bool:
        return self.enabled and self.random.random() < chance

    def should_have_been(self, entry_id: int, **right: Any) -> None:
        self._to_correct.append((entry_id, right))

    def put_right(self, tx: TableTransaction, *, signer: User) -> None:
        """The desk's actor must be a pit boss."""
        for entry_id, right in self._to_correct:
            tx.flush()
            wrong = entries.correctable(entries.find_entry(entry_id))
            replacement = wrong.correct(tx, "It was keyed a zero out.", **right).replacement
            if replacement and replacement.kind == EntryKind.TRAY_COUNTED:
                pit_boss, tx.actor = tx.actor, signer
                signatures.sign_count(tx, replacement.pk)
                tx.actor = pit_boss
        self._to_correct.clear()
