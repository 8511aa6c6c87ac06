"""Simulated play, recorded through the same actions as real play."""
