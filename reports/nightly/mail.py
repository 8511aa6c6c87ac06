"""Emailing stored reports. Each address has its own row and its own retries, so no failure loses a report."""

import logging
import re
import smtplib
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cache

from django.conf import settings
from django.core.mail import EmailMessage
from django.db.models import Q, QuerySet
from django.utils import timezone

from casino.core.days import Days
from casino.core.house import house
from ledger.models import Entry
from reports import formats
from reports.formats.wording import heading
from reports.hold.outstanding import BALANCES
from reports.hold.scope import ends_month
from reports.models import Delivery, StoredReport
from reports.nightly.changes import changed_elsewhere, changed_figures
from reports.nightly.premature import is_premature, latest_honest_time
from reports.nightly.review import as_reviewed
from reports.nightly.without_patrons import without_patrons
from reports.schema import NightlyReport

GIVE_UP_AFTER_ATTEMPTS = 80
_LONGEST_WAIT_MINUTES = 60
# How long one worker may have a delivery before another tries it.
_LEASE = timedelta(minutes=10)
# RFC 3463's codes for a mailbox that does not exist, is misspelt, has moved or is disabled, or a domain with no mail.
_BAD_MAILBOX = {"5.1.1", "5.1.3", "5.1.6", "5.1.10", "5.2.1"}
_STATUS_CODE = re.compile(r"\b5\.\d{1,3}\.\d{1,3}\b")
_BAD_MAILBOX_IN_WORDS = re.compile(r"(no such|unknown) (user|mailbox|recipient)|(user|mailbox|recipient) unknown")

logger = logging.getLogger(__name__)


def _is_before_installation(day: date) -> bool:
    """Say whether a day is imported history. It is not if it has an entry made on the day itself.

    That second test covers an installation whose clock was wrong.
    """
    days = Days()
    made_that_day = Entry.objects.filter(gaming_day=day, recorded_at__lt=days.named(day).ends_at)
    return day < days.at(house().installed_at).day and not made_that_day.exists()


def _is_worth_mailing(report: StoredReport, previous: StoredReport | None) -> bool:
    """Say whether to mail a revision. One with a fault always goes.

    Nobody wants years of imported history by mail, or a message for each box as it is counted, or one for each later
    day whose commission balances a correction moved.
    """
    now = NightlyReport.from_json(report.body)
    if any(finding["level"] == "fault" for finding in now.findings):
        return True
    if _is_before_installation(report.day):
        return False
    if previous is None:
        return True
    was = NightlyReport.from_json(previous.body)
    moved = [each for each in changed_figures(was, now) if each.figure not in BALANCES]
    if ends_month(report.day):
        moved += [each for each in changed_elsewhere(was, now) if each.part == "month_to_date"]
    return bool(moved) and not now.provisional


def queue_for_recipients(report: StoredReport, previous: StoredReport | None) -> None:
    """Queue a new revision for the casino's recipients. `previous` is the last before it that was not premature."""
    if _is_worth_mailing(report, previous):
        queue_for(report, house().report_recipients)


def queue_for(report: StoredReport, addresses: Iterable[str]) -> None:
    """Queue a report for these addresses, afresh if it has been sent before."""
    for each in addresses:
        afresh = {"due_at": timezone.now(), "attempts": 0, "sent_at": None, "error": ""}
        Delivery.objects.update_or_create(report=report, address=each, defaults=afresh)


def due_deliveries() -> QuerySet[Delivery]:
    """Return the deliveries to try now, including any that a wrong clock put off beyond the longest wait."""
    too_far = latest_honest_time() + timedelta(minutes=_LONGEST_WAIT_MINUTES)
    due = Q(due_at__lte=timezone.now()) | Q(due_at__gt=too_far)
    return Delivery.objects.filter(due, report__day__lt=Days().today().day).order_by("pk")


def send_due() -> None:
    """Try each delivery that is due, rendering each report at most once with patrons and once without."""

    @cache
    def contents(report_id: int, *, with_patrons: bool) -> tuple[str, str, list[formats.File]]:
        report = StoredReport.objects.get(pk=report_id)
        shown = as_reviewed(report) if with_patrons else without_patrons(as_reviewed(report))
        attachments = []
        for form in ("pdf", "xlsx"):
            try:
                attachments.append(formats.as_file(shown, form, stem=f"hold-{report.day}-r{report.revision}"))
            except Exception:
                logger.exception("The report for %s is being mailed without its %s.", report.day, form.upper())
        subject = ": ".join(filter(None, (shown.casino, heading(shown))))
        return subject, formats.as_file(shown, "text").content.decode(), attachments

    for delivery in list(due_deliveries()):
        if is_premature(delivery.report):
            Delivery.objects.filter(pk=delivery.pk).update(due_at=None, error="It was stored before its day had ended.")
        elif due_deliveries().filter(pk=delivery.pk).update(due_at=timezone.now() + _LEASE):
            marked = delivery.address in house().patron_data_recipients
            _attempt(delivery, _message(delivery.address, *contents(delivery.report_id, with_patrons=marked)))


def _message(to: str, subject: str, text: str, attachments: list[formats.File]) -> EmailMessage:
    return EmailMessage(subject, text, to=[to], attachments=attachments, headers={"Auto-Submitted": "auto-generated"})


def _attempt(delivery: Delivery, message: EmailMessage) -> None:
    delivery.attempts += 1
    try:
        if not settings.EMAIL_HOST:
            raise OSError("PITBOOK_SMTP_URL is not set")
        message.send()
    except (OSError, ValueError) as error:
        wait = timedelta(minutes=min(2 ** (delivery.attempts - 1), _LONGEST_WAIT_MINUTES))
        hopeless = _is_refused_for_good(error) or delivery.attempts >= GIVE_UP_AFTER_ATTEMPTS
        delivery.due_at, delivery.error = None if hopeless else timezone.now() + wait, _described(error)
        logger.warning("%s was not sent to %s: %s", message.subject, delivery.address, delivery.error)
    else:
        delivery.due_at, delivery.sent_at, delivery.error = None, timezone.now(), ""
    delivery.save()


def _is_refused_for_good(error: Exception) -> bool:
    """Say whether a mail error is permanent. Only a bad mailbox is: a refused sender or relay can be put right."""
    if not isinstance(error, smtplib.SMTPRecipientsRefused):
        return False
    ((code, reply),) = error.recipients.values()
    said = re.sub(r"\S+@\S+", "", reply.decode("ascii", "replace").lower())
    if code < 500 or "sender" in said:
        return False
    status = _STATUS_CODE.search(said)
    return status[0] in _BAD_MAILBOX if status else bool(_BAD_MAILBOX_IN_WORDS.search(said))


def _described(error: Exception) -> str:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        error = smtplib.SMTPResponseException(*next(iter(error.recipients.values())))
    if isinstance(error, smtplib.SMTPResponseException):
        said = error.smtp_error
        return f"The server said {error.smtp_code} {said if isinstance(said, str) else said.decode('ascii', 'replace')}"
    if isinstance(error, UnicodeEncodeError):
        # Its own message quotes the character, which may be one of the password's.
        return "An address, or the user or password in PITBOOK_SMTP_URL, has a character that mail cannot carry"
    return str(error) or type(error).__name__
