"""Custody of chips and cash: tray counts, drop boxes, fills and credits."""
