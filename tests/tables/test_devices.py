"""A device, such as an electronic shoe, beside a dealer. casino/api/test_access.py tries it on every route."""

import pytest
from django.core.management.base import CommandError
from django.urls import reverse

from casino.core.errors import DomainError
from casino.staff import accounts
from casino.staff.models import User
from casino.staff.roles import Role
from ledger.models import Entry
from tables.models import CommissionPayment, Hand
from tests.casino.api.test_access import ALLOWED, PARTS
from tests.support.cast import BANKER_WINS, PLAYER_WINS, RatedTable, Staff, findings, hand, run

AT = "/tables/BAC-1"
BET = {"seat": 1, "on": "banker", "amount": "200"}


@pytest.fixture
def device(game):
    game.sit(1, "P1001", buy_in="1000")
    return Staff("shoe-1", "device")


def stakes():
    return [[bet.stake_minor for bet in each.bets.all()] for each in Hand.objects.standing().order_by("number")]


def test_the_command_prints_a_token_for_one_table(game, client):
    token = run("add_staff", "shoe-1", "--role", "device", "--table", "bac-1").split()[-1]
    me = client.get("/api/v1/me", headers={"Authorization": f"Bearer {token}"}).json()
    assert (me["role"], me["table"]) == ("device", "BAC-1")

    User.objects.filter(username="shoe-1").update(device_table="BAC-2")
    assert [each["code"] for each in findings(level="fault")] == ["record_changed"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--role device", "together"),
        ("--role dealer --table BAC-1", "together"),
        ("--role device --table BAC-9", "no table"),
        ("--role device --table BJ-1", "no hands"),
        ("--role device --table BAC-1 --admin", "manages no staff"),
    ],
)
def test_a_device_needs_a_baccarat_table_and_nothing_more(game, boss, dealer, cage, options, cause):
    RatedTable("BJ-1", boss, dealer, cage, game="blackjack")
    with pytest.raises(CommandError, match=cause):
        run("add_staff", "shoe-1", *options.split())
    assert not User.objects.filter(username="shoe-1").exists()


def test_a_device_never_becomes_a_person_nor_a_person_a_device(device, dealer, boss):
    for change in (
        lambda: accounts.set_password(user=device.user, password="a long enough password"),
        lambda: accounts.change_staff(user=device.user, role=Role.PIT_BOSS, active=None),
        lambda: accounts.change_staff(user=device.user, role=None, active=None, is_admin=True),
        lambda: accounts.change_staff(user=dealer.user, role=Role.DEVICE, active=None),
    ):
        with pytest.raises(DomainError) as refusal:
            change()
        assert refusal.value.code == "invalid_account"
    assert boss.refused(f"{AT}/dealer", dealer="shoe-1")["code"] == "not_a_dealer"


def test_a_device_opens_no_page(device, client):
    device.user.set_password("a long enough password")
    device.user.save()
    assert not client.login(
        request=client.get("/sign-in").wsgi_request, username="shoe-1", password="a long enough password"
    )
    for page in ("/", "/deal/BAC-1", "/deal/BAC-1?format=json"):
        assert device.client.get(page, follow=True).wsgi_request.path == "/sign-in"


def test_the_staff_page_adds_a_device(game, boss, client):
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)
    client.force_login(User.objects.get(pk=boss.user.pk))
    form, add = {"username": "shoe-1", "role": "device", "is_active": "on"}, reverse("admin:staff_user_add")
    assert "needs a table" in client.post(add, form).text
    assert "no table" in client.post(add, form | {"device_table": "BAC-9"}).text
    assert client.post(add, form | {"device_table": "bac-1"}).status_code == 302
    added = User.objects.get(username="shoe-1")
    change = reverse("admin:staff_user_change", args=[added.pk])
    assert "keeps its role" in client.post(change, form | {"role": "dealer"}).text
    assert client.post(change, {"role": "device"}).status_code == 302
    added.refresh_from_db()
    assert (added.device_table, added.is_active, findings(level="fault")) == ("BAC-1", False, [])


def test_a_device_has_no_other_table(device, other_game):
    routes = [(method, route) for (method, route), roles in ALLOWED.items() if "device" in roles and route != "me"]
    for code in ("BAC-2", "NONE"):
        for method, route in routes:
            path = f"/api/v1/{route.format_map(PARTS | {'code': code})}"
            answer = device.client.generic(method, path, headers={"Idempotency-Key": "k"})
            assert (answer.status_code, answer.json()["code"]) == (403, "not_your_table")
    assert len(routes) == 10


def test_a_device_sends_no_bets_payments_or_overrides(device):
    for action, body in (
        ("hands", hand(BANKER_WINS, (1, "banker", "200"))),
        ("hands", hand(BANKER_WINS, override_reason="Why not")),
        ("shoe/end", {"paid": {"1": "0"}}),
    ):
        assert device.refused(f"{AT}/{action}", **body)["code"] == "wrong_role"


def test_a_device_settles_the_locked_bets_and_never_sees_them(game, device):
    game.do("deal/start", bets=[BET])
    answers = [device.get(AT), device.post(f"{AT}/deal/card", card="9"), device.post(f"{AT}/deal/undo")]
    answers += [device.post(f"{AT}/deal/card", card=card) for card in "K46"]
    answers += [device.get(f"{AT}/deal"), device.post(f"{AT}/deal/card", card="5")]
    game.do("deal/start", bets=[BET])
    answers.append(device.post(f"{AT}/hands", **hand(BANKER_WINS)))
    game.do("deal/start", bets=[BET])
    answers.append(device.post(f"{AT}/hands", winner="banker"))
    answers.append(device.post(f"{AT}/hands", **hand(PLAYER_WINS)))

    assert (stakes(), game.owed()) == ([[200_00]] * 3 + [[]], {1: "30.00"})
    assert not any(secret in str(answers) for secret in ("P1001", "200.00", "position"))
    assert answers[0]["tray"] is None
    assert {each.entry.custodian for each in Hand.objects.all()} == {game.dealer.user}
    assert findings(level="fault") == []


def test_a_device_deals_at_an_unattended_table_without_becoming_its_dealer(boss, dealer, cage, clock):
    table, device = RatedTable("BAC-1", boss, dealer, cage), Staff("shoe-1", "device")
    started = device.post(f"{AT}/shoe/start", turned_card="3")
    now = device.post(f"{AT}/hands", winner="tie", number=2)["dealt_at"]
    device.post(f"{AT}/hands", winner="player", shoe=started["number"], number=1, dealt_at=now)
    device.post(f"{AT}/shoe/burn", unseen=1, occurred_at=now)
    device.post(f"{AT}/deal/card", card="K")
    device.post(f"{AT}/shoe/misdeal", reason="Jammed")
    assert device.post(f"{AT}/shoe/cut-card")["hands_left"] == 2
    device.post(f"{AT}/shoe/end")

    assert (table.state()["dealer"], table.state()["shoe"]) == (None, None)
    assert not Entry.objects.filter(custodian=device.user).exists()
    assert findings(level="fault") == []


def test_a_device_ends_a_shoe_and_collects_nothing(game, device):
    game.deal(BANKER_WINS, (1, "banker", "200"))
    tray = game.tray()
    assert device.post(f"{AT}/shoe/end") == {"collected": [], "unpaid": []}
    assert (game.owed(), game.tray(), CommissionPayment.objects.count()) == ({1: "10.00"}, tray, 0)
    game.do("seats/1/commission")
    assert (game.owed(), findings(level="fault")) == ({1: "0.00"}, [])


def test_bets_that_miss_their_hand_never_land_on_the_next(game, device):
    device.post(f"{AT}/deal/card", card="K")
    assert game.refused("deal/start", bets=[BET], shoe=1, number=1)["code"] == "hand_in_progress"
    device.post(f"{AT}/hands", **hand(BANKER_WINS))
    assert game.refused("deal/start", bets=[BET], shoe=1, number=1)["code"] == "not_next_hand"

    device.post(f"{AT}/deal/card", card="K")
    device.post(f"{AT}/deal/undo")
    game.do("deal/start", bets=[BET], shoe=1, number=2)
    assert stakes() == [[]]


def test_locked_bets_are_settled_only_by_their_own_hand(game, device):
    game.do("deal/start", bets=[BET])
    device.post(f"{AT}/deal/card", card="K")
    for body, code in (
        (hand(PLAYER_WINS), "hand_in_progress"),
        (hand(BANKER_WINS, number=2), "hand_in_progress"),
        (hand(BANKER_WINS, dealt_at="2020-01-01T00:00:00Z"), "dealt_before_lock"),
    ):
        assert device.refused(f"{AT}/hands", **body)["code"] == code
    assert stakes() == []


def test_a_dealer_finishes_a_locked_hand_for_a_silent_device_which_cannot_then_double_it(game, device):
    position = game.do("deal/start", bets=[BET])["bets"][0]["position"]
    other_bets = hand(BANKER_WINS, (1, "banker", "900", position), number=1)
    assert game.refused("hands", **other_bets)["code"] == "hand_in_progress"
    game.deal(BANKER_WINS, (1, "banker", "200", position), number=1)
    assert device.refused(f"{AT}/hands", **hand(BANKER_WINS, number=1))["code"] == "hand_exists"
    assert stakes() == [[200_00]]


def test_a_pit_bosss_override_holds_for_the_devices_hand(boss, device):
    boss.post(f"{AT}/deal/start", bets=[BET | {"amount": "6000"}], override_reason="Known patron")
    device.post(f"{AT}/hands", **hand(BANKER_WINS))
    assert (stakes(), Hand.objects.get().entry.memo) == ([[6000_00]], "Known patron")
