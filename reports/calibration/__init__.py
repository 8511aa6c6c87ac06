"""Measuring what ratings hide, on tables that key every bet, and adopting the result for later reports."""
