"""Forms that move money, or change a table."""

import pytest

from ledger.models import Entry
from tables.models import BoxCount, Hand, Patron, Slip, Table, TrayCount
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, Game, Staff, findings, hold

TABLE = "/floor/tables/BAC-1"


@pytest.fixture
def pit(boss):
    return Reader(boss)


@pytest.fixture
def hand_id(game):
    game.sit(1, "P1001", buy_in="1000")
    return game.deal(BANKER_WINS, (1, "banker", "200"))["id"]


def test_an_action_says_what_it_will_do_and_does_nothing_until_confirmed(pit, game):
    entries = Entry.objects.count()
    page = pit.send(pit.open(f"{TABLE}/count"), chips_10000="301", tracking="bets")
    assert "The tray holds 30,100.00, which is 80.00 over." in page.text
    assert "Tray, BAC-1 +80.00 30,100.00 Over/short, BAC-1 +80.00 80.00" in page.text
    assert (Entry.objects.count(), game.tray()) == (entries, "30020.00")
    assert pit.confirm(page).url == TABLE
    assert game.tray() == "30100.00"


@pytest.mark.parametrize(
    ("action", "typed", "cause"),
    [
        ("fill", {"chips_10000": "20", "chips_2500": "a few"}, "Enter a whole number"),
        ("fill", {"chips_10000": "20", "other_value": "2.50"}, "Give both the value and how many."),
        ("fill", {"chips_10000": ""}, "Enter how many chips there are of each kind."),
        ("marker", {"amount": "12.345.6"}, "is not a number"),
        ("marker", {"amount": "€500"}, "the books are kept in USD"),
        ("marker", {"amount": "500"}, "P1001 owes 0.00 against a limit of 0.00"),
        ("rules", {"min_bet_minor": "6,000", "decks": "6"}, "6,000.00, is above its maximum, 5,000.00"),
        ("close", {"chips_10000": "298"}, "has a shoe under way"),
    ],
)
def test_a_wrong_form_keeps_what_was_typed_and_names_the_cause(pit, hand_id, action, typed, cause):
    entries = Entry.objects.count()
    page = pit.send(pit.open(f"{TABLE}/{action}"), **typed)
    assert cause in " ".join(page.alerts)
    assert {name: page.values[name][0] for name in typed} == typed
    assert (page.promised, Entry.objects.count()) == (None, entries)


@pytest.mark.slow
def test_amounts_are_taken_as_people_type_them(pit, game):
    page = pit.open("/patrons/new")
    for card, typed in enumerate(
        ["1250", "1,250", "$1,250.00", "1.250,00", " 1 250 ", "1'250.0", "USD 1250", "１２５０"]
    ):
        pit.send(page, card=card, credit_limit_minor=typed, key=typed)
        assert Patron.objects.get(card=card).credit_limit_minor == 125_000, typed
    assert "1,200 × 5" in pit.send(pit.open(f"{TABLE}/fill"), chips_500="1,200").text


def test_an_obstacle_is_named_before_anything_is_typed(pit, game):
    assert pit.open(f"{TABLE}/close").alerts == ["BAC-1 has a shoe under way; end it first."]
    assert pit.open(f"{TABLE}/open").alerts == ["BAC-1 is already open."]
    assert pit.open(f"{TABLE}/marker").alerts == ["Nobody at this table has shown a card, and credit needs a name."]
    assert pit.open(f"{TABLE}/count").alerts == []


@pytest.mark.parametrize(
    ("action", "typed", "model"),
    [
        ("fill", {"chips_10000": "20"}, Slip),
        # The first press adds this denomination to the form.
        ("count", {"other_value": "20", "other_count": "1501"}, TrayCount),
    ],
)
def test_a_double_press_of_confirm_acts_once(pit, game, action, typed, model):
    page, before = pit.send(pit.open(f"{TABLE}/{action}"), **typed), model.objects.count()
    first, second = pit.confirm(page), pit.confirm(page)
    assert (second.text, second.alerts) == (first.text, [])
    assert model.objects.count() == before + 1


def test_a_form_that_was_carried_out_warns_when_sent_with_other_values(pit, game):
    page = pit.send(pit.open(f"{TABLE}/fill"), chips_10000="20")
    pit.confirm(page)
    again = pit.confirm(page, chips_10000="30")
    assert "carried out already" in again.alerts[0]
    assert Slip.objects.count() == 1
    pit.confirm(pit.send(again))
    assert Slip.objects.count() == 2


def test_a_promise_that_no_longer_holds_is_shown_again(pit, game, hand_id):
    page = pit.send(pit.open(f"{TABLE}/count"), chips_10000="288", chips_500="4")
    assert "28,820.00, as the books say" in page.text
    game.deal(BANKER_WINS, (1, "player", "50"))
    page = pit.confirm(page)
    assert "which is 50.00 short" in page.text
    assert "nothing was done" in page.alerts[0]
    assert TrayCount.objects.count() == 1


def test_an_action_goes_back_only_to_a_page_of_pitbook(pit, game):
    assert pit.do(f"{TABLE}/fill?next=/floor", chips_10000="1").url == "/floor"
    assert pit.open(f"{TABLE}/fill?next=//elsewhere.example").link("Cancel") == TABLE


@pytest.mark.slow
def test_a_box_that_someone_has_counted_needs_a_reason_to_count_again(game, cage):
    game.close()
    first, second = Reader(cage), Reader(Staff("second cage", "cage"))
    pages = [reader.send(reader.open("/cage/boxes/BAC-1/1"), counted="10") for reader in (first, second)]
    assert [first.confirm(pages[0]).url for _press in range(2)] == ["/cage", "/cage"]
    late = second.confirm(pages[1])
    assert "This box has been counted already." in late.text
    assert BoxCount.objects.count() == 1
    assert "recounted at 0.00" in second.confirm(second.send(late, counted="0", reason="Wrong box")).text


def test_saving_the_rules_changes_only_what_was_typed(pit, boss, dealer):
    Game("BAC-1", boss, dealer, side_bets=["lucky_6", "panda_8"], tie_pays=9, commission_step="0.25", decks=6)
    before = Table.objects.get().rules.table_rules
    pit.do(f"{TABLE}/rules", max_bet_minor="8,000")
    assert Table.objects.get().rules.table_rules == before.amended(max_bet_minor=800_000)


def test_the_dealer_is_changed(pit, game):
    relief = Staff("relief", "dealer").user
    assert "relief is dealing at BAC-1" in pit.do(f"{TABLE}/dealer", dealer=relief.pk).text
    assert pit.open(f"{TABLE}/dealer").values["dealer"] == [str(relief.pk)]
    assert "BAC-1 has no dealer" in pit.do(f"{TABLE}/dealer", dealer="").text


@pytest.mark.slow
def test_a_marker_is_issued_printed_and_repaid(pit, game, cage, hand_id):
    patron = f"/patrons/{Patron.objects.get().pk}"
    pit.do(f"{patron}/details", credit_limit_minor="5,000")
    assert "Seat 1 (P1001): 5,000.00 of credit left" in pit.open(f"{TABLE}/marker").text
    assert "Total, USD2,000.00" in pit.do(f"{TABLE}/marker", amount="2,000").text
    assert "owes 1,500.00 on markers" in pit.do(f"{patron}/repay", amount="500").text
    teller = Reader(cage)
    assert "owes 0.00 on markers" in teller.do(teller.open("/patrons/debts").link("Settle")).text
    assert "owes 70.00 on markers" in teller.do(f"{patron}/opening-balance", amount="70").text
    assert findings(level="fault") == []


@pytest.mark.slow
def test_a_credit_goes_through_the_cage_and_a_slip_can_be_voided(pit, game, cage):
    pit.do(f"{TABLE}/credit", chips_10000="20")
    teller = Reader(cage)
    slip = teller.do(teller.open("/cage").link("Issue"))
    assert "100 20 2,000.00" in slip.text
    pit.do(pit.open("/floor").link("Approve"))
    assert game.tray() == "28020.00"
    assert "Void" not in dict(teller.open(slip.url).links)
    pit.do(pit.open(slip.url).link("Void"), reason="Never left the table")
    assert game.tray() == "30020.00"


def test_an_unpaid_iou_is_part_settled_and_part_written_off(pit, game, hand_id):
    game.leave(1, paid="0")
    debts = pit.follow(pit.open("/floor"), "Debts")
    pit.do(debts.link("Settle"), amount="4")
    assert "P1001 has 6.00 written off" in pit.do(debts.link("Write off"), reason="Goodwill").text
    totals = hold()["totals"]
    assert [totals[f"commission_{part}"] for part in ("collected", "written_off", "outstanding")] == [
        "4.00",
        "6.00",
        "0.00",
    ]


@pytest.mark.slow
def test_a_bet_is_corrected_and_a_hand_and_a_buy_in_are_voided(pit, game, hand_id):
    page = pit.do(f"/hands/{hand_id}/correct", reason="Misread", **{"bet-0-stake": "300"})
    assert "Seat 1 (P1001) is due 100.00" in page.text
    assert game.owed() == {1: "15.00"}
    pit.do(page.link("Void"), reason="Misdeal")
    assert not Hand.objects.filter(void=None).exists()
    assert pit.open(f"/hands/{hand_id}/void").alerts == ["This hand is already void."]
    assert "is void, as if it had never been made" in pit.do(pit.open(TABLE).link("Void"), reason="Keyed twice").text
    assert game.tray() == "30020.00"


def test_a_form_that_is_out_of_date_says_so(boss, game):
    reader = Reader(boss, enforce_csrf_checks=True)
    page = reader.send(reader.open(f"{TABLE}/fill"), chips_10000="1", csrfmiddlewaretoken="")
    assert page.status == 403
    assert "that form was out of date" in page.alerts[0]
