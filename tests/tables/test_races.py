from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.test import Client

from reports.models import StoredReport
from reports.nightly import jobs
from tests.support.cast import BANKER_WINS, OPENING_CHIPS, TIE, findings, hand, hold

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(*actions):
    start = Barrier(len(actions))

    def run(action):
        start.wait()
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


def sending(staff, path, body=None, key=None):
    client = Client(headers={"Authorization": f"Bearer {staff.token}"})
    return lambda: staff.send(path, body, key=key, client=client)


def statuses(responses):
    return sorted(response.status_code for response in responses)


def test_one_key_sent_several_times_at_once_makes_one_hand(game, dealer):
    game.sit(1)
    body = hand(BANKER_WINS, (1, "banker", "200"))

    responses = at_once(*(sending(dealer, "/tables/BAC-1/hands", body, "k") for _ in range(4)))

    assert {201} <= set(statuses(responses)) <= {201, 409}
    assert (game.state()["shoe"]["hands"], game.owed()) == (1, {1: "10.00"})


def test_hands_sent_at_once_each_get_a_number(game, dealer):
    responses = at_once(*(sending(dealer, "/tables/BAC-1/hands", hand(TIE)) for _ in range(4)))
    assert sorted(response.json()["number"] for response in responses) == [1, 2, 3, 4]
    assert findings(level="fault") == []


def test_leaving_as_the_shoe_ends_pays_commission_once(game, dealer, boss):
    game.sit(1)
    game.deal(BANKER_WINS, (1, "banker", "200"))

    responses = at_once(sending(dealer, "/tables/BAC-1/seats/1/leave"), sending(boss, "/tables/BAC-1/shoe/end"))

    assert statuses(responses) == [200, 200]
    assert hold()["totals"]["commission_collected"] == "10.00"


def test_two_tables_cannot_both_collect_one_old_debt(game, other_game, boss):
    boss.post("/tables/BAC-1/opening-ious", patron="P1", amount="10")
    for each in (game, other_game):
        each.sit(1, "P1")

    responses = at_once(*(sending(each.dealer, f"{each.path}/seats/1/leave") for each in (game, other_game)))

    assert sorted(response.json()["commission_collected"] for response in responses) == ["0.00", "10.00"]
    assert findings(level="fault") == []


def test_two_tables_cannot_both_lend_the_last_of_a_limit(game, other_game, boss):
    boss.post("/patrons", patron="P1", credit_limit="1000")
    for each in (game, other_game):
        each.sit(1, "P1")
    responses = at_once(
        *(sending(boss, f"{each.path}/seats/1/marker", {"amount": "600"}) for each in (game, other_game))
    )
    assert statuses(responses) == [201, 422]


def test_two_voids_of_one_hand_reverse_it_once(game, boss):
    game.sit(1)
    path = f"/hands/{game.deal(BANKER_WINS, (1, 'banker', '200'))['id']}/void"
    assert statuses(at_once(*(sending(boss, path, {"reason": "Wrong"}) for _ in range(2)))) == [200, 409]
    assert game.tray() == "30020.00"


def test_a_table_cannot_close_as_a_shoe_starts(game, dealer, boss):
    game.do("shoe/end")
    closing = sending(boss, "/tables/BAC-1/close", {"chips": OPENING_CHIPS})
    assert statuses(at_once(sending(dealer, "/tables/BAC-1/shoe/start"), closing)) == [200, 409]


def test_several_workers_given_the_same_night_store_one_report(clock, game, other_game, settings, tmp_path):
    settings.PITBOOK_HOME = tmp_path
    game.deal(TIE)
    clock("15 06:01")

    at_once(*[jobs.run_due_work] * 3)
    jobs.run_due_work()

    assert [(str(report.day), report.revision) for report in StoredReport.objects.all()] == [("2026-03-14", 1)]
