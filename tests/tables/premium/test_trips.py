import pytest

from tests.support.cast import BANKER_WINS, PLAYER_WINS, Staff, findings, journal
from tests.tables.corrections.helpers import correct, last_entry, refusal, void

FIGURES = ("turnover", "theo_win", "actual_win", "commission", "rebate")


class Trip:
    def __init__(self, cage, patron="Mei", **terms):
        self.cage = cage
        self.id = cage.post("/trips", patron=patron, **terms or {"rolling_commission": "1.1%"})["id"]
        self.path = f"/trips/{self.id}"

    def do(self, action, amount=None, **body):
        return self.cage.post(f"{self.path}/{action}", **body, **{"amount": amount} if amount else {})

    def refused(self, action, **body):
        return self.cage.refused(f"{self.path}/{action}", **body)["code"]

    def figures(self, *more):
        found = self.cage.get(self.path)
        return tuple(found[name] for name in (*FIGURES, *more))


def rolling_bet(game, cards, on, amount):
    bets = [{"seat": 1, "on": on, "amount": amount, "chip_set": "rolling"}]
    return game.do("hands", player_cards=cards[0], banker_cards=cards[1], bets=bets)["id"]


def test_commission_is_a_share_of_turnover_which_needs_no_bets(cage):
    trip = Trip(cage)
    trip.do("roll", "450000")
    assert trip.refused("return", amount="450000.01") == "over_rolled"
    trip.do("return", "50000")

    trip.do("settle", means="wire")

    # The edge per chip lost on Banker is 2.370675%.
    assert trip.figures("basis", "net") == ("400000.00", "9482.70", None, "4400.00", "0.00", "rated", None)
    assert journal("2026-03-14") == {"rolling_commission": "4400.00", "cage": "-4400.00"}
    assert {trip.refused("settle"), trip.refused("roll", amount="1"), trip.refused("return", amount="1")} == {
        "trip_settled"
    }


def test_the_edge_per_chip_lost_follows_the_rated_side(clock, cage, rated):
    trip = Trip(cage)
    trip.do("roll", "100000")
    clock("14 22:00")
    rated.rate("20:30", "21:30", "2000", patron="Mei", on="player")

    trip.do("settle", actual_win="-7000")

    assert trip.figures("actual_win_agreed", "net") == (
        "100000.00",
        "2693.17",
        "-7000.00",
        "1100.00",
        "0.00",
        True,
        "-8100.00",
    )


@pytest.mark.slow
def test_a_keyed_trip_is_exact_across_tables_and_days_and_leaves_out_other_play(clock, cage, game, other_game):
    for table in (game, other_game):
        table.sit(1, "Mei")
    game.sit(2, "Bo")
    game.deal(BANKER_WINS, (1, "player", "999"))
    trip = Trip(cage, loss_rebate="10%")
    game.deal(BANKER_WINS, (1, "player", "5000"), (2, "player", "70"))
    clock("15 20:00")
    other_game.deal(BANKER_WINS, (1, "banker", "1000"))
    assert trip.refused("settle", actual_win="9000") == "actual_win_known"

    trip.do("settle")
    game.deal(BANKER_WINS, (1, "player", "999"))

    # 5,000 at 1.235081% and 1,000 at 1.057906%. The house won 5,000, paid 1,000 and charged 50.
    assert trip.figures("basis", "actual_win_agreed") == ("0.00", "72.33", "4050.00", "0.00", "405.00", "exact", False)
    assert "trip_play_changed" not in {each["code"] for each in findings()}


def test_turnover_that_keyed_bets_do_not_explain_is_estimated(clock, cage, game, rated):
    trip = Trip(cage)
    trip.do("roll", "11000")
    game.sit(1, "Mei")
    rolling_bet(game, PLAYER_WINS, "banker", "1000")
    assert trip.figures("basis") == ("11000.00", "10.58", "1000.00", "121.00", "0.00", "exact")

    trip.do("settle")

    assert trip.figures("basis") == ("11000.00", "247.65", None, "121.00", "0.00", "mixed")


def test_a_rebate_on_rated_play_needs_the_agreed_win_and_counts_only_the_trips_part_of_a_rating(clock, cage, rated):
    clock("14 21:00")
    trip = Trip(cage, loss_rebate="10%")
    assert trip.figures() == ("0.00", None, None, "0.00", None)
    clock("14 22:00")
    rated.rate("20:00", "22:00", "1000", patron="Mei", on="banker")
    assert trip.refused("settle") == "actual_win_needed"

    trip.do("settle", actual_win="12345.67")

    assert trip.figures() == ("0.00", "634.74", "12345.67", "0.00", "1234.56")
    assert journal("2026-03-14")["rebates"] == "1234.56"


@pytest.mark.parametrize(
    ("lost", "rebate"), [("-500", "0.00"), ("999.99", "0.00"), ("1000", "50.00"), ("20000", "2400.00")]
)
def test_the_tier_that_a_loss_reaches_covers_all_of_it(cage, lost, rebate):
    settled = Trip(cage, loss_rebate="5% from 1000; 12% from 20,000").do("settle", actual_win=lost)

    assert (settled["rebate"], settled["loss_rebate"]) == (rebate, "5% from 1,000.00; 12% from 20,000.00")


@pytest.mark.parametrize(
    ("terms", "code"),
    [
        ({}, "invalid_terms"),
        ({"rolling_commission": "1%", "loss_rebate": "10%"}, "invalid_terms"),
        ({"rolling_commission": "1.1"}, "invalid_terms"),
        ({"loss_rebate": "-5%"}, "invalid_terms"),
        ({"loss_rebate": ";"}, "invalid_offer"),
        ({"loss_rebate": "5%; 10%"}, "invalid_offer"),
        ({"loss_rebate": "5% from much"}, "invalid_amount"),
        ({"rolling_commission": "2.38%"}, "patron_edge"),
        ({"loss_rebate": "10%; 50% from 100000"}, "patron_edge"),
    ],
)
def test_bad_terms_are_refused(cage, terms, code):
    assert cage.refused("/trips", patron="Mei", **terms)["code"] == code


def test_terms_that_favour_the_patron_are_confirmed_on_record_even_in_a_correction(cage, boss):
    trip = Trip(cage, rolling_commission="2.37%")
    assert refusal(boss, trip.id, "correct", rolling_commission="3%")["code"] == "patron_edge"
    correct(boss, trip.id, rolling_commission="3%", confirm_patron_edge=True)
    Trip(cage, "Bo", rolling_commission="3%", confirm_patron_edge=True)

    assert all(
        "Confirmed: A rolling commission of 3%" in each["memo"] for each in boss.get("/entries", limit=2)["entries"]
    )


def test_a_person_has_one_trip_open_at_a_time(cage, boss):
    first, other = Trip(cage), Trip(cage, "Bo")
    assert cage.refused("/trips", patron="Mei", loss_rebate="5%")["code"] == "trip_open"
    assert cage.refused("/patrons/Bo/merge", into="Mei", reason="One person")["code"] == "trip_open"
    assert refusal(boss, other.id, "correct", patron="Mei")["code"] == "trip_open"
    settlement = other.do("settle")["settlement"]
    assert cage.refused("/patrons/Bo/merge", into="Mei", reason="One person")["code"] == "trip_open"
    first.do("settle")
    third = Trip(cage)
    cage.post("/patrons/Bo/merge", into="Mei", reason="One person")

    assert cage.refused("/trips", patron="Bo", loss_rebate="5%")["code"] == "trip_open"
    assert refusal(boss, settlement, "void")["entries"] == [first.id, third.id]
    assert [each["id"] for each in cage.get("/trips", patron="Bo", open=True)["trips"]] == [third.id]


@pytest.mark.slow
def test_a_large_payment_waits_and_is_made_only_as_it_was_asked(cage, boss):
    trip = Trip(cage, rolling_commission="1%")
    trip.do("roll", "2000000")
    request = cage.asks(f"{trip.path}/settle")
    assert cage.get(trip.path)["state"] == "open"
    trip.do("roll", "100000")
    assert boss.refused(f"/approvals/{request}/approve")["code"] == "approval_out_of_date"

    boss.post(f"/approvals/{cage.asks(f'{trip.path}/settle')}/approve")

    assert journal("2026-03-14")["rolling_commission"] == "21000.00"
    correct(boss, last_entry(boss, "chips_rolled"), amount="10000")
    assert journal("2026-03-14")["rolling_commission"] == "20100.00"


@pytest.mark.slow
def test_neither_splitting_nor_a_correction_gets_round_the_second_person(clock, cage, boss):
    first = Trip(cage, loss_rebate="10%").do("settle", actual_win="60000")["settlement"]
    second = Trip(Staff("other clerk", "cage"), loss_rebate="10%")
    second.cage.asks(f"{second.path}/settle", actual_win="60000")
    second.do("settle", actual_win="30000")
    rolling = Trip(cage, "Bo", rolling_commission="1%")
    rolling.do("roll", "900000")
    rolling.do("settle")
    clock("15 20:00")

    boss.asks(f"/entries/{first}/correct", actual_win="80000", reason="More")
    boss.asks(f"/entries/{rolling.id}/correct", rolling_commission="2%", reason="More")
    request = boss.asks(f"/entries/{last_entry(boss, 'chips_rolled')}/correct", amount="1500000", reason="More")

    assert rolling.figures()[3] == "9000.00"
    cage.post(f"/approvals/{request}/approve")
    assert rolling.figures()[3] == "15000.00"


@pytest.mark.slow
def test_a_void_that_would_strand_later_records_names_them(cage, boss):
    trip = Trip(cage)
    trip.do("roll", "1000")
    trip.do("return", "400")
    roll, returned = last_entry(boss, "chips_rolled"), last_entry(boss, "chips_returned")
    settlement = trip.do("settle")["settlement"]

    assert refusal(boss, trip.id, "void")["entries"] == [roll, returned, settlement]
    assert refusal(boss, roll, "void")["entries"] == [returned]
    assert refusal(boss, roll, "correct", amount="399")["code"] == "over_rolled"
    for entry in (settlement, returned, roll, trip.id):
        void(boss, entry)
    assert (cage.get(trip.path)["state"], trip.refused("roll", amount="1"), journal("2026-03-14")) == (
        "void",
        "already_void",
        {},
    )


@pytest.mark.slow
def test_play_corrected_after_the_settlement_is_a_finding_until_the_settlement_follows(clock, cage, boss, game):
    game.sit(1, "Mei")
    trip = Trip(cage, loss_rebate="10%")
    game.deal(BANKER_WINS, (1, "player", "1000"))
    wrong = game.deal(BANKER_WINS, (1, "player", "4000"))["id"]
    settlement = trip.do("settle")["settlement"]
    assert refusal(boss, settlement, "correct")["code"] == "nothing_to_correct"
    clock("17 20:00")

    void(boss, wrong)

    def said(*arguments):
        return [each["message"] for each in findings(*arguments) if each["code"] == "trip_play_changed"]

    assert said() == said("--day", "2026-03-17") != said("--day", "2026-03-16")
    assert "actual win was 5,000.00 and is 1,000.00, and 500.00 was paid where 100.00 is due" in said()[0]
    assert trip.figures()[4] == "500.00"
    correct(boss, settlement)
    assert (said(), journal("2026-03-14")["rebates"]) == ([], "100.00")


@pytest.mark.slow
def test_no_corrected_time_lets_two_trips_earn_on_the_same_play(clock, cage, boss):
    cage.post("/patrons/Bo/merge", into="Mei", reason="One person")
    first = Trip(cage, loss_rebate="10%")
    clock("14 21:00")
    settlement = first.do("settle", actual_win="1000")["settlement"]
    cage.post("/patrons/Bo/unmerge", reason="Two people")
    clock("14 22:00")
    later = [Trip(cage, card, loss_rebate="10%") for card in ("Mei", "Bo")]
    clock("14 23:00")

    for trip in later:
        assert refusal(boss, trip.id, "correct", occurred_at="2026-03-14T20:30:00Z")["code"] == "trip_open"
    assert refusal(boss, settlement, "correct", occurred_at="2026-03-14T22:01:00Z")["code"] == "trip_open"
    correct(boss, later[1].id, occurred_at="2026-03-14T21:30:00Z")
    assert refusal(boss, settlement, "correct", occurred_at="2026-03-14T21:45:00Z")["code"] == "trip_open"


@pytest.mark.slow
def test_an_approved_correction_does_not_pay_a_patron_to_whom_the_trip_has_since_been_moved(cage, boss):
    trip = Trip(cage, rolling_commission="1%")
    trip.do("roll", "900000")
    trip.do("settle")
    request = boss.asks(f"/entries/{trip.id}/correct", rolling_commission="2%", reason="More")

    correct(boss, trip.id, patron="Bo")

    assert "moved to another patron" in cage.refused(f"/approvals/{request}/approve")["detail"]
