import pytest

pytest.register_assert_rewrite("tests.model.rated.actions", "tests.model.rated.checks")
