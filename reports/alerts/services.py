"""What the rest of Pitbook calls: gather a day's evidence, test it, watch the tables in play, and store the alerts."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from casino.core.days import ONE_DAY, Days
from casino.core.db.database import snapshot
from casino.core.house import house
from casino.core.models import House
from ledger.journal import lock_house_book, log_house_event
from reports.alerts import card_runs, closed_tables, rated_win
from reports.alerts.detection import LONGEST_WINDOW, Evidence, FloorDay, History, Suspicion, examine, group_of
from reports.alerts.detectors import DETECTORS, EVIDENCE_VERSION, RATED_DETECTORS, evidence_of
from reports.alerts.stakes import Stakes, stakes_of
from reports.alerts.table_day import EARLIER_SHOES, TableDay, id_of, read_play, read_shoe_under_way, read_table_day
from reports.alerts.wording import text_of
from reports.damage import UNREADABLE, any_damaged, is_damaged
from reports.hold.rollups import Sums, of_rated_tables
from reports.hold.scope import By, Cut, Scope
from reports.models import Alert, BookDay
from tables.models import Hand, Shoe, Table

# A shoe under way cannot know how many the day will bring, so each table in play is taken to deal this many.
SHOES_A_DAY = 15
_WINDOW = timedelta(days=LONGEST_WINDOW)
_DETECTORS = (*DETECTORS, *RATED_DETECTORS)
_CARD_RUN = card_runs.DETECTOR.kind

logger = logging.getLogger(__name__)

# The head of each table's book when this process last looked at its shoe. Losing it only costs another look.
_heads_watched: dict[int, bytes] = {}


@contextmanager
def _skipped_if(damaged: Callable[[], bool], what: str) -> Iterator[None]:
    """Log an error from reading records and carry on, if the records prove to be damaged. Otherwise raise it."""
    try:
        yield
    except UNREADABLE as error:
        if not damaged():
            raise
        logger.warning("Alerts pass over %s, for damaged records: %r", what, error)


def gather_evidence(table: Table, day: date) -> dict[str, Any]:
    """Sum up one table's day for the detectors, as JSON. Damaged records give no evidence."""

    def damaged() -> bool:
        dealt = Hand.objects.filter(entry__book=table.pk, entry__gaming_day=day)
        numbers = set(dealt.values_list("shoe__number", flat=True))
        return is_damaged(table.pk, day) or _shoes_are_damaged(table.pk, numbers)

    with _skipped_if(damaged, f"{table} on {day}"):
        records = read_table_day(table.pk, day)
        return evidence_of(records, stakes_of(records))
    return {}


def _shoes_are_damaged(table_id: int, numbers: Iterable[int]) -> bool:
    """Say whether any day of these shoes, or of the earlier shoes that they are compared with, is damaged."""
    compared = {number - back for number in numbers for back in range(EARLIER_SHOES + 1)}
    shoes = Shoe.objects.filter(table=table_id, number__in=compared)
    days = {*shoes.values_list("entry__gaming_day", flat=True)}
    days.update(Hand.objects.filter(shoe__in=shoes).values_list("entry__gaming_day", flat=True).distinct())
    return any_damaged((table_id, day) for day in days)


def _play_of(table: str, day: date) -> TableDay:
    """Read a table's play. Records that have been damaged since their evidence was gathered count as no play."""
    with _skipped_if(lambda: is_damaged(id_of(table), day), f"{table} on {day}"):
        return read_play(id_of(table), day)
    return TableDay(table)


def _floor_days(tonight: date) -> list[FloorDay]:
    """Read the stored evidence of the longest window, for the tables and for subjects who played tonight."""

    def stored(first: date, last: date) -> Iterable[tuple[date, Evidence]]:
        rows = BookDay.objects.filter(day__range=(first, last)).order_by("day", "book").values_list("day", "evidence")
        return (row for row in rows.iterator(50) if row[1].get("version") == EVIDENCE_VERSION)

    tables = [evidence for _, evidence in stored(tonight, tonight)]
    kinds = [detector.kind for detector in _DETECTORS]
    playing = {subject for evidence in tables for kind in kinds for subject in evidence.get(kind, ())}
    by_day: defaultdict[date, list[Evidence]] = defaultdict(list)
    for day, evidence in stored(tonight - _WINDOW + ONE_DAY, tonight - ONE_DAY) if tables else ():
        kept = {
            kind: {
                s: figures for s, figures in evidence.get(kind, {}).items() if s in playing or group_of(s) == "table"
            }
            for kind in kinds
        }
        by_day[day].append(kept | {"table": evidence["table"]})
    by_day[tonight] = tables
    for day, evidence in _estimated(tonight):
        by_day[day].append(evidence)
    return [FloorDay(day, by_day[day]) for day in sorted(by_day)]


def _estimated(tonight: date) -> Iterator[tuple[date, Evidence]]:
    """Yield the estimates of the rated tables' days. These draw on other tables, so they are not stored."""
    if of_rated_tables(tonight, tonight).table_ids:
        sums = Sums(of_rated_tables(tonight - _WINDOW + ONE_DAY, tonight))
        games = sums.groups(By.GAME)
        for row, found in sums.estimates(Cut.TABLE):
            table = f"table {row.table_id}"
            yield (
                row.day,
                {"table": table, rated_win.DETECTOR.kind: rated_win.evidence(table, games[row.table_id], found)},
            )


def _alerts_near(day: date, kind: str) -> QuerySet[Alert]:
    """Return the alerts whose evidence may overlap this day's, but not any that a wrong clock dated in the future."""
    last = day + _WINDOW if kind == _CARD_RUN else min(day + _WINDOW, Days().today().day)
    return Alert.objects.filter(day__range=(day - _WINDOW, last), kind=kind, withdrawn=False).order_by("day")


def _last_alerts(alerts: Iterable[Alert], day: date) -> dict[str, date]:
    """Return, for each subject, the last day whose evidence an alert has already used.

    A later day's alert counts if it drew on this day. A shoe never gets a second alert.
    """
    return {
        alert.subject: date.max if alert.kind == _CARD_RUN else alert.day
        for alert in alerts
        if alert.kind == _CARD_RUN or alert.body["from"] <= day.isoformat()
    }


def _store(day: date, suspicion: Suspicion, text: dict[str, Any]) -> Alert | None:
    subject = suspicion.case.subject
    with transaction.atomic():
        lock_house_book()
        others = list(_alerts_near(day, suspicion.kind).filter(subject=subject))
        if _last_alerts(others, day).get(subject, date.min) >= suspicion.first_day:
            return None  # Another worker got there first.
        if before := [other.day.isoformat() for other in others if other.day < day]:
            text = text | {"evidence": [*text["evidence"], ("Also raised, on earlier evidence", ", ".join(before))]}
        return _record(day, suspicion.kind, subject, text)


def _record(day: date, kind: str, subject: str, text: dict[str, Any]) -> Alert:
    alert = Alert(day=day, kind=kind, subject=subject, text=json.dumps(text, separators=(",", ":")))
    log_house_event("alert_raised", text["message"], actor_id=None, record=alert)
    logger.info("Raised alert %s, %s, for %s.", alert.pk, kind, day)
    return alert


def _raise_losses(day: date, settings: House) -> list[Alert]:
    """Raise an alert for each new loss at a closed table, and withdraw any that was corrected away."""
    raised, new = Alert.objects.filter(day=day, kind=closed_tables.KIND), []
    for pk, subject, withdrawn in raised.values_list("pk", "subject", "withdrawn"):
        if withdrawn == (subject in dict(closed_tables.losses(day, 0))):
            raised.filter(pk=pk).update(withdrawn=not withdrawn)
    for subject, text in closed_tables.losses(day, settings.over_short_tolerance_minor):
        if not raised.filter(subject=subject).exists():
            with transaction.atomic():
                lock_house_book()
                if not raised.filter(subject=subject).exists():
                    new.append(_record(day, closed_tables.KIND, subject, text))
    return new


def watch_openers() -> list[Alert]:
    """Look for chips that went missing before today's openers, without waiting for the night."""
    return _raise_losses(Days().today().day, house())


def raise_alerts(day: date, settings: House | None = None) -> list[Alert]:
    """Test the stored evidence up to this day, and return the alerts that are new.

    It is safe to repeat, and for two workers to run at once. `settings` are those of that day, if they are not today's.
    """

    @lru_cache(maxsize=4 * LONGEST_WINDOW)
    def stakes(table: str, played_on: date) -> list[Stakes]:
        return stakes_of(_play_of(table, played_on))

    def damaged() -> bool:
        return any_damaged(Scope(day - _WINDOW + ONE_DAY, day).table_days()[::-1])

    found = []
    with snapshot():
        history = History(_floor_days(day), stakes)
        for detector in _DETECTORS:
            with _skipped_if(damaged, f"the rest of the {detector.kind} tests for {day}"):
                for suspicion in examine(detector, history, _last_alerts(_alerts_near(day, detector.kind), day)):
                    found.append((suspicion, text_of(suspicion, _play_of)))
    losses = _raise_losses(day, settings or house())
    return losses + [alert for suspicion, text in found if (alert := _store(day, suspicion, text))]


def _runs_in(shoe: Shoe, today: date, shoes_a_day: int) -> list[tuple[Suspicion, dict[str, Any]]]:
    with _skipped_if(lambda: _shoes_are_damaged(shoe.table_id, [shoe.number]), f"shoe {shoe.pk}"), snapshot():
        records = read_shoe_under_way(shoe)
        tonight = FloorDay(today, [{"table": records.table, _CARD_RUN: card_runs.evidence(records)}])
        runs = examine(card_runs.DETECTOR, History([tonight], lambda *_: ()), {}, tested_at_least=shoes_a_day)
        return [(suspicion, text_of(suspicion, _play_of)) for suspicion in runs]
    return []


def watch_shoes() -> list[Alert]:
    """Look for runs of cards in the shoes under way. With nothing new at any table, it takes one query."""
    under_way = Table.objects.exclude(shoe=None).values_list("shoe", "book__head")
    heads = {shoe_id: bytes(head) for shoe_id, head in under_way}
    moved = [shoe_id for shoe_id, head in heads.items() if _heads_watched.get(shoe_id) != head]
    raised = []
    if moved:
        today = Days().today().day
        done = set(_alerts_near(today, _CARD_RUN).values_list("subject", flat=True))
        for shoe in Shoe.objects.filter(pk__in=moved).select_related("rules"):
            if f"shoe {shoe.pk}" not in done:
                found = _runs_in(shoe, today, SHOES_A_DAY * len(heads))
                raised += [alert for suspicion, text in found if (alert := _store(today, suspicion, text))]
    _heads_watched.clear()
    _heads_watched.update(heads)
    return raised
