"""Patrons: their cards and details, and what the casino must know about them as people."""
