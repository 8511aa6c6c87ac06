"""Gathering evidence from the database, and storing the alerts that it gives rise to."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable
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
from reports.alerts import card_runs, closed_tables, reading
from reports.alerts.detectors import DETECTORS, EVIDENCE_VERSION, evidence_of
from reports.alerts.examining import LONGEST_WINDOW, Evidence, FloorDay, History, Suspicion, examine, group_of
from reports.alerts.records import TableDay, id_of
from reports.alerts.stakes import Stakes, stakes_of
from reports.alerts.wording import text_of
from reports.damage import UNREADABLE, any_damaged, is_damaged
from reports.hold.scope import Scope
from reports.models import Alert, BookDay
from tables.models import Hand, Shoe, Table

# A shoe under way cannot know how many the day will bring, so each table in play is taken to deal this many.
SHOES_A_DAY = 15
_WINDOW = timedelta(days=LONGEST_WINDOW)

logger = logging.getLogger(__name__)

# The head of each table's book when this process last looked at its shoe. Losing it only costs another look.
_heads_watched: dict[int, bytes] = {}


def gather_evidence(table: Table, day: date) -> dict[str, Any]:
    """What the detectors need of one table's day, as JSON. It only reads."""
    try:
        records = reading.table_day(table.pk, day)
        return evidence_of(records, stakes_of(records))
    except UNREADABLE as error:
        dealt = Hand.objects.filter(entry__book=table.pk, entry__gaming_day=day)
        numbers = set(dealt.values_list("shoe__number", flat=True))
        if not (is_damaged(table.pk, day) or _shoes_are_damaged(table.pk, numbers)):
            raise
        logger.warning("Alerts pass over %s on %s, for damaged records: %r", table, day, error)
        return {}


def _shoes_are_damaged(table_id: int, numbers: Iterable[int]) -> bool:
    """Whether there is damage on a day of these shoes, or of the earlier ones that their cards are compared with."""
    compared = {number - back for number in numbers for back in range(card_runs.EARLIER_SHOES + 1)}
    shoes = Shoe.objects.filter(table=table_id, number__in=compared)
    days = {*shoes.values_list("entry__gaming_day", flat=True)}
    days.update(Hand.objects.filter(shoe__in=shoes).values_list("entry__gaming_day", flat=True).distinct())
    return any_damaged((table_id, day) for day in days)


def _play_of(table: str, day: date) -> TableDay:
    """Records that have become unreadable since their evidence was gathered count as no play."""
    try:
        return reading.play_of(id_of(table), day)
    except UNREADABLE as error:
        if not is_damaged(id_of(table), day):
            raise
        logger.warning("Alerts pass over %s on %s, for damaged records: %r", table, day, error)
        return TableDay(table)


def _floor_days(tonight: date) -> list[FloorDay]:
    """Patrons who did not play tonight are not tested, so their past is dropped as it is read."""

    def stored(first: date, last: date) -> Iterable[tuple[date, Evidence]]:
        rows = BookDay.objects.filter(day__range=(first, last)).order_by("day", "book").values_list("day", "evidence")
        return (row for row in rows.iterator(50) if row[1].get("version") == EVIDENCE_VERSION)

    tables = [evidence for _, evidence in stored(tonight, tonight)]
    kinds = [detector.kind for detector in DETECTORS]
    playing = {subject for evidence in tables for kind in kinds for subject in evidence[kind]}
    by_day: defaultdict[date, list[Evidence]] = defaultdict(list)
    for day, evidence in stored(tonight - _WINDOW + ONE_DAY, tonight - ONE_DAY) if tables else ():
        kept = {
            kind: {s: figures for s, figures in evidence[kind].items() if s in playing or group_of(s) == "table"}
            for kind in kinds
        }
        by_day[day].append(kept | {"table": evidence["table"]})
    return [*(FloorDay(day, evidence) for day, evidence in by_day.items()), FloorDay(tonight, tables)]


def _alerts_near(day: date, kind: str) -> QuerySet[Alert]:
    """One that a wrong clock dated in the future must not use up the evidence of the days before it."""
    last = day + _WINDOW if kind == card_runs.DETECTOR.kind else min(day + _WINDOW, Days().today().day)
    return Alert.objects.filter(day__range=(day - _WINDOW, last), kind=kind).order_by("day")


def _last_alerts(alerts: Iterable[Alert], day: date) -> dict[str, date]:
    """How far each subject's evidence is used up. A later alert counts if it drew on this day. A shoe gets only one."""
    return {
        alert.subject: date.max if alert.kind == card_runs.DETECTOR.kind else alert.day
        for alert in alerts
        if alert.kind == card_runs.DETECTOR.kind or alert.body["from"] <= day.isoformat()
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
    """Raise an alert for each loss at a closed table that does not have one yet, and withdraw any that is no more."""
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
    """Test the stored evidence up to this day, and return the alerts that are new. Safe to repeat, and to race.

    `settings` are those of that day, if they are not today's.
    """

    @lru_cache(maxsize=4 * LONGEST_WINDOW)
    def stakes(table: str, played_on: date) -> list[Stakes]:
        return stakes_of(_play_of(table, played_on))

    found = []
    with snapshot():
        history = History(_floor_days(day), stakes)
        for detector in DETECTORS:
            # One detector that trips on tampered records must not hold up the others, or the report.
            try:
                for suspicion in examine(detector, history, _last_alerts(_alerts_near(day, detector.kind), day)):
                    found.append((suspicion, text_of(suspicion, _play_of)))
            except UNREADABLE:
                if not any_damaged(Scope(day - _WINDOW + ONE_DAY, day).table_days()[::-1]):
                    raise
                logger.exception("The %s alerts for %s could not be completed.", detector.kind, day)
    losses = _raise_losses(day, settings or house())
    return losses + [alert for suspicion, text in found if (alert := _store(day, suspicion, text))]


def _runs_in(shoe: Shoe, today: date, shoes_a_day: int) -> list[tuple[Suspicion, dict[str, Any]]]:
    detector = card_runs.DETECTOR
    with snapshot():
        records = reading.shoe_under_way(shoe)
        tonight = FloorDay(today, [{"table": records.table, detector.kind: card_runs.evidence(records)}])
        runs = examine(detector, History([tonight], lambda *_: ()), {}, tested_at_least=shoes_a_day)
        return [(suspicion, text_of(suspicion, _play_of)) for suspicion in runs]


def watch_shoes() -> list[Alert]:
    """Look for runs of cards in the shoes under way. With nothing new at any table, it takes one query."""
    under_way = Table.objects.exclude(shoe=None).values_list("shoe", "book__head")
    heads = {shoe_id: bytes(head) for shoe_id, head in under_way}
    moved = [shoe_id for shoe_id, head in heads.items() if _heads_watched.get(shoe_id) != head]
    raised = []
    if moved:
        today = Days().today().day
        done = set(_alerts_near(today, card_runs.DETECTOR.kind).values_list("subject", flat=True))
        for shoe in Shoe.objects.filter(pk__in=moved).select_related("rules"):
            if f"shoe {shoe.pk}" in done:
                continue
            try:
                found = _runs_in(shoe, today, SHOES_A_DAY * len(heads))
            except UNREADABLE as error:
                if not _shoes_are_damaged(shoe.table_id, [shoe.number]):
                    raise
                logger.warning("Shoe %s is not watched, for damaged records: %r", shoe.pk, error)
                continue
            raised += [alert for suspicion, text in found if (alert := _store(today, suspicion, text))]
    _heads_watched.clear()
    _heads_watched.update(heads)
    return raised
