"""What a nightly report says of the checks of earlier days."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _


def is_behind(report: Mapping[str, Any]) -> bool:
    return bool(report["history"]["earliest_unchecked"])


def progress_in_words(report: Mapping[str, Any]) -> str:
    """Empty for the first day, and for a report that 0.1.0 stored."""
    history: dict[str, Any] | None = report.get("history")
    if not history or not history["days"]:
        return ""
    if not is_behind(report):
        return _("Every earlier day, %(days)s in all, has been checked in the past 30 days.") % history
    return (
        _(
            "Of %(days)s earlier days, %(days_checked)s have been checked in the past 30 days. "
            "The earliest that has not is %(earliest_unchecked)s."
        )
        % history
    )
