"""This module has moved to `ledger.findings`."""

from ledger.findings import Finding, Result

__all__ = ["Finding", "Result"]
