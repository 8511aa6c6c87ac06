"""The product's settings, in a data folder of the test run's own."""

import atexit
import os
import shutil
import sys
import tempfile

# Without cached bytecode, each of the many processes that the tests start would compile Pitbook again.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

from casino.ops import environment  # noqa: E402

os.environ["PITBOOK_HOME"] = _home = tempfile.mkdtemp(prefix="pitbook-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _seed in ("PITBOOK_TIME_ZONE", "PITBOOK_DAY_STARTS", "PITBOOK_CURRENCY", "PITBOOK_HTTPS", "PITBOOK_SMTP_URL"):
    os.environ.pop(_seed, None)
environment.prepare_home()

from casino.settings import *  # noqa: E402, F403
from casino.settings import DATABASES  # noqa: E402

# A file, as in real use, so that threads share it. The process id keeps two runs off each other's database.
_sqlite = DATABASES["default"]["ENGINE"].endswith("sqlite3")
DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3" if _sqlite else f"test_pitbook_{os.getpid()}"}

# Otherwise every test client reads the headers of every static file as it starts.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
