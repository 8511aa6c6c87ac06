from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier, Event

import pytest
from django.db import connection
from django.test import Client

from tables.approvals import decisions
from tables.files.logs import storing
from tables.files.records import store_records
from tables.models import Hand
from tests.casino.ops.installation import PATIENCE_SECONDS
from tests.support.cast import BANKER_WINS, OPENING_CHIPS, PLAYER_WINS, TIE, Staff, findings, give_credit, hand, hold
from tests.tables.files.logs import Clerk, dealt
from tests.tables.files.records.office import check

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

    answers = [response.json() for response in responses if response.status_code == 201]
    assert answers == [dealer.send("/tables/BAC-1/hands", body, key="k").json()] * len(answers)
    assert sum(each.status_code == 201 and "Idempotent-Replayed" not in each for each in responses) == 1
    assert {each.json()["code"] for each in responses if each.status_code != 201} <= {"request_in_flight"}
    assert (game.state()["shoe"]["hands"], game.owed()) == (1, {1: "10.00"})


def test_one_key_on_two_different_hands_at_once_makes_one_of_them(game, dealer):
    responses = at_once(*(sending(dealer, "/tables/BAC-1/hands", hand(cards), "k") for cards in (TIE, BANKER_WINS)))

    (made,) = (response.json() for response in responses if response.status_code == 201)
    (refused,) = (response.json() for response in responses if response.status_code != 201)
    assert refused["code"] in ("request_in_flight", "idempotency_key_reused")
    assert list(Hand.objects.values_list("pk", "winner")) == [(made["id"], made["winner"])]


def test_hands_sent_at_once_each_get_a_number(game, dealer):
    responses = at_once(*(sending(dealer, "/tables/BAC-1/hands", hand(TIE)) for _ in range(4)))
    assert sorted(response.json()["number"] for response in responses) == [1, 2, 3, 4]
    assert findings(level="fault") == []


def test_leaving_as_the_shoe_ends_pays_commission_once(game, dealer, boss):
    game.sit(1)
    game.deal(BANKER_WINS, (1, "banker", "200"))

    responses = at_once(sending(dealer, "/tables/BAC-1/seats/1/leave"), sending(boss, "/tables/BAC-1/shoe/end"))

    assert statuses(responses) == [200, 200]
    left, ended = (response.json() for response in responses)
    told_to_collect = [left["commission_collected"], *(each["amount"] for each in ended["collected"])]
    assert [amount for amount in told_to_collect if amount != "0.00"] == ["10.00"]
    assert (hold()["totals"]["commission_collected"], game.tray()) == ("10.00", "29830.00")
    assert findings(level="fault") == []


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


@pytest.mark.parametrize("dealer_waits_for", ["nothing", "the shoe's end"])
def test_a_hand_is_counted_in_the_closer_or_refused(game, dealer, boss, dealer_waits_for):
    game.sit(1)
    deal = sending(dealer, "/tables/BAC-1/hands", hand(BANKER_WINS, (1, "banker", "200")))
    ended = Event()

    def deal_in_turn():
        assert dealer_waits_for == "nothing" or ended.wait(PATIENCE_SECONDS)
        return deal()

    def close():
        boss.post("/tables/BAC-1/shoe/end")
        ended.set()
        boss.post("/tables/BAC-1/seats/1/leave")
        return boss.post("/tables/BAC-1/close", chips=OPENING_CHIPS)

    response, closer = at_once(deal_in_turn, close)

    totals = hold()["totals"]
    outcome = response.status_code, closer["expected"], totals["hands"], totals["commission_outstanding"]
    assert outcome in [(201, "29830.00", 1, "0.00"), (409, "30020.00", 0, "0.00")]
    assert findings(level="fault") == []


def test_a_hand_falls_wholly_on_one_side_of_a_count(game, dealer, boss):
    game.sit(1)
    deal = sending(dealer, "/tables/BAC-1/hands", hand(PLAYER_WINS, (1, "banker", "200")))

    dealt_hand, count = at_once(deal, sending(boss, "/tables/BAC-1/count", {"chips": OPENING_CHIPS}))

    counted_first = count.json()["id"] < dealt_hand.json()["id"]
    assert (count.json()["over_short"], game.tray()) == (
        ("0.00", "30220.00") if counted_first else ("-200.00", "30020.00")
    )
    assert findings(level="fault") == []


def test_two_imports_of_one_log_beside_live_play_store_each_hand_once(game, tmp_path_factory, monkeypatch):
    """The log names the live table and its patron. Each shoe is a transaction, so that hands can fall between them."""
    monkeypatch.setattr(storing, "BATCH_SECONDS", 0)
    log = dealt(*((f"S{hour}", f"2026-03-10 {hour}:00") for hour in range(10, 18)))
    game.sit(1, "Mei")
    finished = []

    def importing():
        try:
            Clerk(tmp_path_factory.mktemp("log")).imports(log)
        finally:
            finished.append(True)

    def dealing():
        hands = 0
        while len(finished) < 2 or not hands:
            game.deal(BANKER_WINS, (1, "banker", "200"))
            hands += 1
            if hands % 20 == 0:
                game.do("shoe/end")
                game.do("shoe/start")
        return hands

    *_, live_hands = at_once(importing, importing, dealing)

    game.leave(1)
    logged = hold("--from", "2026-03-10", "--to", "2026-03-10")["totals"]
    assert (logged["hands"], logged["handle"]) == (96, "9600.00")
    assert Hand.objects.filter(shoe__imported=False).count() == live_hands
    assert game.tray() == f"{30020 - 190 * live_hands}.00"
    assert findings(level="fault") == []


def test_one_entry_corrected_twice_at_once_has_one_replacement(game, boss):
    buy_in = game.do("seats/1/sit", buy_in="1000")["buy_in_id"]
    bodies = ({"reason": "Miskeyed", "amount": amount} for amount in ("100", "200", "300"))

    responses = at_once(*(sending(boss, f"/entries/{buy_in}/correct", body) for body in bodies))

    assert statuses(responses) == [200, 409, 409]
    assert game.tray() in ("29920.00", "29820.00", "29720.00")
    assert findings(level="fault") == []


def test_corrections_that_reach_into_each_others_tables_neither_deadlock_nor_lose_a_payment(
    game, other_game, boss, cage
):
    give_credit("P1", "90000")
    for table in (game, other_game):
        table.sit(1, "P1")
        boss.post(f"{table.path}/seats/1/marker", amount="5000")
    markers = [entry["id"] for entry in boss.get("/entries", kind="marker_issued")["entries"]]
    for table in (other_game, game):
        table.do("marker-payments", patron="P1", amount="3000", means="chips")
    payment = {"patron": "P1", "amount": "100"}

    responses = at_once(
        *(sending(boss, f"/entries/{marker}/correct", {"reason": "Miskeyed", "amount": "4000"}) for marker in markers),
        sending(cage, "/cage/marker-payments", payment),
        sending(game.dealer, "/tables/BAC-1/marker-payments", payment | {"means": "cash"}),
        sending(other_game.dealer, "/tables/BAC-2/hands", hand(BANKER_WINS, (1, "banker", "200"))),
    )

    assert statuses(responses) == [200, 200, 200, 200, 201]
    assert [(debt["marker"], debt["amount"]) for debt in boss.get("/debts", kind="marker")["debts"]] == [(2, "1800.00")]
    assert findings(level="fault") == []


def test_two_approvers_at_once_write_a_debt_off_once(boss, cage):
    debt = cage.post("/cage/opening-markers", patron="P1", amount="50000")["id"]
    request = boss.asks(f"/debts/{debt}/write-off", amount="20000", reason="Gone")
    approvers = cage, Staff("other boss", "pit_boss")

    assert statuses(at_once(*(sending(each, f"/approvals/{request}/approve") for each in approvers))) == [200, 409]
    assert boss.get("/patrons/P1")["markers_owed"] == "30000.00"


@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one writer at a time.")
def test_an_approval_does_not_cover_what_its_requester_does_meanwhile(game, boss, cage, monkeypatch):
    request = boss.asks("/patrons", patron="P1", credit_limit="50000")
    set_limits = decisions.CARRY_OUT["credit_limit"]

    def while_they_seat_someone(asked):
        assert statuses(at_once(sending(boss, f"{game.path}/seats/5/sit", {}))) == [200]
        return set_limits(asked)

    monkeypatch.setitem(decisions.CARRY_OUT, "credit_limit", while_they_seat_someone)

    covered = cage.post(f"/approvals/{request}/approve")["decision"]["entries"]

    assert covered == [boss.get("/entries", kind="patron_changed")["entries"][0]["id"]]


def test_two_write_offs_at_once_cannot_both_fit_into_a_days_sum(game, other_game, boss):
    debts = [boss.post(f"{each.path}/opening-ious", patron="P1", amount="6000")["id"] for each in (game, other_game)]

    responses = at_once(*(sending(boss, f"/debts/{debt}/write-off", {"reason": "Gone"}) for debt in debts))

    assert (statuses(responses), findings(level="fault")) == ([200, 202], [])


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("patrons", "patron,credit_limit\nP1,500\nP2,700"),
        ("markers", "number,patron,amount\n7,P1,500\nM-8,P2,700"),
        ("history", "day,table,drop,win\n2025-01-05,BAC-1,500,50\n2025-01-06,BAC-1,700,-70"),
    ],
)
def test_one_file_of_records_imported_several_times_at_once_is_stored_once(game, kind, text):
    checked = [check(kind, text) for _ in range(3)]

    tallies = at_once(*(partial(store_records, each, None, file_name="old.csv") for each in checked))

    assert sorted(tally.new for tally in tallies) == [0, 0, 2]
    assert findings(level="fault") == []
