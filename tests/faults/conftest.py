import os

import pytest


@pytest.fixture
def setup_name():
    """The set-up that the rest of the test run is using. These tests start servers of their own for it."""
    return "postgres" if os.environ.get("DATABASE_URL", "").startswith("postgres") else "embedded"
