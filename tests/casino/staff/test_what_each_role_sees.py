"""A dealer knows only the patrons at their table, and the cage nothing from which the drop follows."""

import pytest

from tables.models import Marker
from tests.casino.api.test_access import ALLOWED, PARTS
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, Staff

CARD, NAME = "ZQ7731", "Wilhelmina"


@pytest.fixture
def debts(game, other_game, boss):
    """A patron at BAC-2 who owes 1,357.00 on a marker and 23.00 of old commission. Gives each debt's id by kind."""
    boss.post("/patrons", patron=CARD, name=NAME, credit_limit="8642")
    other_game.sit(1, CARD)
    other_game.deal(BANKER_WINS, (1, "banker", "460"))
    other_game.leave(1, paid="0")
    other_game.sit(1, CARD)
    boss.post("/tables/BAC-2/seats/1/marker", amount="1357")
    boss.post("/tables/BAC-2/fills", chips={"1357": 1})
    return {debt["kind"]: debt["id"] for debt in boss.get("/debts")["debts"]}


def everything_read_by(staff, **parts):
    paths = [route.format_map(PARTS | parts) for method, route in ALLOWED if method == "GET"]
    return " ".join(staff.client.get(f"/api/v1/{path}").content.decode() for path in paths)


def test_a_dealer_reads_nothing_of_a_patron_at_another_table(debts, dealer, other_game):
    quoted = (CARD, NAME, '"8642.00"', '"1357.00"')
    theirs, others = (everything_read_by(who, code="BAC-2", card=CARD) for who in (other_game.dealer, dealer))

    assert [fact for fact in quoted if fact not in theirs] == []
    assert [fact for fact in quoted if fact in others] == []
    assert dealer.get("/tables/BAC-2").items() >= {"seats": [], "tray": None}.items()
    console = Reader(dealer).open("/deal/BAC-2").html
    assert [fact for fact in quoted if fact in console] == []


def test_the_hand_in_progress_tells_a_dealer_nothing_of_another_tables_seats(debts, dealer, other_game):
    other_game.do("deal/start", bets=[{"seat": 1, "on": "player", "amount": "1357"}])
    theirs, others = (who.get("/tables/BAC-2/deal") for who in (other_game.dealer, dealer))
    assert "owes 23.00" in theirs["warnings"][0]["message"]
    assert (others["bets"], others["warnings"]) == ([], [])


def test_a_dealers_forms_open_only_for_a_patron_at_their_table(debts, dealer, other_game):
    marker = Marker.objects.get()
    forms = [f"/patrons/{marker.patron_id}/repay", f"/cage/markers/{marker.pk}/repay"]
    for url in (*forms, f"/patrons/debts/{debts['commission']}/settle"):
        assert [Reader(who).open(url).status for who in (dealer, other_game.dealer)] == [403, 200]


def test_a_refusal_tells_a_dealer_nothing_of_a_patron_who_is_not_there(debts, dealer, game):
    refusals = [
        *(dealer.client.get(f"/api/v1/patrons/{card}").json() for card in (CARD, "nobody")),
        *(dealer.client.get("/api/v1/debts", {"patron": card}).json() for card in (CARD, "nobody")),
        *(game.refused("marker-payments", patron=card, amount="9999", means="cash") for card in (CARD, "nobody")),
        game.refused("marker-payments", patron=CARD, amount="1", means="cash", marker=2),
        *(dealer.refused(f"/debts/{debt}/settle", table="BAC-1", amount="99") for debt in (*debts.values(), 999_999)),
    ]
    assert {(refusal["code"], refusal["detail"]) for refusal in refusals} == {
        ("patron_not_here", "That patron is not at your table. Seat them, or call the pit boss.")
    }


def test_someone_who_walks_up_can_pay_and_the_dealer_learns_nothing_more(debts, dealer, game, boss):
    paid = game.do("marker-payments", patron=CARD, amount="57", means="cash")
    settled = dealer.post(f"/debts/{debts['commission']}/settle", table="BAC-1")

    assert {name: value for name, value in paid.items() if value is not None} == {"patron": CARD}
    assert (settled["patron"], settled["table"], settled["amount"]) == (None, None, "0.00")
    assert boss.get(f"/patrons/{CARD}")["markers_owed"] == "1300.00"


def test_a_dealer_sees_and_collects_the_old_debts_of_a_patron_while_they_are_seated(debts, dealer, game, boss):
    game.sit(3, CARD)
    assert [debt["amount"] for debt in dealer.get("/debts")["debts"]] == ["23.00", "1357.00"]
    assert game.refused("marker-payments", patron=CARD, amount="9999", means="cash")["code"] == "amount_out_of_range"
    assert dealer.post(f"/debts/{debts['commission']}/settle", table="BAC-1")["patron"] == CARD
    assert game.do("marker-payments", patron=CARD, amount="57", means="chips")["markers_owed"] == "1300.00"
    receipt = f"/cage/payments/{boss.get('/entries', kind='marker_repaid')['entries'][0]['id']}"
    assert NAME in Reader(dealer).open(receipt).text

    game.leave(3)

    assert dealer.get("/debts")["debts"] == []
    assert Reader(dealer).open(receipt).status == 403


def test_a_dealer_sees_what_a_patron_with_no_card_left_owing_at_their_table(game, other_game):
    game.sit(1)
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.leave(1, paid="0")
    assert [len(each.dealer.get("/debts")["debts"]) for each in (game, other_game)] == [1, 0]


@pytest.mark.slow
def test_the_cage_gets_neither_the_buy_ins_nor_the_trays_from_which_they_follow(game, boss, cage):
    game.sit(1, "P1001", buy_in="7531")
    credit = boss.post("/tables/BAC-1/credits", chips={"100": 200})["id"]
    game.do("seats/1/buy-in", amount="4000")
    seen = [everything_read_by(cage), str(cage.refused(f"/slips/{credit}/issue"))]
    closer = game.close()
    assert closer["tray"] == "18489.00"
    for count in (game.opener, closer):
        seen += [Reader(cage).open(f"/cage/counts/{count['id']}{page}").text for page in ("", "/sign")]
        seen.append(str(cage.post(f"/counts/{count['id']}/sign")))
    seen += [str(cage.post("/tables/BAC-1/drop", counted="11000", box=1, reason="Again")) for _ in range(2)]

    text = " ".join([*seen, everything_read_by(cage)]).replace(",", "")

    assert [figure for figure in ("531.00", "4000.00", "30020.00", "18489.00") if figure in text] == []
    assert "18,489.00" in Reader(boss).open(f"/cage/counts/{closer['id']}").text


def test_a_refused_payment_at_an_unattended_table_tells_a_dealer_nothing(game, boss):
    boss.post("/patrons", patron="ZQ7731", credit_limit="8642")
    game.sit(1, "ZQ7731")
    boss.post("/tables/BAC-1/seats/1/marker", amount="1357")
    game.do("dealer/release")

    problem = Staff("idle", "dealer").refused(
        f"{game.path}/marker-payments", patron="ZQ7731", amount="9999", means="cash"
    )

    assert problem["code"] == "patron_not_here"


def test_a_dealer_gets_no_counts_of_a_table_that_another_has(game, other_game):
    assert len(game.dealer.get("/tables/BAC-1/counts")["counts"]) == 1
    assert game.dealer.get("/tables/BAC-2/counts")["counts"] == []


def test_a_dealer_reads_only_their_tables_hands_and_those_that_they_dealt(game, other_game, dealer):
    own, others = (table.deal(BANKER_WINS)["id"] for table in (game, other_game))
    game.do("dealer/release")

    assert dealer.get(f"/hands/{own}")["id"] == own
    assert dealer.client.get(f"/api/v1/hands/{others}").json()["code"] == "not_your_table"
    assert dealer.get("/tables/BAC-2/shoes/1/hands")["hands"] == []
