"""This module has moved to `reports.alerts.table_day`."""

from reports.alerts.table_day import BetRecord, BoxRecord, HandRecord, IouRecord, ShoeRecord, TableDay
from reports.alerts.table_day import type_of as about

__all__ = ["BetRecord", "BoxRecord", "HandRecord", "IouRecord", "ShoeRecord", "TableDay", "about"]
