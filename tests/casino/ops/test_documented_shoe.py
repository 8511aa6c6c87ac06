import re
import shlex
import shutil
import subprocess

import pytest

from tests.casino.ops.installation import CHECKOUT, PITBOOK


@pytest.mark.skipif(not shutil.which("curl"), reason="it needs curl")
def test_the_shoe_in_the_api_manual_gives_the_answers_shown(embedded):
    script = re.search(r"```sh\n(.*?)```", (CHECKOUT / "docs" / "api.md").read_text(), re.DOTALL)[1]
    address = {"URL": f"http://127.0.0.1:{embedded.migrated().serve().port()}", "no_proxy": "127.0.0.1"}
    shell = subprocess.run(
        ["bash", "-euc", f'pitbook() {{ {shlex.join(PITBOOK)} "$@"; }}\n{script}'],
        cwd=embedded.folder,
        env=embedded.environment | address,
        capture_output=True,
        text=True,
    )

    assert shell.returncode == 0, shell.stdout + shell.stderr
    promised = re.findall(r"# → (.*)", script)
    assert len(promised) == 5
    assert [answer for answer in promised if answer not in shell.stdout] == []
