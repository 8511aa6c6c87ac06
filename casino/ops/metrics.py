"""Prometheus metrics. They say how the service is doing, and nothing of money or people."""

import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from casino.api.problems import database_unavailable, problem
from casino.core.days import Days
from casino.staff.accounts import user_for_token
from casino.staff.roles import May
from ledger.models import Book
from reports.models import Delivery, StoredReport
from reports.nightly import review, schedule
from tables.models import Table

_THIS_PROCESS = CollectorRegistry()
_REQUESTS = Counter("pitbook_requests", "Requests answered.", ["method", "route", "status"], registry=_THIS_PROCESS)
_SECONDS = Histogram(
    "pitbook_request_seconds",
    "Time taken to answer.",
    ["method", "route"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
    registry=_THIS_PROCESS,
)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    # With several processes these are files, and a full disk must not fail a hand that has been stored.
    with suppress(OSError):
        _REQUESTS.labels(method, route, status).inc()
        _SECONDS.labels(method, route).observe(seconds)


def _gauges() -> list[tuple[str, str, float]]:
    """Return the name, meaning and value of each gauge that is read from the database."""
    latest = StoredReport.objects.order_by("pk").values_list("entry__recorded_at", flat=True).last()
    today = Days().today().day
    unsent = Delivery.objects.filter(sent_at=None, report__day__gte=today - timedelta(days=7)).exclude(error="")
    stored = StoredReport.objects.filter(published=False)
    return [
        ("report_overdue", "1 while last night's report is late.", schedule.overdue_night() is not None),
        ("last_report_timestamp_seconds", "When a report was last stored.", latest.timestamp() if latest else 0),
        ("checks_due", "Table-days that wait for a worker.", schedule.due_checks().count()),
        ("reports_due", "Reports and revisions that wait for a worker.", schedule.due_nights().count()),
        ("reports_unwritten", "Stored reports whose files are still to be written.", stored.count()),
        ("faults", "Faults that the nightly job found in the past week.", schedule.recent_faults(today).total()),
        ("alerts_open", "Alerts that no auditor has reviewed.", review.open_alerts().count()),
        ("mails_failing", "Mails of the past week that have failed to go.", unsent.count()),
        ("tables_open", "Tables that are open.", Table.objects.exclude(box=None).count()),
        ("entries", "Entries in the ledger.", Book.objects.aggregate(all=Sum("last_sequence", default=0))["all"]),
    ]


class _DatabaseGauges(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        gauges = []
        with suppress(DatabaseError, InterfaceError):
            gauges = _gauges()
        for name, meaning, value in [("database_up", "1 if the database answers.", bool(gauges)), *gauges]:
            yield GaugeMetricFamily(f"pitbook_{name}", meaning, float(value))


def _may_read(request: HttpRequest) -> bool:
    token, scraper_token = (
        request.headers.get("Authorization", "").partition(" ")[2].strip(),
        settings.PITBOOK_METRICS_TOKEN,
    )
    if scraper_token and secrets.compare_digest(token.encode(), scraper_token.encode()):
        return True
    user = user_for_token(token) if token else None
    return bool(user and May.SEE_BOOKS.allows(user))


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    try:
        if not _may_read(request):
            refusal = problem(
                401, "not_authenticated", "Send PITBOOK_METRICS_TOKEN, or a pit boss's or auditor's token."
            )
            refusal["WWW-Authenticate"] = 'Bearer realm="Pitbook"'
            return refusal
    except (DatabaseError, InterfaceError):
        return database_unavailable()
    registry = CollectorRegistry()
    registry.register(_DatabaseGauges())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_THIS_PROCESS)
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)
