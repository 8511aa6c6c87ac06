import pytest
from django.db import connection
from psycopg.types.string import TextLoader

from casino.core.db.queries import run_prepared

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(connection.vendor != "postgresql", reason="Only PostgreSQL prepares statements."),
]


def test_a_statement_that_is_written_afresh_each_time_keeps_its_converters():
    made = []

    class CountedLoader(TextLoader):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            made.append(self)

    connection.ensure_connection()
    connection.connection.adapters.register_loader("point", CountedLoader)

    for function in ["point"] * 3:
        assert run_prepared(f"SELECT {function}(1, 2)") == [("(1,2)",)]
    assert len(made) == 1
