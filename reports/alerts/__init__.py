"""Alerts report results that fair play is very unlikely to produce. Start reading at `services` and `detection`."""

from reports.alerts.services import gather_evidence, raise_alerts, watch_openers, watch_shoes

__all__ = ["gather_evidence", "raise_alerts", "watch_openers", "watch_shoes"]
