"""What surrounds every request: limits, logs, metrics and health checks."""
