"""Rated play: supervisors' ratings, the cash that they book, and the hands and theoretical win that they stand for."""
