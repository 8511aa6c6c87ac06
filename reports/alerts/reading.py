"""This module has moved to `reports.alerts.table_day`."""

from reports.alerts.table_day import read_table_day as table_day

__all__ = ["table_day"]
