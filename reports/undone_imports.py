"""Withdrawing the alerts that were raised on the hands of an import which has been undone."""

from ledger.models import Entry
from reports.models import Alert, StoredReport
from tables.models import Import, made_in


def withdraw_alerts(record: Import, **signal: object) -> None:
    """Withdraw each alert that lists one of the import's hands. The day's next report tests what is left afresh."""
    # This module is loaded by every process, and few of them need the reports' libraries.
    from reports.nightly import schedule

    for alert in Alert.objects.filter(pk__gt=record.pk, withdrawn=False):
        hands = [hand["id"] for hand in alert.as_sealed["hands"]]
        if Entry.objects.filter(made_in(record.parts.all()), pk__among=hands).exists():
            Alert.objects.filter(pk=alert.pk).update(withdrawn=True)
            for report in StoredReport.objects.filter(day=alert.day).order_by("-revision")[:1]:
                schedule.request_revision(report)
