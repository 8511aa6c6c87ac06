"""This module has been merged into `casino.staff.house_settings`."""

from casino.staff.house_settings import SettingsHistory

__all__ = ["SettingsHistory"]
