"""What each release stored must migrate, reconcile and report the same in this one, and then take a hand."""

import gzip
import json
import sys

import pytest

from casino.ops.environment import version
from tests.casino.ops.installation import free_port, get, post
from tests.releases.store import GROUPINGS, RANGE
from tests.support.cast import BANKER_WINS, hand
from tests.support.full_day import DAY
from tests.support.paths import STORED_RELEASES

RELEASES = sorted(path.parent for path in STORED_RELEASES.glob("*/sqlite.backup.gz"))
FIRST = STORED_RELEASES / "0.1.0"
READ_AGAIN = """
import json
from tests.releases.store import read
then = json.load(open("expected.json"))
print(json.dumps(read(then["answers"], then["token"], then["read_at"])))
"""
HASH_VERSIONS_AT_BAC_2 = """
from ledger.models import Entry
print(sorted(set(Entry.objects.filter(book__table__code="BAC-2").values_list("hash_version", flat=True))))
"""


def as_far_as(now, then):
    """Without the fields that have been added since, and without wording, which may improve."""
    if isinstance(then, dict):
        return {name: as_far_as(now[name], then[name]) for name in then if name not in ("summary", "message")}
    if isinstance(then, list):
        return [as_far_as(*pair) for pair in zip(now, then, strict=True)]
    return now


def test_this_release_has_stored_its_databases():
    assert version() in [release.name for release in RELEASES]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_a_stored_database_opens_whole(configured, tmp_path, release, engine):
    """On PostgreSQL, the SQLite one is also the move from the embedded database."""
    backup, expected = (gzip.decompress((release / f"{engine}.{name}.gz").read_bytes()) for name in ("backup", "json"))
    (tmp_path / "backup").write_bytes(backup)
    expected = json.loads(expected)
    if engine == "postgresql" and "DATABASE_URL" not in configured.environment:
        assert "DATABASE_URL must name one" in configured.refusal("restore", str(tmp_path / "backup"))
        return
    configured.migrated()

    assert ": 0 faults" in configured.output("restore", str(tmp_path / "backup"))

    found = json.loads(configured.output("reconcile", "--format", "json"))["findings"]
    assert as_far_as(found, expected["findings"]) == as_far_as(expected["findings"], expected["findings"])
    if release != FIRST:
        (configured.folder / "expected.json").write_text(json.dumps(expected))
        answers = json.loads(configured.output("shell", "--no-imports", "-c", READ_AGAIN))
        for path, then in expected["answers"].items():
            assert as_far_as(answers[path], then) == as_far_as(then, then), path
    # With no worker, which would report on every day since.
    port, token = free_port(), expected["token"]
    web = configured.start(
        sys.executable, "-m", "gunicorn", "casino.wsgi", f"-b127.0.0.1:{port}", "--no-control-socket"
    )
    assert web.until(lambda: get(port, "/readyz"))[0] == 200

    def read(path):
        return json.loads(get(port, f"/api/v1/reports/{path}", Authorization=f"Bearer {token}")[1])

    for by in GROUPINGS:
        then = expected["reports"][by] | {"day_open": False}
        assert as_far_as(read(f"hold?from={RANGE[1]}&to={RANGE[3]}&by={by}"), then) == as_far_as(then, then)
    assert read(f"nightly/{DAY}").items() >= ({"out_of_date": False} | expected["nightly"]).items()
    owed = json.loads(get(port, "/api/v1/tables/BAC-2", Authorization=f"Bearer {token}")[1])["seats"][0]
    dealt = post(port, token, "/tables/BAC-2/hands", hand(BANKER_WINS, (1, "banker", "200")))
    assert (owed["commission_owed"], dealt["seats"][0]["commission_owed"]) == ("12.00", "22.00")
    assert ": 0 faults" in configured.output("reconcile")
    versions = configured.output("shell", "--no-imports", "-c", HASH_VERSIONS_AT_BAC_2)
    assert versions.strip() == ("[1, 2]" if release == FIRST else "[2]")
    stored = len([path for path in expected.get("answers", ()) if "/nightly/" in path]) or 1
    assert f"pitbook_reports_unwritten {stored}" in get(port, "/metrics", Authorization=f"Bearer {token}")[1]


# What each kind of entry in a stored database is corrected to. The others have no amount of their own.
CORRECTIONS = {
    "tray_counted": {"chips": {"100": 310}},
    "box_counted": {"counted": "2100"},
    "buy_in": {"amount": "1900"},
    "marker_issued": {"amount": "350"},
    "marker_repaid": {"amount": "250"},
    "opening_iou": {"amount": "12"},
    "commission_collected": {"amount": "1"},
    "debt_settled": {"amount": "5"},
    "written_off": {"amount": "2"},
    "slip_requested": {"chips": {"100": 11}},
    "cards_discarded": {"unseen": 1},
    "patron_sat": {"chips_in": "50"},
    "patron_left": {"chips_out": "50"},
    "hand": {"player_cards": ["K", "5"], "banker_cards": ["4", "5"]},
}


def test_what_the_first_release_stored_can_be_corrected_and_keeps_its_reviews_and_signature(configured, tmp_path):
    backup, expected = (gzip.decompress((FIRST / f"sqlite.{name}.gz").read_bytes()) for name in ("backup", "json"))
    (tmp_path / "backup").write_bytes(backup)
    configured.migrated()
    configured.output("restore", str(tmp_path / "backup"))
    port, token, signed = free_port(), json.loads(expected)["token"], json.loads(expected)["nightly"]
    web = configured.start(
        sys.executable, "-m", "gunicorn", "casino.wsgi", f"-b127.0.0.1:{port}", "--no-control-socket"
    )
    web.until(lambda: get(port, "/readyz"))

    def read(path):
        return json.loads(get(port, f"/api/v1/{path}", Authorization=f"Bearer {token}")[1])

    corrected, entries = set(), read("entries?table=BAC-1&limit=200")["entries"][::-1]
    # The first leaving and the seating after it are one change of seat, which has no chips.
    moved = next(index for index, entry in enumerate(entries) if entry["kind"] == "patron_left")
    for entry in entries[:moved] + entries[moved + 2 :]:
        if entry["kind"] in CORRECTIONS and not entry["voided_by"]:
            post(port, token, f"/entries/{entry['id']}/correct", CORRECTIONS[entry["kind"]] | {"reason": "Miskeyed"})
            corrected.add(entry["kind"])

    assert corrected == CORRECTIONS.keys()
    assert ": 0 faults" in configured.output("reconcile")
    first = read(f"reports/nightly/{DAY}?revision=1")
    assert first["out_of_date"]
    assert all(first[name] == signed[name] for name in ("report", "reviews", "signed_off_by"))
    totals = read(f"reports/hold?from={DAY}&to={DAY}&table=BAC-1")["totals"]
    assert [totals[name] for name in ("opener", "closer", "fills", "drop", "counted_win")] == [
        *("31000.00", "31000.00", "1100.00", "2200.00", "1100.00")
    ]
