"""Storing a calibration, and finding the one that applies to a gaming day."""

import json
import logging
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from django.db import transaction

from casino.core.days import Days
from casino.core.errors import AgainstRules
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import lock_house_book, log_house_event
from reports.calibration.values import Calibration, defaults_of
from reports.models import AdoptedCalibration
from tables.models import BACCARAT

logger = logging.getLogger(__name__)


class Adoption(NamedTuple):
    applies_from: date
    calibration: Calibration


def adopted_calibrations() -> list[Adoption]:
    """Return the adoptions, oldest first. A damaged one is passed over, so that the damage can be reported."""
    found = []
    for record in AdoptedCalibration.objects.order_by("pk"):
        if (values := record.values) and values.keys() <= set(Calibration._fields):
            found.append(Adoption(record.applies_from, Calibration(**values)))
        else:
            logger.warning("Estimates pass over calibration %s, which is damaged.", record.pk)
    return found


def in_force(adoptions: Sequence[Adoption], game: str | None, day: date) -> Calibration:
    """Return the last one adopted of those that apply to this day. Only baccarat keys bets, so only it has any."""
    applying = (each.calibration for each in reversed(adoptions) if game == BACCARAT and each.applies_from <= day)
    return next(applying, None) or defaults_of(game)


@transaction.atomic
def store(
    calibration: Calibration, *, first: date, last: date, applies_from: date | None, actor: User | None
) -> AdoptedCalibration:
    """Seal a calibration that was measured from `first` to `last`. By default it applies from today."""
    May.ADOPT_CALIBRATION.require(actor)
    lock_house_book()
    today = Days().today().day
    applies_from = applies_from or today
    if applies_from < today:
        raise AgainstRules(
            "calibration_backdated",
            "A calibration applies from today, {today}, or a later day, so that earlier reports never change.",
            today=today,
        )
    text = json.dumps(calibration._asdict(), separators=(",", ":"))
    record = AdoptedCalibration(applies_from=applies_from, first=first, last=last, text=text)
    memo = f"From {applies_from}, rated baccarat is estimated with the calibration measured from {first} to {last}."
    log_house_event("calibration_adopted", memo, actor_id=actor.pk if actor else None, record=record)
    return record
