"""This module has moved to `reports.alerts.detection`."""

from reports.alerts.detection import LONGEST_WINDOW, NIGHTS_A_MONTH, Detector, FloorDay, History, examine, group_of

__all__ = ["LONGEST_WINDOW", "NIGHTS_A_MONTH", "Detector", "FloorDay", "History", "examine", "group_of"]
