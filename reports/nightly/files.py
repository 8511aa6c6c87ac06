"""A stored report's files, in the data folder."""

import logging
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from casino.core.files import write_whole
from reports import formats
from reports.models import StoredReport
from reports.nightly.review import as_reviewed

logger = logging.getLogger(__name__)

JOURNAL = "journal"
# These two are evidence, and never change. They come first, so that nothing else can hold them up.
_FOR_THE_RECORD = ("json", JOURNAL)


def report_folder() -> Path:
    return Path(settings.PITBOOK_HOME) / "reports"


def file_of(report: StoredReport, form: str) -> formats.File:
    """JSON is just what was sealed. The forms for people also show the reviews and the signature so far."""
    stem = f"{report.day}-r{report.revision}"
    if form == JOURNAL:
        text = formats.journal_as_csv(report.body["journal_to_post"], revision=report.revision)
        return formats.File(f"journal-{stem}.csv", formats.csv_bytes(text), formats.FORMATS["csv"].media_type)
    return formats.as_file(report.body if form == "json" else as_reviewed(report), form, stem=f"hold-{stem}")


def _write(report: StoredReport, form: str) -> None:
    file = file_of(report, form)
    path = report_folder() / file.name
    # After a restore, the same revision's number can come round again.
    if form in _FOR_THE_RECORD and path.exists() and path.read_bytes() != file.content:
        kept = path.rename(path.with_stem(f"{path.stem}-replaced-{timezone.now():%Y%m%dT%H%M%S}"))
        logger.warning("%s was of other books, and is now %s.", path.name, kept.name)
    write_whole(path, file.content)


def want_missing_files() -> None:
    """Have the worker write the files of any report that has none here."""
    for pk, day, revision in list(StoredReport.objects.values_list("pk", "day", "revision")):
        if not (report_folder() / f"hold-{day}-r{revision}.json").exists():
            StoredReport.objects.filter(pk=pk).update(published=False)


def publish_reports() -> None:
    """Write out every stored report that has no files yet. One that fails is tried again next time."""
    for report_id in list(StoredReport.objects.filter(published=False).order_by("day").values_list("pk", flat=True)):
        for report in StoredReport.objects.filter(pk=report_id, published=False):
            try:
                report_folder().mkdir(exist_ok=True)
                for form in dict.fromkeys((*_FOR_THE_RECORD, *formats.FORMATS)):
                    _write(report, form)
            except OSError as error:
                logger.error("The report for %s is stored, but its files could not be written: %s", report.day, error)
                return
            except Exception:
                logger.exception("A file of the report for %s could not be made.", report.day)
                continue
            StoredReport.objects.filter(pk=report.pk).update(published=True)
