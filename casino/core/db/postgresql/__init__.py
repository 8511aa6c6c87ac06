"""The database engine for PostgreSQL: Django's own, except that it gives up on a server that hangs."""
