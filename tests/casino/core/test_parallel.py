import sys

import pytest

from tests.casino.ops.installation import Installation, eventually, is_alive

WAITS = """
import time, django
django.setup()
from casino.core.parallel import in_parallel
in_parallel(time.sleep, [600], 2)
"""


@pytest.mark.exhaustive
def test_workers_end_when_their_parent_is_killed(tmp_path):
    parent = Installation(tmp_path).start(sys.executable, "-c", WAITS, DJANGO_SETTINGS_MODULE="casino.settings")
    parent.until(lambda: len(parent.descendants()) == 2)
    workers = parent.descendants()
    parent.process.kill()
    parent.process.wait()
    eventually(lambda: not any(map(is_alive, workers)))
