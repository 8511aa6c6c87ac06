"""Read-only snapshots, advisory locks, and migrating a database at start."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.operations.base import Operation
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from casino.core import house
from casino.core.db.memo import keeping_answers
from casino.core.db.queries import run_prepared
from casino.core.errors import WrongState
from casino.core.models import House

_OWN_APPS = ("core", "ledger", "staff", "tables", "reports")
WEB_LOCK_WAIT_MS = 4000
# This row stands among the applied migrations from the start of `migrate` until the guards and seals are in place.
UNFINISHED = ("pitbook", "unfinished")


def set_up_planner(connection: Any, **kwargs: object) -> None:
    """Make PostgreSQL prefer indexes, since a prepared plan made for an empty table is kept as it grows."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET enable_seqscan = off; SET jit = off; SET random_page_cost = 1.1")


def limit_lock_waits(connection: Any, **kwargs: object) -> None:
    """Limit how long a web request waits for a lock, so that one held lock cannot take every thread."""
    setting = "SET lock_timeout" if connection.vendor == "postgresql" else "PRAGMA busy_timeout"
    connection.connection.execute(f"{setting} = {WEB_LOCK_WAIT_MS}")


@contextmanager
def snapshot() -> Iterator[None]:
    """Open a read-only transaction that sees one moment and blocks no dealer, or join the one already open."""
    with _reader(), keeping_answers():
        yield


@contextmanager
def _reader() -> Iterator[None]:
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_seqscan = on")
            yield
    else:
        with _sqlite_reader(), transaction.atomic():
            yield


@contextmanager
def _sqlite_reader() -> Iterator[None]:
    sqlite: Any = connection
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA query_only=ON")
        # An immediate transaction would hold the write lock for the whole of a long report.
        mode, sqlite.transaction_mode = sqlite.transaction_mode, "DEFERRED"
        try:
            yield
        finally:
            sqlite.transaction_mode = mode
            cursor.execute("PRAGMA query_only=OFF")


def try_lock(name: str) -> bool:
    """Take an advisory lock until the transaction ends, or return False if it is taken. SQLite needs none."""
    if connection.vendor != "postgresql":
        return True
    number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
    return bool(run_prepared("SELECT pg_try_advisory_xact_lock(%s)", [number])[0][0])


class _RunDeferredSql(Operation):
    """Django records a migration in the migration's own transaction only if no SQL is left to run at its end."""

    def state_forwards(self, app_label: str, state: Any) -> None:
        pass

    def database_forwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        while schema_editor.deferred_sql:
            schema_editor.execute(schema_editor.deferred_sql.pop(0), None)


def begin_migrating(plan: list[tuple[Migration, bool]], **kwargs: object) -> None:
    """Make `migrate` safe to kill: the database is marked as unfinished, and no migration is done but unrecorded."""
    if plan and not is_marked_unfinished():
        MigrationRecorder(connection).record_applied(*UNFINISHED)
    for migration, backwards in plan:
        if not backwards:
            migration.operations = [*migration.operations, _RunDeferredSql()]


def is_marked_unfinished() -> bool:
    return UNFINISHED in MigrationRecorder(connection).applied_migrations()


def end_migrating() -> None:
    MigrationRecorder(connection).record_unapplied(*UNFINISHED)


def require_known(applied: Iterable[tuple[str, str]], loader: MigrationLoader) -> None:
    """Refuse a database with migrations from a later release, which this code would misread or damage."""
    replaced = {name for migration in loader.disk_migrations.values() for name in migration.replaces}
    for app, name in sorted(set(applied) - loader.disk_migrations.keys() - replaced):
        if app in _OWN_APPS:
            raise WrongState(
                "newer_release",
                "These books are from a later Pitbook ({app}.{name}); upgrade this one.",
                app=app,
                name=name,
            )


def has_migrations_to_run() -> bool:
    executor = MigrationExecutor(connection)
    require_known(executor.loader.applied_migrations, executor.loader)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def needs_migrating() -> bool:
    """Whether migrations are waiting, or `migrate` was cut off in the steps that follow them."""
    return has_migrations_to_run() or is_marked_unfinished() or not House.objects.exists()


def create_from_models() -> None:
    """Give an empty database its tables as the models now are, in a fraction of the time that the migrations take."""
    executor: Any = MigrationExecutor(connection)
    executor.recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        for migration, _ in executor.migration_plan(executor.loader.graph.leaf_nodes()):
            executor.record_migration(migration)
    make_ready(migrate=True)


def make_ready(*, migrate: bool = False) -> None:
    """Migrate the embedded database if it needs it; PostgreSQL only when asked to."""
    if connection.in_atomic_block:
        return
    with FileLock(settings.PITBOOK_HOME / "migrate.lock"):
        if needs_migrating():
            if not migrate and connection.vendor != "sqlite":
                raise WrongState("not_migrated", "The database is not up to date; run `pitbook migrate` first.")
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    house.require_environment_to_agree()
