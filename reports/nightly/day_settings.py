"""Moved to `reports.nightly.statement`."""

from reports.nightly.statement import settings_for

__all__ = ["settings_for"]
