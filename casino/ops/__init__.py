"""Running an installation: its environment, start-up, processes, logs, health checks and backups."""
