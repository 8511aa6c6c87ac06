"""The files in deploy/ that can be checked without a database."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.casino.ops.installation import CHECKOUT

DEPLOY = CHECKOUT / "deploy"


@pytest.mark.parametrize("service", ["migrate", "pitbook", "backup"])
def test_compose_passes_on_every_setting_and_no_password_of_anothers(service):
    source = "".join((CHECKOUT / "casino" / name).read_text() for name in ("settings.py", "ops/environment.py"))
    read = set(re.findall(r'\("((?:PITBOOK|CELERY|DATABASE)_\w+)"', source)) | {"SSL_CERT_FILE", "WEB_CONCURRENCY"}
    passed = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"][service]["environment"]
    assert set(passed) == read
    assert ("OWNER_PASSWORD" in str(passed)) == (service == "migrate")


@pytest.mark.parametrize("unit", sorted(DEPLOY.glob("*.service")), ids=lambda unit: unit.stem)
def test_a_units_home_is_one_that_it_may_read(unit):
    assert {"StateDirectory=pitbook", "Environment=HOME=/var/lib/pitbook"} <= set(unit.read_text().split())


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="This needs systemd-analyze.")
def test_systemd_accepts_the_units(tmp_path):
    for unit in DEPLOY.glob("pitbook-*"):
        text = unit.read_text().replace("/opt/pitbook/bin", str(Path(sys.executable).parent))
        (tmp_path / unit.name).write_text(text)
    done = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "pitbook-" not in done.stderr
