"""This module has been merged into `casino.ops.server`."""

from casino.ops.server import DEFAULT_ADDRESS, Address, Listener

__all__ = ["DEFAULT_ADDRESS", "Address", "Listener"]
