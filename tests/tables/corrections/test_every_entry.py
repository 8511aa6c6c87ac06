"""Every entry of a full day, voided or given another time: each is done or clearly refused, and the books reconcile."""

from collections import Counter

import pytest
from django.db import transaction

from ledger.models import Entry
from tables.corrections.entries import CORRECTABLE
from tests.support.cast import findings, run
from tests.support.full_day import play_a_full_day, play_a_rated_day


@pytest.fixture
def _no_second_person():
    """The full day has an approval in it, so the test lifts the limit only afterwards."""


def test_every_entry_is_put_right_or_refused_with_a_reason(clock, db):
    floor, done = play_a_full_day(clock), Counter()
    run("house", "--approval-above", "")
    floor.two.do("shoe/cut-card")
    credit = floor.boss.post("/tables/BAC-2/credits", chips={"100": 1})["id"]
    floor.cage.post(f"/slips/{credit}/issue")
    floor.two.dealer.post(f"/slips/{credit}/receive")
    play_a_rated_day(clock, floor.boss, floor.cage)
    by_kind = {(entry.kind, entry.book_id): entry for entry in Entry.objects.order_by("-pk")}
    for entry in by_kind.values():
        field = {"hand": "dealt_at", "rating": "started_at"}.get(entry.kind.partition("_")[0], "occurred_at")
        moment = f"2026-03-{15 if entry.gaming_day.day > 14 else 14}T20:00:01Z"
        change = {"win": "400"} if entry.kind == "history_brought_in" else {field: moment}
        for action, body in (("void", {}), ("correct", change)):
            with transaction.atomic():
                answer = floor.boss.send(f"/entries/{entry.pk}/{action}", body | {"reason": "Trying"})
                assert answer.status_code in (200, 409, 422), (entry.kind, answer.json())
                if answer.status_code == 200:
                    done[entry.kind] += 1
                    assert findings(level="fault") == [], (entry.kind, action)
                transaction.set_rollback(True)

    assert CORRECTABLE.keys() - done.keys() == set()
