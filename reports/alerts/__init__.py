"""Alerts: what fair play is very unlikely to produce."""

from reports.alerts.raising import gather_evidence, raise_alerts, watch_openers, watch_shoes

__all__ = ["gather_evidence", "raise_alerts", "watch_openers", "watch_shoes"]
