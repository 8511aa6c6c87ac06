"""This module has moved to `reports.alerts.services`."""

from reports.alerts.services import SHOES_A_DAY

__all__ = ["SHOES_A_DAY"]
