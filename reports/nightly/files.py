"""Rendering a stored report's files, and keeping them up to date in the data folder."""

import json
import logging
from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from casino.core.files import write_whole
from reports import formats
from reports.formats import sections
from reports.hold.scope import By
from reports.models import StoredReport
from reports.nightly.review import as_reviewed
from reports.schema import NightlyReport
from tables.patrons.mentions import MENTION

logger = logging.getLogger(__name__)

JOURNAL = "journal"


def report_folder() -> Path:
    return Path(settings.PITBOOK_HOME) / "reports"


def _stem(report: StoredReport) -> str:
    return f"{report.day}-r{report.revision}"


def file_of(report: StoredReport, form: str) -> formats.File:
    """Render one file. The JSON has only the stored report; the others also show reviews, signature and standing."""
    if form == JOURNAL:
        text = formats.journal_as_csv(NightlyReport.from_json(report.body).journal_to_post, revision=report.revision)
        return formats.File(f"journal-{_stem(report)}.csv", formats.csv_bytes(text), formats.FORMATS["csv"].media_type)
    return formats.as_file(report.body if form == "json" else as_reviewed(report), form, stem=f"hold-{_stem(report)}")


def csv_of(report: StoredReport, period: str, by: By) -> formats.File:
    """Render the CSV of one period in one grouping. `period` is a field of the report, or empty for the day."""
    words = ["hold", _stem(report), period.replace("_", "-"), "" if by is By.TABLE else f"by-{by}"]
    return formats.as_file(as_reviewed(report).view(period, by), "csv", stem="-".join(filter(None, words)))


def _differs_only_in_patrons(sealed: Any, written: Any) -> bool:
    """Say whether a file's JSON is a stored report's, with whatever cards and names its patrons had at the time."""
    if isinstance(sealed, dict) and isinstance(written, dict):
        return sealed.keys() == written.keys() and all(_differs_only_in_patrons(sealed[k], written[k]) for k in sealed)
    if isinstance(sealed, list) and isinstance(written, list):
        return len(sealed) == len(written) and all(map(_differs_only_in_patrons, sealed, written))
    return bool(sealed == written or (isinstance(sealed, str) and MENTION.search(sealed)))


def _holds(path: Path, report: StoredReport) -> bool:
    try:
        return _differs_only_in_patrons(json.loads(report.text), json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):
        return False


def _write_evidence(report: StoredReport) -> None:
    """Write the JSON and the journal, whose figures never change. A different file of the same name is kept aside."""
    sealed, journal = file_of(report, "json"), file_of(report, JOURNAL)
    there = report_folder() / sealed.name
    # After a restore, the same revision's number can come round again.
    of_these_books = _holds(there, report)
    if of_these_books and there.read_bytes() != sealed.content:
        write_whole(there, sealed.content)
    for file in (journal, sealed):
        path = report_folder() / file.name
        if path.exists() and not of_these_books and path.read_bytes() != file.content:
            kept = path.rename(path.with_stem(f"{path.stem}-replaced-{timezone.now():%Y%m%dT%H%M%S}"))
            logger.warning("%s was of other books, and is now %s.", path.name, kept.name)
        if not path.exists():
            write_whole(path, file.content)


def _publish(report: StoredReport) -> None:
    report_folder().mkdir(exist_ok=True)
    _write_evidence(report)
    shown = as_reviewed(report)
    for form in (form for form in formats.FORMATS if form != "json"):
        file = formats.as_file(shown, form, stem=f"hold-{_stem(report)}")
        write_whole(report_folder() / file.name, file.content)
    for view in sections.across_the_floor(shown):
        file = formats.as_file(view, "csv", stem=f"hold-{_stem(report)}-by-{view.by}")
        write_whole(report_folder() / file.name, file.content)
    row = StoredReport.objects.filter(pk=report.pk)
    row.update(published=True)
    # It may have been signed, reviewed or superseded while the files were being made.
    if as_reviewed(row.get()) != shown:
        row.update(published=False)


def withdraw_files(report_ids: Collection[int]) -> None:
    """Delete those files of these reports that can name a patron, and have the worker write them again."""
    reports = StoredReport.objects.filter(pk__among=report_ids)
    for report in reports.only("day", "revision"):
        for kind in formats.FORMATS.keys() - {"csv"}:
            (report_folder() / f"hold-{_stem(report)}.{formats.FORMATS[kind].ending}").unlink(missing_ok=True)
    reports.update(published=False)


def want_missing_files() -> None:
    """Have the worker write the files of any report that has none here."""
    for pk, day, revision in list(StoredReport.objects.values_list("pk", "day", "revision")):
        if not (report_folder() / f"hold-{day}-r{revision}.json").exists():
            StoredReport.objects.filter(pk=pk).update(published=False)


def publish_reports(day: date | None = None) -> None:
    """Write out every report whose files are missing or outdated, or only one day's, newest first.

    One that fails is tried next time.
    """
    due = StoredReport.objects.filter(published=False, **{"day": day} if day else {})
    for report_id in list(due.order_by("-pk").values_list("pk", flat=True)):
        for report in StoredReport.objects.filter(pk=report_id, published=False):
            try:
                _publish(report)
            except OSError as error:
                logger.error("The report for %s is stored, but its files could not be written: %s", report.day, error)
                return
            except Exception:
                logger.exception("A file of the report for %s could not be made.", report.day)
