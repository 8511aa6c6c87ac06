import msgspec
from django.db import models

from ledger.models import Record


class AdoptedCalibration(Record):
    """The values with which rated baccarat is estimated from one gaming day on."""

    entry_kinds = ("calibration_adopted",)
    sealed = ("applies_from", "first", "last", "text")

    applies_from = models.DateField()
    # The gaming days on which it was measured.
    first = models.DateField()
    last = models.DateField()
    # The fields of a `Calibration` as JSON, kept as the very text that was sealed.
    text = models.TextField()

    @property
    def values(self) -> dict[str, float] | None:
        """The values by name, or None if the text has been damaged."""
        try:
            return msgspec.json.decode(self.text, type=dict[str, float])
        except msgspec.DecodeError:
            return None
