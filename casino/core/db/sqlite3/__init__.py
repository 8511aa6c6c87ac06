"""The database engine for SQLite: Django's own, except that a wait for the write lock leaves no cursor open."""
