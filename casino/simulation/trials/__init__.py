"""Measuring the alerts: months of play in memory, put through the same detectors as the real thing."""
