"""A stored report's files, in the data folder."""

import logging
from collections.abc import Iterable
from pathlib import Path

from django.conf import settings

from casino.core.files import write_whole
from reports import formats
from reports.models import StoredReport
from reports.nightly.review import as_reviewed

logger = logging.getLogger(__name__)

JOURNAL = "journal"


def report_folder() -> Path:
    return Path(settings.PITBOOK_HOME) / "reports"


def file_of(report: StoredReport, form: str) -> formats.File:
    """JSON is just what was sealed. The forms for people also show the reviews and the signature so far."""
    stem = f"{report.day}-r{report.revision}"
    if form == JOURNAL:
        text = formats.journal_as_csv(report.body["journal_to_post"], revision=report.revision)
        return formats.File(f"journal-{stem}.csv", formats.csv_bytes(text), formats.FORMATS["csv"].media_type)
    return formats.as_file(report.body if form == "json" else as_reviewed(report), form, stem=f"hold-{stem}")


def files_of(report: StoredReport, forms: Iterable[str] = (*formats.FORMATS, JOURNAL)) -> list[formats.File]:
    return [file_of(report, form) for form in forms]


def publish_reports() -> None:
    """Write out every stored report that has no files yet. One that fails is tried again next time."""
    for report_id in list(StoredReport.objects.filter(published=False).order_by("day").values_list("pk", flat=True)):
        for report in StoredReport.objects.filter(pk=report_id, published=False):
            try:
                report_folder().mkdir(exist_ok=True)
                for file in files_of(report):
                    write_whole(report_folder() / file.name, file.content)
            except OSError as error:
                logger.error("The report for %s is stored, but its files could not be written: %s", report.day, error)
                return
            StoredReport.objects.filter(pk=report.pk).update(published=True)
