"""The list of detectors, and the evidence that they keep of a table's day. None of them touches the database."""

from collections.abc import Sequence
from typing import Any

from reports.alerts import card_runs, commission, first_card, luck, rated_cash, rated_win, shortages, side_bets
from reports.alerts.stakes import Stakes
from reports.alerts.table_day import TableDay

# Their budgets add up to one false alarm a month.
DETECTORS = tuple(each.DETECTOR for each in (luck, shortages, commission, first_card, side_bets, card_runs))
# Each of these shares the tables' part of one of those budgets.
RATED_DETECTORS = (rated_win.DETECTOR, rated_cash.DETECTOR)
# Evidence stored in any other layout is passed over.
EVIDENCE_VERSION = 1


def evidence_of(day: TableDay, stakes: Sequence[Stakes]) -> dict[str, Any]:
    return {
        "version": EVIDENCE_VERSION,
        "table": day.table,
        luck.DETECTOR.kind: luck.evidence(stakes),
        shortages.DETECTOR.kind: shortages.evidence(day),
        commission.DETECTOR.kind: commission.evidence(day),
        first_card.DETECTOR.kind: first_card.evidence(day),
        side_bets.DETECTOR.kind: side_bets.evidence(day),
        card_runs.DETECTOR.kind: card_runs.evidence(day),
        rated_cash.DETECTOR.kind: rated_cash.evidence(day),
    }
