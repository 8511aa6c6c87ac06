import os
from contextlib import ExitStack, contextmanager
from uuid import uuid4

import pytest
import redis

from tests.casino.ops.installation import Installation
from tests.support import databases


@pytest.fixture
def embedded(tmp_path):
    """An empty installation with nothing configured."""
    installation = Installation(tmp_path)
    yield installation
    installation.stop()


@contextmanager
def _scratch_database():
    name = f"test_pitbook_{uuid4().hex}"
    databases.on_postgres_server(f"CREATE DATABASE {name}")
    try:
        yield databases.postgres_url(name)
    finally:
        databases.on_postgres_server(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def _scratch_prefix(url):
    prefix = f"test-{uuid4().hex}:"
    try:
        yield prefix
    finally:
        with redis.Redis.from_url(url) as server:
            for key in server.scan_iter(f"{prefix}*"):
                server.delete(key)


@contextmanager
def _as_configured(embedded):
    database, broker = os.environ.get("DATABASE_URL", ""), os.environ.get("CELERY_BROKER_URL", "")
    with ExitStack() as stack:
        if database.startswith("postgres"):
            embedded.environment["DATABASE_URL"] = stack.enter_context(_scratch_database())
        if broker.startswith("redis"):
            prefix = stack.enter_context(_scratch_prefix(broker))
            embedded.environment |= {"CELERY_BROKER_URL": broker, "PITBOOK_BROKER_PREFIX": prefix}
        yield embedded
        embedded.stop()


@pytest.fixture
def configured(embedded):
    """An empty installation on whichever database and broker the test run was given."""
    with _as_configured(embedded) as installation:
        yield installation


@pytest.fixture
def spare(tmp_path):
    """Another such installation."""
    with _as_configured(Installation(tmp_path / "spare")) as installation:
        yield installation
