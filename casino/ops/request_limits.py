"""This module has been merged into `casino.ops.middleware`."""

from casino.ops.middleware import LARGEST_UPLOAD, RequestLimitsMiddleware

__all__ = ["LARGEST_UPLOAD", "RequestLimitsMiddleware"]
