"""Voiding and correcting entries, so that every figure comes out as if they had been right the first time."""
